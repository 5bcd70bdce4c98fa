package dev.jarosite.nd4j;

import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.indices;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.newAxis;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;

import dev.jarosite.nd4j.internal.array.Layouts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;

/** Arguments that most methods accept. A seed gives the same values in arrays and in views. */
final class TameArguments extends RandomArguments {
  private static final long[][] SHAPES = {{}, {3}, {1, 3}, {3, 1}, {3, 3}, {2, 3}, {2, 3, 2}};
  private static final int FILLER = 77;

  private final List<INDArray> views = new ArrayList<>();
  private final List<INDArray> wholes = new ArrayList<>();
  private final long[] usualShape;
  private final DataType type;

  /** Arrays are every {@code step}th element of a larger one or, given 0, stand alone. */
  TameArguments(long seed, int step) {
    super(seed);
    usualShape = pick(SHAPES);
    type = pick(DataType.DOUBLE, DataType.DOUBLE, DataType.INT64);
    makers.put(int.class, () -> pick(0, 0, 1, 1, 2, 3, -1));
    makers.put(long.class, () -> pick(0L, 1L, 1L, 2L, 3L, -1L));
    makers.put(double.class, () -> pick(0.5, 1.0, 2.0));
    makers.put(char.class, () -> pick('c', 'f'));
    makers.put(Number.class, () -> pick(1, 2, 50));
    makers.put(DataType.class, () -> pick(DataType.DOUBLE, DataType.INT32));
    makers.put(
        INDArrayIndex.class, () -> pick(all(), point(1), interval(1, 2), indices(1, 0), newAxis()));
    makers.put(INDArray.class, () -> step == 0 ? array() : asView(array(), step));
  }

  /** Overwrites the views, and returns whether all that lies around them is as it was made. */
  boolean surroundingsStand() {
    views.forEach(view -> view.assign(FILLER));
    return wholes.stream().noneMatch(whole -> whole.neq(FILLER).any());
  }

  private INDArray array() {
    long[] shape = random.nextInt(3) > 0 ? usualShape : pick(SHAPES);
    double[] values =
        random
            .ints(Layouts.length(shape), 0, 12)
            .mapToDouble(value -> type.isFPType() ? value / 4.0 - 1 : value % 3)
            .toArray();
    return Nd4j.create(values, shape, 'c').castTo(type);
  }

  private INDArray asView(INDArray values, int step) {
    long[] sizes = values.rank() == 0 ? new long[] {1} : values.shape();
    long[] outer = Arrays.stream(sizes).map(size -> step * size + 2).toArray();
    INDArrayIndex[] inner = new INDArrayIndex[sizes.length];
    Arrays.setAll(
        inner, axis -> values.rank() == 0 ? point(1) : interval(1, step, 1 + step * sizes[axis]));
    INDArray whole = Nd4j.create(values.dataType(), outer).assign(FILLER);
    INDArray view = whole.get(inner).assign(values);
    wholes.add(whole);
    views.add(view);
    return view;
  }
}
