package dev.jarosite.python;

import dev.jarosite.internal.GarbageCollection;
import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.internal.array.ArraySharing;
import java.lang.ref.WeakReference;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;

/** NumPy's memory on loan to Java. Python keeps each lender until {@link #takeEnded} names it. */
public final class NumpyLoans {
  /** For each lender, the object that all of Java's views of its memory keep reachable. */
  private static final Map<Long, WeakReference<Object>> WITNESSES = new HashMap<>();

  private NumpyLoans() {}

  /** Returns an array of a {@link Span} of a lender's memory. */
  public static synchronized INDArray borrow(long lender, long[] words) {
    WeakReference<Object> known = WITNESSES.get(lender);
    Object witness = known == null ? null : known.get();
    if (witness == null) {
      witness = new Object();
      WITNESSES.put(lender, new WeakReference<>(witness));
    }
    Span span = Span.read(LongBuffer.wrap(words));
    Memory memory = Memory.wrap(span.address, span.bytes, witness);
    return ArraySharing.wrap(memory, span.type, span.shape, span.strides);
  }

  /** Forgets and returns the lenders whose memory Java has been found not to use any more. */
  public static synchronized long[] takeEnded() {
    long[] ended =
        WITNESSES.entrySet().stream()
            .filter(loan -> loan.getValue().get() == null)
            .mapToLong(Map.Entry::getKey)
            .toArray();
    Arrays.stream(ended).forEach(WITNESSES::remove);
    return ended;
  }

  /** Runs Java's collector, which does not see the size of what it would give back. */
  public static void collect() {
    GarbageCollection.thorough().run();
  }
}
