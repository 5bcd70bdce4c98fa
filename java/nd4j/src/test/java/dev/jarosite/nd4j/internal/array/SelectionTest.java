package dev.jarosite.nd4j.internal.array;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.indices;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.newAxis;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;

/** Indexes a view of an array whose elements are their own places, so the answers are sums. */
class SelectionTest {
  private static final int SIDE = 9;
  private static final int LENGTH = SIDE * SIDE * SIDE;
  private static final int ROUNDS = 300;

  private final Random random = new Random(1);
  private INDArray whole;
  private INDArray view;
  private INDArrayIndex[] chosen;
  private long[] shape;
  private long[] places;

  @Test
  void getGivesTheElements() {
    for (int round = 0; round < ROUNDS; round++) {
      choose();
      INDArray got = view.get(chosen);
      assertArrayEquals(shape, got.shape(), Arrays.toString(chosen));
      assertArrayEquals(places, elements(got), Arrays.toString(chosen));
    }
  }

  @Test
  void putWritesThemAndNoOthers() {
    for (int round = 0; round < ROUNDS; round++) {
      choose();
      boolean isNumber = round % 2 == 0;
      long[] values = LongStream.of(places).map(place -> isNumber ? -1 : -1 - place).toArray();
      if (isNumber) {
        view.put(chosen, -1);
      } else {
        view.put(chosen, Nd4j.createFromArray(values).reshape(shape));
      }
      long[] wanted = LongStream.range(0, LENGTH).toArray();
      for (int i = 0; i < places.length; i++) {
        wanted[(int) places[i]] = values[i];
      }
      assertArrayEquals(wanted, elements(whole), Arrays.toString(chosen));
    }
  }

  @Test
  void putReadsItsOwnArrayFirst() {
    INDArray x = Nd4j.createFromArray(1L, 2, 3);
    x.put(new INDArrayIndex[] {indices(2, 0, 1)}, x);
    assertArrayEquals(new long[] {2, 3, 1}, elements(x));
  }

  @Test
  void aPositionOutOfRangeIsRefusedBeforeAnyIsWritten() {
    INDArray x = Nd4j.createFromArray(1L, 2, 3);
    INDArrayIndex[] pastTheEnd = {indices(0, 3)};
    assertThrows(IllegalArgumentException.class, () -> x.get(pastTheEnd));
    assertThrows(IllegalArgumentException.class, () -> x.put(pastTheEnd, 0));
    assertArrayEquals(new long[] {1, 2, 3}, elements(x));
  }

  /** The view has the places 1, 3, 5 and 7 of each axis. */
  private void choose() {
    whole = Nd4j.createFromArray(LongStream.range(0, LENGTH).toArray()).reshape(SIDE, SIDE, SIDE);
    whole = whole.dup(random.nextBoolean() ? 'c' : 'f');
    view = whole.get(interval(1, 2, SIDE), interval(1, 2, SIDE), interval(1, 2, SIDE));
    INDArrayIndex[] kinds = {all(), interval(1, 3), interval(2, -1), indices(3, -4), point(-1)};
    long[][] positions = {{0, 1, 2, 3}, {1, 2}, {2, 3}, {3, 0}, {3}};
    List<INDArrayIndex> indices = new ArrayList<>();
    LongStream.Builder sizes = LongStream.builder();
    places = new long[] {0};
    for (int axis = 0; axis <= 3; axis++) {
      if (random.nextInt(4) == 0) {
        indices.add(newAxis());
        sizes.add(1);
      }
      if (axis < 3) {
        int kind = random.nextInt(kinds.length);
        indices.add(kinds[kind]);
        if (positions[kind].length > 1) {
          sizes.add(positions[kind].length);
        }
        places =
            LongStream.of(places)
                .flatMap(row -> LongStream.of(positions[kind]).map(at -> row * SIDE + 1 + 2 * at))
                .toArray();
      }
    }
    chosen = indices.toArray(new INDArrayIndex[0]);
    shape = sizes.build().toArray();
  }

  private static long[] elements(INDArray array) {
    return array.dup('c').data().asLong();
  }
}
