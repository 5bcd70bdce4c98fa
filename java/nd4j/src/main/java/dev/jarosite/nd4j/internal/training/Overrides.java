package dev.jarosite.nd4j.internal.training;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells which of some callbacks a class of listeners has a body of its own for. */
public final class Overrides extends ClassValue<List<String>> {
  private final Set<String> callbacks;
  private final Set<Class<?>> idle;

  /** The bodies in the idle classes do nothing. */
  public Overrides(Set<String> callbacks, Set<Class<?>> idle) {
    this.callbacks = callbacks;
    this.idle = idle;
  }

  @Override
  protected List<String> computeValue(Class<?> type) {
    return Arrays.stream(type.getMethods())
        .filter(own -> callbacks.contains(own.getName()) && !idle.contains(own.getDeclaringClass()))
        .map(Method::getName)
        .distinct()
        .sorted()
        .collect(Collectors.toList());
  }
}
