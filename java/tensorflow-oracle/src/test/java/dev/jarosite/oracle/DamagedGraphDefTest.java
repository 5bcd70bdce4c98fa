package dev.jarosite.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.testing.Panics;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Damages the GraphDef of every op's case. It may be refused or run, but must not panic. */
class DamagedGraphDefTest {
  private static final Engine JAROSITE = new dev.jarosite.oracle.jarosite.GraphEngine();
  private static final int ROUNDS =
      Integer.parseInt(System.getenv().getOrDefault("FUZZ_ROUNDS", "20"));

  /** Small counts, types and indices, and the bytes that make a number negative. */
  private static final byte[] BYTES = {0, 0, 1, 1, 2, 3, 4, 7, 9, '1', '2', -1, -128};

  private final Random random =
      new Random(System.getenv().getOrDefault("FUZZ_SEED", "").hashCode());
  private final Map<String, String> panics = new TreeMap<>();
  private int ran;

  @Test
  void nothingPanics() {
    Cases.in("math", "arrays", "networks", "state", "gradients").forEach(this::tryDamaged);
    assertEquals(Map.of(), panics);
    assertTrue(ran > ROUNDS, "only " + ran + " graphs ran");
  }

  private void tryDamaged(String line) {
    for (Built.Inputs inputs :
        new Built.Inputs[] {Built.Inputs.CONSTANT, Built.Inputs.FED_WITHOUT_RANK}) {
      Built built = JAROSITE.build(Term.parse(line), inputs);
      if (line.matches("(?i).*(while|NextIteration).*")) {
        // A damaged loop may rightly run for ever.
        built.runs.clear();
      }
      byte[] whole = built.graphDef;
      for (int round = 0; round < ROUNDS; round++) {
        built.graphDef = damaged(whole);
        try {
          JAROSITE.importAndRun(built);
          ran++;
        } catch (RuntimeException | OutOfMemoryError e) {
          if (Panics.isIn(e)) {
            panics.put(line, e.getMessage());
          }
        }
      }
    }
  }

  private byte[] damaged(byte[] whole) {
    if (random.nextInt(20) == 0) {
      return Arrays.copyOf(whole, random.nextInt(whole.length));
    }
    byte[] bytes = whole.clone();
    // Most bytes spell names, and damage to those is caught at once.
    int at = random.nextInt(bytes.length);
    for (int tries = 0; tries < 8 && bytes[at] > '9'; tries++) {
      at = random.nextInt(bytes.length);
    }
    // A high byte of a size would ask for gigabytes of work, which is slow but no fault.
    if (at == 0 || bytes[at] != 0 || bytes[at - 1] != 0) {
      bytes[at] = BYTES[random.nextInt(BYTES.length)];
    }
    return bytes;
  }
}
