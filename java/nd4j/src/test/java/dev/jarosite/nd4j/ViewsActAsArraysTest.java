package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.testing.Panics;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Broadcast;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.factory.ops.NDLinalg;
import org.nd4j.linalg.factory.ops.NDLoss;
import org.nd4j.linalg.factory.ops.NDMath;
import org.nd4j.linalg.factory.ops.NDNN;
import org.nd4j.linalg.indexing.BooleanIndexing;
import org.nd4j.linalg.ops.transforms.Transforms;

/** A method gives a view the answer that it gives a dense array, and writes nothing around it. */
class ViewsActAsArraysTest {
  private static final int ROUNDS =
      Integer.parseInt(System.getenv().getOrDefault("FUZZ_ROUNDS", "12"));
  private static final String SEED = System.getenv().getOrDefault("FUZZ_SEED", "");

  /** These concern the layout itself, change settings, refuse views, or give no fixed values. */
  private static final String EXEMPT =
      "set.*|close.*|markAs.*|.*[sS]tride|.*[oO]ffset|.*Unsafe|linearIndex|isView|getId|shapeInfo.*"
          + "|get(Leading|Trailing)Ones|gemm|choice|.*[uU]ninit.*|ulike|shuffle|randn?";

  @ParameterizedTest
  @ValueSource(
      classes = {
        INDArray.class,
        Nd4j.class,
        Transforms.class,
        BooleanIndexing.class,
        Broadcast.class,
        NDBase.class,
        NDMath.class,
        NDNN.class,
        NDLoss.class,
        NDLinalg.class
      })
  void answersAgree(Class<?> api) throws ReflectiveOperationException {
    Map<String, String> faults = new TreeMap<>();
    int compared = 0;
    for (Method method : new TameArguments(0, 0).methodsOf(api)) {
      for (int round = 0; round < ROUNDS && isFairGame(method); round++) {
        long seed = (SEED + method + round).hashCode() * 7919L;
        List<Object> wanted = outcome(method, new TameArguments(seed, 0));
        if (wanted != null) {
          compared++;
          TameArguments views = new TameArguments(seed, 1 + round % 2);
          List<Object> got = outcome(method, views);
          if (!wanted.equals(got) || !views.surroundingsStand()) {
            faults.put(method.toString(), "wanted " + wanted + ", got " + got + "\n");
          }
        }
      }
    }
    assertEquals(Map.of(), faults);
    assertTrue(compared > 0, "every call was refused");
  }

  private static boolean isFairGame(Method method) {
    List<Class<?>> types = new ArrayList<>(List.of(method.getParameterTypes()));
    types.add(method.getDeclaringClass());
    boolean mayDemandAView = method.getName().equals("reshape") && types.contains(boolean.class);
    return (types.contains(INDArray.class) || types.contains(INDArray[].class))
        && !mayDemandAView
        && !method.getName().matches(EXEMPT);
  }

  /** Returns the result and the operands as they are afterwards, or null for a refusal. */
  private static List<Object> outcome(Method method, TameArguments arguments)
      throws ReflectiveOperationException {
    Class<?> api = method.getDeclaringClass();
    Object receiver = null;
    if (!Modifier.isStatic(method.getModifiers())) {
      receiver = api.isInterface() ? arguments.make(api) : api.getConstructor().newInstance();
    }
    Nd4j.getRandom().setSeed(1);
    try {
      Object[] values = arguments.makeFor(method);
      Object result = method.invoke(receiver, values);
      return List.of(describe(result), describe(receiver), describe(values));
    } catch (InvocationTargetException | IllegalArgumentException refused) {
      Panics.assertNoneIn(refused);
      return null;
    }
  }

  private static Object describe(Object value) {
    if (value instanceof INDArray) {
      INDArray array = (INDArray) value;
      double[] elements =
          array.isEmpty() ? null : array.castTo(DataType.DOUBLE).dup('c').data().asDouble();
      return List.of(array.dataType(), describe(array.shape()), describe(elements));
    }
    if (value != null && value.getClass().isArray()) {
      List<Object> items = new ArrayList<>();
      for (int i = 0; i < Array.getLength(value); i++) {
        items.add(describe(Array.get(value, i)));
      }
      return items;
    }
    if (value instanceof Number) {
      // The order of a sum may differ. The odd shift keeps round values from a step's edge.
      return Math.floor(((Number) value).doubleValue() * 1e4 + 0.3712) / 1e4;
    }
    return value instanceof Boolean || value instanceof String ? value : "";
  }
}
