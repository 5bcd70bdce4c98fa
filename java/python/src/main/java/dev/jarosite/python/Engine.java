package dev.jarosite.python;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Memory;
import dev.jarosite.internal.OpTable;
import java.nio.LongBuffer;

/** Runs the engine's ops on memory that Python holds for the length of the call. */
public final class Engine {
  private Engine() {}

  /** Runs an op, given the {@link Span}s of its inputs and then of its one output. */
  public static void run(String op, long[] spans, long[] integers, boolean[] booleans) {
    Call call = Call.begin(OpTable.named(op));
    LongBuffer words = LongBuffer.wrap(spans);
    while (words.hasRemaining()) {
      Span span = Span.read(words);
      Memory memory = span.bytes == 0 ? null : Memory.wrap(span.address, span.bytes, null);
      if (words.hasRemaining()) {
        call.input(span.type, memory, 0, span.shape, span.strides);
      } else {
        call.output(span.type, memory, 0, span.shape, span.strides);
      }
    }
    for (long value : integers) {
      call.integer(value);
    }
    for (boolean value : booleans) {
      call.bool(value);
    }
    call.execute();
  }
}
