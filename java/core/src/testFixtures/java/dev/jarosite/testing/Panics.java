package dev.jarosite.testing;

/**
 * Tells a panic of the engine from a refusal. A panic arrives as an {@link IllegalStateException},
 * as the use of a closed array does, so only its message shows it.
 *
 * <p>This class needs the JDK alone, since it also runs beside stock.
 */
public final class Panics {
  /** How the engine starts the message of a panic. */
  public static final String PREFIX = "a fault in Jarosite's engine, worth reporting: ";

  private Panics() {}

  /** Returns whether an exception is a panic, is caused by one, or quotes one's message. */
  public static boolean isIn(Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (String.valueOf(cause.getMessage()).contains(PREFIX)) {
        return true;
      }
    }
    return false;
  }

  /** Throws an {@link AssertionError} if {@link #isIn} holds of the exception. */
  public static void assertNoneIn(Throwable thrown) {
    if (isIn(thrown)) {
      throw new AssertionError("wanted a refusal, but the engine panicked: " + thrown, thrown);
    }
  }
}
