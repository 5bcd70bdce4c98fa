package dev.jarosite.nd4j.internal.array;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Op;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.executioner.DefaultOpExecutioner;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

/** Puts arrays into a {@link Call}. */
public final class Operands {
  /** How ND4J's shapeless empty array travels. */
  private static final long[] SHAPELESS = {0};

  private Operands() {}

  /** Returns whether an array holds numbers that can go to the engine just as they are. */
  public static boolean isNumeric(INDArray array) {
    return isStored(array) && array.dataType() != DataType.BOOL;
  }

  /** Returns whether an array holds uncompressed numbers or booleans, and at least one. */
  public static boolean isStored(INDArray array) {
    return array.data() instanceof JarositeBuffer && !array.isEmpty() && !array.isS();
  }

  /** Decompresses in place. That can run ops, so it must come before {@link Call#begin}. */
  public static INDArray decompressed(INDArray array) {
    if (array != null && array.isCompressed()) {
      Nd4j.getCompressor().decompressi(array);
    }
    return array;
  }

  /** Runs an op on one input. */
  static INDArray run(Op op, INDArray x, INDArray z) {
    output(input(Call.begin(op), x), z).execute();
    return z;
  }

  /** Runs an op on two inputs. */
  public static INDArray run(Op op, INDArray x, INDArray y, INDArray z) {
    output(input(input(Call.begin(op), x), y), z).execute();
    return z;
  }

  public static Call input(Call call, INDArray array) {
    if (!array.isEmpty()) {
      return input(call, array, array.shape(), array.stride());
    }
    long[] shape = shapeOfEmpty(array);
    return array.isS()
        ? call.textInput(null, 0, 0, shape, new long[shape.length])
        : call.input(ElementTypes.of(array.dataType()), null, 0, shape, new long[shape.length]);
  }

  /** Adds an array's elements under another layout. */
  static Call input(Call call, INDArray array, long[] shape, long[] strides) {
    JarositeBuffer buffer = bufferInScope(array);
    if (buffer.elementType() == ElementType.UTF8) {
      return call.textInput(buffer.memory(), buffer.stringCount(), buffer.offset(), shape, strides);
    }
    return call.input(buffer.elementType(), buffer.memory(), buffer.byteOffset(), shape, strides);
  }

  public static Call output(Call call, INDArray array) {
    if (array.isEmpty()) {
      long[] shape = shapeOfEmpty(array);
      return array.isS()
          ? call.textOutput(shape, new long[shape.length])
          : call.output(ElementTypes.of(array.dataType()), null, 0, shape, new long[shape.length]);
    }
    JarositeBuffer buffer = bufferInScope(array);
    if (buffer.elementType() == ElementType.UTF8) {
      return call.textOutput(array.shape(), Layouts.denseStrides(array.shape(), 'c'));
    }
    return call.output(
        buffer.elementType(), buffer.memory(), buffer.byteOffset(), array.shape(), array.stride());
  }

  /** Adds a number, converted to an array's type. */
  static Call scalar(Call call, INDArray like, Number value) {
    ElementType type = ElementTypes.of(like.dataType());
    return call.scalarInput(type, type.fromNumber(value));
  }

  public static Call integers(Call call, int[] values) {
    for (int value : values) {
      call.integer(value);
    }
    return call;
  }

  /** Gives the UTF-8 arrays among a call's outputs the buffers that it returned. */
  public static void storeText(byte[][] buffers, List<INDArray> outputs) {
    if (buffers == null) {
      return;
    }
    int next = 0;
    for (INDArray output : outputs) {
      if (output.isS()) {
        ((JarositeArray) output).replaceText(buffers[next++]);
      }
    }
  }

  /** Gives an array the shape of another of the same length, as legacy ops pair them up. */
  public static INDArray matched(INDArray array, INDArray like) {
    if (array.length() != like.length()
        || array.length() <= 1
        || Arrays.equals(array.shape(), like.shape())) {
      return array;
    }
    return reshaped(array, like.shape());
  }

  /** Reshapes in c order, whatever the default order is: a view if possible, or else a copy. */
  public static INDArray reshaped(INDArray array, long[] shape) {
    if (array.isEmpty()) {
      return JarositeArray.allocate(array.dataType(), shape, 'c');
    }
    INDArray view = Shape.newShapeNoCopy(array, shape, false);
    return view == null ? Shape.newShapeNoCopy(array.dup('c'), shape, false) : view;
  }

  private static long[] shapeOfEmpty(INDArray array) {
    return array.rank() == 0 ? SHAPELESS : array.shape();
  }

  /** Returns an array's buffer, or throws if it has outlived its workspace's scope. */
  static JarositeBuffer bufferInScope(INDArray array) {
    JarositeBuffer buffer = JarositeBuffer.from(array.data());
    if (buffer.isAttached()) {
      MemoryWorkspace workspace = buffer.getParentWorkspace();
      boolean current =
          workspace.isScopeActive() && workspace.getGenerationId() == buffer.getGenerationId();
      if (!current
          && workspace.getWorkspaceType() != MemoryWorkspace.Type.CIRCULAR
          && Profiling.checksWorkspaces()) {
        throw outOfScope(array, workspace);
      }
    }
    return buffer;
  }

  private static ND4JIllegalStateException outOfScope(INDArray array, MemoryWorkspace workspace) {
    boolean reopened = workspace.isScopeActive();
    return new ND4JIllegalStateException(
        String.format(
            "an array of shape %s holds %s workspace pointer: workspace [%s] has been %s since it"
                + " was made. Use detach() or leverage() to keep an array past its scope. Open"
                + " workspaces: %s",
            Arrays.toString(array.shape()),
            reopened ? "an outdated" : "a leaked",
            workspace.getId(),
            reopened ? "closed and reopened" : "closed",
            DefaultOpExecutioner.allOpenWorkspaces()));
  }
}
