package dev.jarosite.testing;

import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.function.Executable;

/** Stands in for {@code assertThrows} wherever the wanted class would admit a panic. */
public final class Refusals {
  private Refusals() {}

  /** Returns what the call throws, which must be of the type and hold no panic. */
  public static <T extends Throwable> T assertRefused(Class<T> type, Executable call) {
    return assertRefused(type, call, null);
  }

  /** Checks as the other form does, and names the call if it throws nothing of the type. */
  public static <T extends Throwable> T assertRefused(Class<T> type, Executable call, String name) {
    T thrown = assertThrows(type, call, name);
    Panics.assertNoneIn(thrown);
    return thrown;
  }
}
