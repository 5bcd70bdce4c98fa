package dev.jarosite.internal;

import static dev.jarosite.internal.GarbageCollection.FULL;
import static dev.jarosite.internal.GarbageCollection.YOUNG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class CollectionBudgetTest {
  private static final long MILLI = 1_000_000;
  private static final long HEAP = 512L << 20;

  @Test
  void widensWhileCollectionsAreDearAndNarrowsAfterwards() {
    CollectionBudget budget = new CollectionBudget(new MemoryLimit(null), HEAP);
    long now = System.nanoTime();
    budget.noteCollection(FULL, now + 999 * MILLI, now + 1000 * MILLI, 0);
    assertEquals(CollectionBudget.SMALLEST, budget.threshold());
    // Of 100 ms, 8 are allowed.
    budget.noteCollection(FULL, now + 1000 * MILLI, now + 1100 * MILLI, 0);
    assertEquals(CollectionBudget.SMALLEST + 92 * MILLI, budget.threshold());
    for (int second = 2; second < 20; second++) {
      long end = now + second * 1000 * MILLI;
      budget.noteCollection(FULL, end - MILLI, end, 0);
    }
    assertEquals(CollectionBudget.SMALLEST, budget.threshold());
  }

  @Test
  void anOverdraftIsAQuarterAndStaysWithinTheLimit() {
    CollectionBudget budget = new CollectionBudget(new MemoryLimit(null), HEAP);
    assertFalse(budget.overdraw(64 << 20, 17 << 20));
    assertTrue(budget.overdraw(64 << 20, 16 << 20));
    assertEquals(80 << 20, budget.threshold());
    assertFalse(new CollectionBudget(new MemoryLimit("70m"), HEAP).overdraw(64 << 20, 7 << 20));
  }

  @Test
  void whatOutlivesYoungCollectionsMayDoubleBeforeAFullOne() {
    CollectionBudget budget = new CollectionBudget(new MemoryLimit(null), HEAP);
    long now = System.nanoTime();
    budget.noteCollection(YOUNG, now, now, HEAP);
    assertFalse(budget.hasOutgrownYoungCollections());
    budget.noteCollection(YOUNG, now, now, 2 * HEAP);
    assertTrue(budget.hasOutgrownYoungCollections());
    budget.noteCollection(FULL, now, now, 2 * HEAP);
    budget.noteCollection(YOUNG, now, now, 4 * HEAP);
    assertFalse(budget.hasOutgrownYoungCollections());
    budget.noteInUse(0);
    budget.noteCollection(YOUNG, now, now, 2 * HEAP);
    assertTrue(budget.hasOutgrownYoungCollections());
  }

  @Test
  void namesTheSettingThatRefusesARequest() {
    CollectionBudget budget = new CollectionBudget(new MemoryLimit("10m"), HEAP);
    assertEquals(10 << 20, budget.threshold());
    budget.admit(4 << 20, 6 << 20);
    Error error = assertThrows(OutOfMemoryError.class, () -> budget.admit(4 << 20, 7 << 20));
    assertTrue(error.getMessage().contains("org.bytedeco.javacpp.maxbytes"), error.getMessage());
  }
}
