package dev.jarosite.spark;

/** Says that a row is null or holds a null, to a caller that knows the row's place. */
final class NullValueException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  NullValueException(String message) {
    super(message);
  }

  /** Returns the error for a row of a partition, counted from 1. */
  IllegalArgumentException at(String partition, long row, String remedy) {
    return new IllegalArgumentException(
        partition + ", row " + row + ": " + getMessage() + "; " + remedy);
  }
}
