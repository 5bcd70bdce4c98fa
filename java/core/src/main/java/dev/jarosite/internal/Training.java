package dev.jarosite.internal;

import java.util.List;

/**
 * A {@link Program} that takes gradients, and updates weights where they lie. It is freed when it
 * is collected. See {@code docs/native-interface.md}.
 */
public final class Training {
  private final Handle handle;
  private final int reports;

  /** Defines a step that has so many results after its gradients, with a label for each step. */
  public Training(long[] words, String[] labels, int reports) {
    this.handle = new Handle(NativeOps.trainingNew(words, labels), "the step has been freed");
    this.reports = reports;
  }

  /** Takes one step on a call from {@link Program#begin}, and returns the other results. */
  public List<DenseArray> step(Call call) {
    long[] reply =
        handle.get(
            training ->
                call.passTo((frame, words) -> NativeOps.trainingStep(training, frame, words)));
    return GraphCalls.adopt(reply, reports).arrays;
  }
}
