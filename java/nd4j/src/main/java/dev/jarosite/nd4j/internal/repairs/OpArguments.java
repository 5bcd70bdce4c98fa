package dev.jarosite.nd4j.internal.repairs;

import static java.util.Map.entry;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Upsampling3d;
import org.nd4j.linalg.api.ops.impl.reduce.TensorMmul;
import org.nd4j.linalg.api.ops.impl.scalar.RectifiedLinearDerivative;
import org.nd4j.linalg.api.ops.impl.shape.OneHot;
import org.nd4j.linalg.api.ops.impl.shape.Repeat;
import org.nd4j.linalg.api.ops.impl.shape.Transpose;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Fill;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LogSoftMax;
import org.nd4j.linalg.api.ops.impl.transforms.custom.SpaceToBatch;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Svd;
import org.nd4j.linalg.api.ops.impl.transforms.custom.TopK;
import org.nd4j.linalg.api.ops.impl.transforms.gradient.Relu6Derivative;
import org.nd4j.linalg.api.ops.random.custom.RandomGamma;
import org.nd4j.linalg.api.ops.random.custom.RandomPoisson;
import org.nd4j.linalg.api.ops.random.custom.RandomShuffle;

/**
 * A named op's plain arguments, as its caller meant them. Some of ND4J's classes keep one in a
 * field and never send it, or send it where the op does not look.
 */
public final class OpArguments {
  private static final DataType[] NO_TYPES = {};

  private static final Map<Class<?>, BiConsumer<OpArguments, CustomOp>> REPAIRS =
      Map.ofEntries(
          entry(Fill.class, (sent, op) -> sent.orType(field(op, "dtype"))),
          entry(LogSoftMax.class, (sent, op) -> sent.orIntegers(field(op, "dimension"))),
          entry(OneHot.class, (sent, op) -> sent.orType(field(op, "outputType"))),
          entry(RandomGamma.class, (sent, op) -> sent.joinSeeds()),
          entry(RandomPoisson.class, (sent, op) -> sent.joinSeeds()),
          entry(RandomShuffle.class, (sent, op) -> sent.joinSeeds()),
          entry(RectifiedLinearDerivative.class, (sent, op) -> sent.honourThreshold()),
          entry(Relu6Derivative.class, (sent, op) -> sent.orFloat(field(op, "cutoff"))),
          entry(Repeat.class, (sent, op) -> sent.addAxis((Repeat) op)),
          entry(SpaceToBatch.class, (sent, op) -> sent.setIntegers(field(op, "blocks"))),
          entry(Svd.class, (sent, op) -> sent.switchesAsIntegers()),
          entry(TensorMmul.class, (sent, op) -> sent.listAxes(field(op, "axes"))),
          entry(TopK.class, (sent, op) -> sent.countBeforeSwitch()),
          entry(Transpose.class, (sent, op) -> sent.refuseOrder((Transpose) op)),
          entry(Upsampling3d.class, (sent, op) -> sent.dropRepeatedScale((Upsampling3d) op)));

  public String name;
  public long[] integers;
  public double[] floats;
  public boolean[] booleans;
  public DataType[] types;

  /** Reads the arguments that an op holds. */
  public OpArguments(CustomOp op) {
    name = op.opName();
    integers = op.iArgs();
    floats = op.tArgs();
    booleans = op.bArgs();
    types = op.numDArguments() == 0 ? NO_TYPES : op.dArgs();
    BiConsumer<OpArguments, CustomOp> repair = REPAIRS.get(op.getClass());
    if (repair != null) {
      repair.accept(this, op);
    }
  }

  /** Returns whether an op's class may send something other than what was meant. */
  public static boolean needRepair(CustomOp op) {
    return REPAIRS.containsKey(op.getClass());
  }

  private static Object field(CustomOp op, String name) {
    try {
      Field field = op.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return field.get(op);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("wanted nd4j-api 1.0.0-M2.1, got one with " + e, e);
    }
  }

  /** Takes an integer or an array of them. Null changes nothing. */
  private void setIntegers(Object given) {
    if (given instanceof Integer) {
      integers = new long[] {(Integer) given};
    } else if (given != null) {
      integers = Arrays.stream((int[]) given).asLongStream().toArray();
    }
  }

  private void orIntegers(Object kept) {
    if (integers.length == 0) {
      setIntegers(kept);
    }
  }

  private void orFloat(Object kept) {
    if (floats.length == 0) {
      floats = new double[] {(Double) kept};
    }
  }

  private void orType(Object kept) {
    if (types.length == 0 && kept != null) {
      types = new DataType[] {(DataType) kept};
    }
  }

  /** A graph would lose the axis when it is saved or differentiated, so there the op has none. */
  private void addAxis(Repeat op) {
    if (op.getSameDiff() == null) {
      orIntegers(field(op, "jaxis"));
    }
  }

  /** The gradient and a saved graph would reverse the axes all the same. */
  private void refuseOrder(Transpose op) {
    int[] order = (int[]) field(op, "permuteDims");
    if (order != null
        && integers.length == 0
        && op.args().length == 1
        && IntStream.range(0, order.length).anyMatch(i -> order[i] != order.length - 1 - i)) {
      throw new IllegalArgumentException(
          "transpose: wanted the axes in reverse, got " + Arrays.toString(order) + ": use permute");
    }
  }

  private void joinSeeds() {
    if (integers.length == 2) {
      integers = new long[] {integers[0] ^ (integers[1] << Integer.SIZE)};
    }
  }

  private void honourThreshold() {
    if (floats.length > 0 && floats[0] != 0) {
      name = "thresholdedrelu_bp";
    }
  }

  private void switchesAsIntegers() {
    if (booleans.length == 2) {
      integers = new long[] {booleans[0] ? 1 : 0, booleans[1] ? 1 : 0};
    }
  }

  /**
   * The class sends each operand's count of axes, but only the first of them. A count of 1 needs no
   * repair, and a loaded op's field holds wrong axes.
   */
  private void listAxes(Object kept) {
    if (kept != null && integers.length == 4 && integers[0] > 1) {
      integers =
          Arrays.stream((int[][]) kept)
              .flatMapToInt(axes -> IntStream.concat(IntStream.of(axes.length), IntStream.of(axes)))
              .asLongStream()
              .toArray();
    }
  }

  /** The class sends whether to sort, which the op would take for k, and then k. */
  private void countBeforeSwitch() {
    if (integers.length >= 2 && booleans.length == 0) {
      booleans = new boolean[] {integers[0] != 0};
      integers = new long[] {integers[1]};
    }
  }

  /** The class sends a scale where the format belongs and then the format, on arrays inverted. */
  private void dropRepeatedScale(Upsampling3d op) {
    if (integers.length == 5) {
      long channelsFirst = op.getSameDiff() == null ? 1 - integers[4] : integers[4];
      integers = new long[] {integers[0], integers[1], integers[2], channelsFirst};
    }
  }
}
