package dev.jarosite.nd4j;

import com.google.flatbuffers.FlatBufferBuilder;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.dl4j.SparkStore;
import dev.jarosite.nd4j.internal.memory.NumbersAsText;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Set;
import org.nd4j.graph.ByteOrder;
import org.nd4j.graph.DType;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.BaseNDArrayProxy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.workspace.WorkspaceUtils;

/**
 * The one {@link INDArray} class, for every type and rank: Kryo registers arrays by exact class.
 * This part holds how arrays are made, copied and serialized.
 */
@SuppressWarnings("unchecked") // The superclass implements the raw Iterable.
public final class JarositeArray extends ExactArray {
  private static final long serialVersionUID = 1L;

  private static final Set<DataType> DENSE_IN_FILES =
      Set.of(
          DataType.UINT8,
          DataType.UINT16,
          DataType.UINT32,
          DataType.UINT64,
          DataType.BFLOAT16,
          DataType.UTF8);

  private JarositeArray(DataBuffer buffer, long[] info) {
    super(buffer, info);
  }

  /** Allocates a dense array, not zeroed, in the thread's current workspace if there is one. */
  public static JarositeArray allocate(DataType type, long[] shape, char order) {
    return allocate(type, shape, order, false, Nd4j.getMemoryManager().getCurrentWorkspace());
  }

  /** Allocates a dense array in a workspace or, given null, in none. */
  public static JarositeArray allocate(
      DataType type, long[] shape, char order, boolean zeroed, MemoryWorkspace workspace) {
    JarositeBuffer buffer = JarositeBuffer.allocate(type, Layouts.length(shape), zeroed, workspace);
    return owning(buffer, shape, Layouts.denseStrides(shape, order), order);
  }

  /** Makes the first array of a new buffer. */
  public static JarositeArray owning(
      JarositeBuffer buffer, long[] shape, long[] strides, char order) {
    return new JarositeArray(buffer, info(buffer.dataType(), shape, strides, order));
  }

  /** Makes an array of a buffer that others may hold. The offset counts from the root buffer. */
  public static JarositeArray over(
      DataBuffer buffer, long[] shape, long[] strides, long offset, char order) {
    return over(buffer, offset, info(buffer.dataType(), shape, strides, order));
  }

  /** Makes an array as the other form does, given its shape information. */
  public static JarositeArray over(DataBuffer buffer, long offset, long[] info) {
    if (offset < 0) {
      throw new IllegalArgumentException("wanted an offset of 0 or more, got " + offset);
    }
    if (offset > 0) {
      return new JarositeArray(JarositeBuffer.from(buffer).view(offset, Layouts.span(info)), info);
    }
    if (buffer instanceof JarositeBuffer) {
      ((JarositeBuffer) buffer).markShared();
    }
    return new JarositeArray(buffer, info);
  }

  /** Makes ND4J's empty array, which has neither a shape nor a buffer. */
  public static JarositeArray shapeless(DataType type) {
    return new JarositeArray(
        null, Layouts.info(Layouts.RANK_0, Layouts.RANK_0, 1, 'c', Layouts.extras(type, true)));
  }

  /** Returns the shape information of an array whose element-wise stride follows from the rest. */
  public static long[] info(DataType type, long[] shape, long[] strides, char order) {
    Shape.assertValidOrder(order);
    long step =
        strides.length < shape.length ? 0 : Layouts.elementWiseStride(shape, strides, order);
    return Layouts.info(shape, strides, step, order, Layouts.extras(type, false));
  }

  @Override
  public INDArray unsafeDuplication() {
    WorkspaceUtils.assertValidArray(this, "Cannot duplicate array");
    if (isView() || !Operands.isStored(this)) {
      return dup(ordering());
    }
    MemoryWorkspace workspace = Nd4j.getMemoryManager().getCurrentWorkspace();
    return new JarositeArray(JarositeBuffer.from(data).copy(workspace), shapeInfoJava().clone());
  }

  @Override
  public INDArray unsafeDuplication(boolean blocking) {
    return unsafeDuplication();
  }

  /** An array that Spark evicts is left to the garbage collector. */
  @Override
  public void close() {
    if (!SparkStore.isClosing()) {
      super.close();
    }
  }

  /** Writes a form that ND4J's reader takes rightly. It ignores the strides of some types. */
  @Override
  public int toFlatArray(FlatBufferBuilder builder) {
    if (isEmpty() || compressed) {
      return super.toFlatArray(builder);
    }
    if (DENSE_IN_FILES.contains(dataType())
        && (isView() || !Arrays.equals(stride(), Layouts.denseStrides(shape(), 'c')))) {
      return allocate(dataType(), shape(), 'c', false, null).assign(this).toFlatArray(builder);
    }
    if (!NumbersAsText.covers(dataType())) {
      return super.toFlatArray(builder);
    }
    int info = FlatArray.createShapeVector(builder, info(DataType.UTF8, shape(), stride(), 'c'));
    byte[] bytes = NumbersAsText.encode(JarositeBuffer.from(data));
    return FlatArray.createFlatArray(
        builder, info, FlatArray.createBufferVector(builder, bytes), DType.UTF8, ByteOrder.BE);
  }

  @Override
  protected int stringBuffer(FlatBufferBuilder builder, DataBuffer buffer) {
    return FlatArray.createBufferVector(builder, buffer.asBytes());
  }

  /** ND4J's proxy names no backend, so stock reads what this writes. It assumes dense strides. */
  private Object writeReplace() {
    if (data == null) {
      return new Shapeless(dataType());
    }
    INDArray plain = compressed ? Nd4j.getCompressor().decompress(this) : this;
    boolean dense = !isS() && Layouts.elementWiseStride(shape(), stride(), ordering()) == 1;
    return new BaseNDArrayProxy(dense ? plain : plain.dup(ordering()));
  }

  /** The serial form of the shapeless array, for which ND4J's proxy has none. */
  private static final class Shapeless implements Serializable {
    private static final long serialVersionUID = 1L;

    private final DataType type;

    Shapeless(DataType type) {
      this.type = type;
    }

    private Object readResolve() {
      return Nd4j.empty(type);
    }
  }
}
