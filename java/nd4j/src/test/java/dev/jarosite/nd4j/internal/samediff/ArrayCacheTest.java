package dev.jarosite.nd4j.internal.samediff;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;

import dev.jarosite.nd4j.SDValueKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

class ArrayCacheTest {
  private final ArrayCache cache = new ArrayCache();

  @BeforeEach
  void begin() {
    cache.beginRun(false);
  }

  private INDArray intermediate() {
    return cache.allocate(false, DataType.FLOAT, 2, 3);
  }

  private static SDValueKey keyOf(INDArray... list) {
    return new SDValueKey(SDValue.create(Arrays.asList(list)));
  }

  @Test
  void keysGoByTheIdsOfTheirArrays() {
    INDArray first = Nd4j.ones(2);
    INDArray second = Nd4j.ones(2);
    SDValueKey tensor = new SDValueKey(SDValue.create(first));
    assertEquals(tensor, new SDValueKey(SDValue.create(first)));
    assertEquals(tensor.hashCode(), new SDValueKey(SDValue.create(first)).hashCode());
    assertNotEquals(tensor, new SDValueKey(SDValue.create(second)));
    assertEquals(keyOf(first, second), keyOf(null, first, null, second));
    assertEquals(keyOf(first, second).hashCode(), keyOf(first, null, second).hashCode());
    assertNotEquals(keyOf(first, second), keyOf(second, first));
    assertFalse(tensor.equals(null));
    assertFalse(tensor.equals((Object) SDValue.create(first)));
  }

  @Test
  void releasedIntermediatesAreReusedOnce() {
    INDArray array = intermediate();
    cache.release(array);
    cache.release(array);
    assertNotSame(array, cache.allocate(false, DataType.FLOAT, 3, 2));
    assertSame(array, intermediate());
    assertNotSame(array, intermediate());
  }

  @Test
  void arraysThatListsViewsCallersOrListenersHoldAreLeftAlone() {
    INDArray listed = intermediate();
    cache.hold(SDValue.create(Arrays.asList(null, listed)));
    INDArray viewed = intermediate();
    viewed.getRow(1);
    List<INDArray> held =
        new ArrayList<>(
            List.of(
                listed,
                viewed,
                cache.allocate(true, DataType.FLOAT, 2, 3),
                Nd4j.create(DataType.FLOAT, 2, 3)));
    held.forEach(cache::release);
    cache.beginRun(true);
    held.add(intermediate());
    cache.release(held.get(held.size() - 1));

    INDArray next = intermediate();
    for (INDArray array : held) {
      assertNotSame(array, next);
      assertFalse(array.wasClosed());
    }
  }

  @Test
  void onlySoManyAreKept() {
    int count = 2 * ArrayCache.MOST_ARRAYS;
    List<INDArray> released =
        Stream.generate(this::intermediate).limit(count).collect(Collectors.toList());
    released.forEach(cache::release);
    long reused =
        Stream.generate(this::intermediate)
            .limit(count)
            .filter(array -> released.stream().anyMatch(old -> old == array))
            .count();
    assertEquals(ArrayCache.MOST_ARRAYS, reused);
  }

  /** The loop sends the graph to the interpreter, where values pass under several names. */
  @Test
  void theInterpreterKeepsWhatItStillNeeds() {
    SameDiff graph = SameDiff.create();
    SDVariable doubled = graph.placeHolder("x", DataType.FLOAT, 2).mul(2);
    SDVariable[] start = {graph.constant(0f), doubled};
    SDVariable[] end =
        graph.whileLoop(
            start,
            (inner, state) -> state[0].lt(3),
            (inner, state) -> new SDVariable[] {state[0].add(1), state[1].add(1).mul(1)});
    end[1].add("out", graph.identity(doubled));
    INDArray first = graph.outputSingle(Map.of("x", Nd4j.createFromArray(1f, 2f)), "out");
    INDArray second = graph.outputSingle(Map.of("x", Nd4j.createFromArray(0f, 0f)), "out");
    assertEquals(Nd4j.createFromArray(7f, 11f), first);
    assertEquals(Nd4j.createFromArray(3f, 3f), second);
  }
}
