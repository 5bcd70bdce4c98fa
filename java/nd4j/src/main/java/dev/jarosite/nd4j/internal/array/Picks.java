package dev.jarosite.nd4j.internal.array;

import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/** The slices of an array that a mask of its first axes, or positions along the first, pick. */
public final class Picks {
  private final INDArray array;

  /** A row for each slice. */
  private final INDArray coordinates;

  /** Takes booleans, or integers that count from the end if negative. */
  public Picks(INDArray array, INDArray index) {
    this.array = array;
    this.coordinates = index.isB() ? truePlaces(array, index) : positions(array, index);
  }

  /** Returns the shape of {@link #read}: the places, and then the axes that are left. */
  public long[] shape() {
    int places = coordinates.rank() - 1;
    int named = (int) coordinates.size(places);
    long[] shape = Arrays.copyOf(coordinates.shape(), places + array.rank() - named);
    System.arraycopy(array.shape(), named, shape, places, array.rank() - named);
    return shape;
  }

  /** Returns a copy of the slices. */
  public INDArray read() {
    return run("gather_nd", array, coordinates);
  }

  /** Replaces the slices by values that broadcast to {@link #shape}. */
  public void write(INDArray values) {
    INDArray spread = run("broadcast_to", values, Nd4j.createFromArray(shape()));
    if (!spread.isEmpty()) {
      Nd4j.exec(
          new DynamicCustomOp(
              "scatter_nd_update",
              new INDArray[] {array, coordinates, spread.castTo(array.dataType())},
              new INDArray[] {array}));
    }
  }

  private static INDArray truePlaces(INDArray array, INDArray mask) {
    if (mask.rank() > array.rank()
        || !Arrays.equals(mask.shape(), Arrays.copyOf(array.shape(), mask.rank()))) {
      throw new IllegalArgumentException(
          "wanted a mask whose shape starts "
              + Arrays.toString(array.shape())
              + ", got "
              + Arrays.toString(mask.shape()));
    }
    return run("Where", mask);
  }

  private static INDArray positions(INDArray array, INDArray index) {
    if (!index.isZ()) {
      throw new IllegalArgumentException(
          "wanted an index of booleans or integers, got " + index.dataType());
    }
    long[] column = Arrays.copyOf(index.shape(), index.rank() + 1);
    column[index.rank()] = 1;
    INDArray given = Operands.reshaped(index.castTo(DataType.INT64), column);
    if (given.isEmpty()) {
      return given;
    }
    long size = array.size(0);
    long least = given.minNumber().longValue();
    long most = given.maxNumber().longValue();
    if (least < -size || most >= size) {
      throw new IllegalArgumentException(
          "wanted positions within an axis of " + size + ", got " + (most >= size ? most : least));
    }
    return run("floormod", given, Nd4j.scalar(size));
  }

  private static INDArray run(String op, INDArray... inputs) {
    return Nd4j.exec(new DynamicCustomOp(op, inputs, null))[0];
  }
}
