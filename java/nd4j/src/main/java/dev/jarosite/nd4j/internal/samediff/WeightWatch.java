package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.internal.Program;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Tells all threads whether one weight holds still, so that the engine may fold and pack it. */
public final class WeightWatch {
  /** Compiling costs several runs, so a weight that has changed first has to rest this long. */
  static final int LEAST_REST = 4;

  /** A weight that changes within so many calls of being packed has to rest twice as long. */
  private static final int CALLS_TO_PAY_OFF = 64;

  private static final int LONGEST_REST = 1024;

  /** A constant up to this size may be a shape or an axis, and is cheap to compare. */
  private static final int LARGEST_SETTING = 64;

  private static final AtomicLong STAMPS = new AtomicLong(Program.FED);

  private WeakReference<Memory> memory = new WeakReference<>(null);
  private long version;

  /** Stands for the version of a small constant whose memory has none, and is otherwise null. */
  private byte[] content;

  private long stamp = Program.FED;
  private int rest = LEAST_REST;

  /** Negative while the weight rests. */
  private long callsPacked;

  /** Returns {@link Program#FED}, or a number that stands for the present values of the weight. */
  public synchronized long stamp(INDArray weight, boolean isConstant) {
    if (!Operands.isStored(weight)) {
      return Program.FED;
    }
    JarositeBuffer buffer = JarositeBuffer.from(weight.data());
    long versionNow = buffer.memory().version();
    byte[] contentNow = null;
    if (versionNow == Memory.UNTRACKED) {
      long span = Layouts.span(weight.shapeInfoJava());
      if (!isConstant || span > LARGEST_SETTING || hasReversedAxis(weight)) {
        return Program.FED;
      }
      contentNow = new byte[(int) span * buffer.elementType().width()];
      buffer
          .memory()
          .download(buffer.byteOffset(), ElementType.INT8, contentNow, 0, contentNow.length);
    }
    if (buffer.memory() != memory.get()
        || versionNow != version
        || !Arrays.equals(contentNow, content)) {
      memory = new WeakReference<>(buffer.memory());
      version = versionNow;
      content = contentNow;
      startOver();
    }
    return callsPacked++ < 0 ? Program.FED : stamp;
  }

  private void startOver() {
    boolean isFirst = stamp == Program.FED;
    stamp = STAMPS.incrementAndGet();
    if (isFirst) {
      return;
    }
    if (callsPacked > CALLS_TO_PAY_OFF) {
      rest = LEAST_REST;
    } else if (callsPacked > 0) {
      rest = Math.min(2 * rest, LONGEST_REST);
    }
    callsPacked = -rest;
  }

  private static boolean hasReversedAxis(INDArray array) {
    return Arrays.stream(array.stride()).anyMatch(stride -> stride < 0);
  }
}
