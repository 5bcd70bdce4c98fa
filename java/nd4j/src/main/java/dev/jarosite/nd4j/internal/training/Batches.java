package dev.jarosite.nd4j.internal.training;

import java.util.function.ObjLongConsumer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.AsyncMultiDataSetIterator;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

/** Reads batches, and checks their parts. */
public final class Batches {
  private static final int READ_AHEAD = 2;

  private Batches() {}

  /** Hands on each batch of one epoch, with the milliseconds that it was waited for. */
  public static void forEach(MultiDataSetIterator batches, ObjLongConsumer<MultiDataSet> step) {
    if (!batches.hasNext() && batches.resetSupported()) {
      batches.reset();
    }
    AsyncMultiDataSetIterator ahead =
        batches.asyncSupported() ? new AsyncMultiDataSetIterator(batches, READ_AHEAD, true) : null;
    MultiDataSetIterator source = ahead == null ? batches : ahead;
    try {
      for (long asked = System.nanoTime(); source.hasNext(); asked = System.nanoTime()) {
        MultiDataSet batch = source.next();
        step.accept(batch, (System.nanoTime() - asked) / 1_000_000);
      }
    } finally {
      if (ahead != null) {
        ahead.shutdown();
      }
    }
  }

  /** Throws unless there are so many arrays. */
  public static void expect(String what, INDArray[] arrays, int count) {
    int given = 0;
    for (int i = 0; arrays != null && i < arrays.length; i++) {
      given += arrays[i] == null ? 0 : 1;
    }
    if (given != count || (count > 0 && arrays.length != count)) {
      throw new IllegalArgumentException(
          "Trainer: wanted " + count + " arrays of " + what + ", got " + given);
    }
  }

  /** Returns a mask, or null if there is none at that place. */
  public static INDArray mask(INDArray[] masks, int place) {
    return masks == null || place >= masks.length ? null : masks[place];
  }
}
