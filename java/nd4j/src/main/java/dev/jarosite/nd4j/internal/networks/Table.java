package dev.jarosite.nd4j.internal.networks;

import java.util.HashMap;
import java.util.Map;

/**
 * A rule for each of some classes of DL4J's configuration. A subclass may do anything, so it does
 * not inherit a rule.
 */
final class Table<A, R> {
  /** Writes what a setting does with an argument. */
  interface Rule<S, A, R> {
    R apply(S setting, A argument);
  }

  private final Map<Class<?>, Rule<Object, A, R>> rules = new HashMap<>();

  <S> void put(Class<S> type, Rule<? super S, A, R> rule) {
    rules.put(type, (setting, argument) -> rule.apply(type.cast(setting), argument));
  }

  boolean covers(Object setting) {
    return setting != null && rules.containsKey(setting.getClass());
  }

  R apply(Object setting, A argument) {
    return rules.get(setting.getClass()).apply(setting, argument);
  }
}
