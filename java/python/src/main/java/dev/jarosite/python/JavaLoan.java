package dev.jarosite.python;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.internal.Pin;
import dev.jarosite.nd4j.internal.array.ArraySharing;
import java.nio.LongBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** An array's memory, on loan to NumPy. It outlasts the array's collection and its closing. */
public final class JavaLoan {
  private final Memory memory;
  private final Pin pin;
  private final Span span;

  private JavaLoan(INDArray array) {
    ElementType type = ElementType.ofCode(array.dataType().toInt());
    long[] shape = array.isEmpty() && array.rank() == 0 ? new long[] {0} : array.shape();
    long[] strides = array.isEmpty() ? new long[shape.length] : array.stride();
    memory = ArraySharing.memoryOf(array);
    pin = new Pin(memory);
    span = new Span(type, pin.address(), memory.size(), shape, strides);
  }

  /** Returns why NumPy needs a copy of an array, or null if it can share it. */
  public static String obstacle(INDArray array) {
    if (array.dataType() == DataType.BFLOAT16) {
      return "NumPy has no BFLOAT16";
    }
    return array.isAttached() ? "it lies in a workspace, which will reuse its memory" : null;
  }

  /** Lends an array, or its copy if there is an {@link #obstacle}. */
  public static JavaLoan open(INDArray array) {
    if (array.isS()) {
      throw new IllegalArgumentException("wanted an array of numbers or booleans, got strings");
    }
    INDArray typed = array.dataType() == DataType.BFLOAT16 ? array.castTo(DataType.FLOAT) : array;
    return new JavaLoan(typed.isAttached() ? typed.detach() : typed);
  }

  /** Returns the words of the loan's {@link Span}. */
  public static long[] span(JavaLoan loan) {
    return loan.span.toWords();
  }

  /** Returns an array of a part of the loan. It needs nothing of Python's, so loans never chain. */
  public static INDArray view(JavaLoan loan, long[] words) {
    Span part = Span.read(LongBuffer.wrap(words));
    Memory memory = loan.memory.slice(part.address - loan.span.address, part.bytes);
    return ArraySharing.wrap(memory, part.type, part.shape, part.strides);
  }

  /** Ends the loan. */
  public static void end(JavaLoan loan) {
    loan.pin.close();
  }
}
