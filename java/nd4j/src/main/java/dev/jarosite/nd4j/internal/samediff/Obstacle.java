package dev.jarosite.nd4j.internal.samediff;

/** Says, before anything has run, why a call is one for SameDiff's interpreter. */
final class Obstacle extends Exception {
  private static final long serialVersionUID = 1L;

  /** It has no stack trace, since a graph that is interpreted meets one in every call. */
  Obstacle(String reason) {
    super(reason, null, false, false);
  }
}
