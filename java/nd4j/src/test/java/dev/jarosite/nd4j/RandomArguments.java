package dev.jarosite.nd4j;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.Conditions;

/** Makes seeded arguments for ND4J's methods. A subclass says how to make each class. */
abstract class RandomArguments {
  final Random random;
  final Map<Class<?>, Supplier<?>> makers = new HashMap<>();

  RandomArguments(long seed) {
    random = new Random(seed);
    makers.put(boolean.class, random::nextBoolean);
    makers.put(Condition.class, () -> Conditions.greaterThan(1));
  }

  /** Returns the public methods that these arguments can call, in an order that does not vary. */
  Method[] methodsOf(Class<?> api) {
    return Arrays.stream(api.getDeclaredMethods())
        .filter(method -> Modifier.isPublic(method.getModifiers()))
        .filter(method -> api != Nd4j.class || Modifier.isStatic(method.getModifiers()))
        .filter(method -> Arrays.stream(method.getParameterTypes()).allMatch(this::canMake))
        .sorted(Comparator.comparing(Method::toString))
        .toArray(Method[]::new);
  }

  Object[] makeFor(Method method) {
    return Arrays.stream(method.getParameterTypes()).map(this::make).toArray();
  }

  Object make(Class<?> type) {
    if (makers.containsKey(type)) {
      return makers.get(type).get();
    }
    if (type.isEnum()) {
      return pick(type.getEnumConstants());
    }
    Object array = Array.newInstance(type.getComponentType(), pick(0, 1, 1, 2, 2, 2, 3));
    for (int i = 0; i < Array.getLength(array); i++) {
      Array.set(array, i, make(type.getComponentType()));
    }
    return array;
  }

  @SafeVarargs
  final <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private boolean canMake(Class<?> type) {
    return type.isArray()
        ? canMake(type.getComponentType())
        : type.isEnum() || makers.containsKey(type);
  }
}
