package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.SDValueKey;
import dev.jarosite.nd4j.internal.array.Operands;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.internal.memory.AbstractMemoryMgr;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.BaseNDArray;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Reuses the intermediates of SameDiff's interpreter.
 *
 * <p>The interpreter releases an array once one of the values that wrap it is done with, though
 * another may live on. So only an array that is still on loan from here comes back: not one that a
 * list or another value was said to {@link #hold}, that has a view, or that is the caller's.
 */
final class ArrayCache extends AbstractMemoryMgr {
  static final int MOST_ARRAYS = 64;
  static final long MOST_BYTES = 64L << 20;

  private final Set<SDValueKey> onLoan = new HashSet<>();

  /** The most recently released comes first. */
  private final Deque<INDArray> spare = new ArrayDeque<>();

  private long spareBytes;
  private boolean lends;

  /** Starts a run. Arrays made in it are not reused if it {@code showsArrays} to a listener. */
  void beginRun(boolean showsArrays) {
    onLoan.clear();
    lends = !showsArrays;
  }

  /** Notes that the arrays of a value may be seen under another name, so they never come back. */
  void hold(SDValue value) {
    new SDValueKey(value).parts().forEach(onLoan::remove);
  }

  @Override
  public INDArray allocate(boolean forCaller, DataType type, long... shape) {
    INDArray array = takeSpare(type, shape);
    if (array == null) {
      array = Nd4j.createUninitializedDetached(type, 'c', shape);
    }
    if (lends && !forCaller) {
      onLoan.add(SDValueKey.of(array));
    }
    return array;
  }

  @Override
  public INDArray allocate(boolean forCaller, LongShapeDescriptor shape) {
    return shape.isEmpty()
        ? Nd4j.create(shape)
        : allocate(forCaller, shape.dataType(), shape.getShape());
  }

  @Override
  public void release(INDArray array) {
    if (!onLoan.remove(SDValueKey.of(array)) || !isReusable(array)) {
      return;
    }
    spare.addFirst(array);
    spareBytes += bytes(array);
    while (spare.size() > MOST_ARRAYS || spareBytes > MOST_BYTES) {
      spareBytes -= bytes(spare.removeLast());
    }
  }

  @Override
  public void close() {
    spare.clear();
    spareBytes = 0;
  }

  private INDArray takeSpare(DataType type, long[] shape) {
    for (Iterator<INDArray> arrays = spare.iterator(); arrays.hasNext(); ) {
      INDArray array = arrays.next();
      if (array.dataType() == type && Arrays.equals(array.shape(), shape)) {
        arrays.remove();
        spareBytes -= bytes(array);
        // The interpreter remembers the ids that it has released.
        ((BaseNDArray) array).assignNewId();
        return isReusable(array) ? array : null;
      }
    }
    return null;
  }

  private static boolean isReusable(INDArray array) {
    return !array.wasClosed()
        && Operands.isStored(array)
        && !JarositeBuffer.from(array.data()).isShared();
  }

  private static long bytes(INDArray array) {
    return array.length() * array.dataType().width();
  }
}
