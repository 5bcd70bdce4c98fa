package dev.jarosite.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class CollectionBudgetTest {
  private static final long MILLI = 1_000_000;

  @Test
  void widensWhileCollectionsAreDearAndNarrowsAfterwards() {
    CollectionBudget budget = new CollectionBudget(new MemoryLimit(null));
    long now = System.nanoTime();
    budget.noteCollection(now, now + 10 * MILLI, 0, true);
    assertEquals(CollectionBudget.SMALLEST, budget.threshold());
    budget.noteCollection(now + 10 * MILLI, now + 1000 * MILLI, 0, true);
    assertEquals(2 * CollectionBudget.SMALLEST, budget.threshold());
    for (int second = 2; second < 20; second++) {
      long end = now + second * 1000 * MILLI;
      budget.noteCollection(end - MILLI, end, 0, true);
    }
    assertEquals(CollectionBudget.SMALLEST, budget.threshold());
  }

  @Test
  void namesTheSettingThatRefusesARequest() {
    CollectionBudget budget = new CollectionBudget(new MemoryLimit("10m"));
    assertEquals(10 << 20, budget.threshold());
    budget.admit(4 << 20, 6 << 20);
    Error error = assertThrows(OutOfMemoryError.class, () -> budget.admit(4 << 20, 7 << 20));
    assertTrue(error.getMessage().contains("org.bytedeco.javacpp.maxbytes"), error.getMessage());
  }
}
