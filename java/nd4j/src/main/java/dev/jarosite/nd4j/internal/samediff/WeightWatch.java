package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.JarositeBuffer;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Tells whether a program's weights hold still, so that a plan may fold and pack them. */
final class WeightWatch {
  /** The edition of weights that a plan has to read in each run. */
  static final long CHANGING = 0;

  /** Packing costs about one run, so weights that have changed first have to rest this long. */
  private static final int CALLS_OF_REST = 4;

  private final List<WeakReference<Memory>> memories = new ArrayList<>();
  private long[] versions;
  private long edition;
  private int callsToWait;

  /** Returns {@link #CHANGING}, or a number that stands for the present values of the weights. */
  long edition(List<INDArray> weights) {
    boolean isFirst = versions == null;
    if (isFirst) {
      versions = new long[weights.size()];
      weights.forEach(weight -> memories.add(new WeakReference<>(null)));
    }
    boolean hasChanged = false;
    for (int i = 0; i < versions.length; i++) {
      Memory memory = JarositeBuffer.from(weights.get(i).data()).memory();
      long version = memory.version();
      if (version == Memory.UNTRACKED) {
        return CHANGING;
      }
      if (memory != memories.get(i).get() || version != versions[i]) {
        memories.set(i, new WeakReference<>(memory));
        versions[i] = version;
        edition++;
        hasChanged = true;
      }
    }
    callsToWait = hasChanged && !isFirst ? CALLS_OF_REST : Math.max(0, callsToWait - 1);
    return callsToWait > 0 ? CHANGING : edition;
  }
}
