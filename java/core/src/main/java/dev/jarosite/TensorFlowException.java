package dev.jarosite;

/** A sound request that the engine cannot meet, such as an import of ops that it lacks. */
public final class TensorFlowException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Only the engine throws one. */
  TensorFlowException(String message) {
    super(message);
  }

  TensorFlowException(String message, Throwable cause) {
    super(message, cause);
  }
}
