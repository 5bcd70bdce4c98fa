package dev.jarosite.differential;

import dev.jarosite.testing.Panics;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.blas.BlasException;
import org.nd4j.linalg.factory.Nd4j;

/** What a call gave: values, or the reason why it gave none. */
final class Outcome implements Serializable {
  private static final long serialVersionUID = 1;
  private static final long SEED = 12345;

  final List<Value> values;
  final String failure;

  /** Whether the call threw, and not through a panic or a slip in the backend's own code. */
  final boolean refused;

  final boolean drewRandomNumbers;

  private Outcome(List<Value> values, String failure, boolean refused, boolean drew) {
    this.values = values;
    this.failure = failure;
    this.refused = refused;
    this.drewRandomNumbers = drew;
  }

  /** Makes a call, from a freshly seeded random stream. */
  static Outcome of(Case.Body body, Layout layout) {
    Nd4j.getRandom().setSeed(SEED);
    long state = Nd4j.getRandom().nodeState();
    try {
      List<Value> values = Value.listOf(body.call(new Inputs(layout)));
      return new Outcome(values, null, false, state != Nd4j.getRandom().nodeState());
    } catch (Exception | BlasException | AssertionError e) {
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      String text = cause.toString().lines().findFirst().orElseThrow();
      boolean slip = cause instanceof NullPointerException || Panics.isIn(e);
      String place =
          Arrays.stream(cause.getStackTrace())
              .limit(1)
              .map(frame -> " at " + frame)
              .collect(Collectors.joining());
      return new Outcome(null, slip ? text + place : text, !slip, false);
    }
  }

  static Outcome failed(String reason) {
    return new Outcome(null, reason, false, false);
  }
}
