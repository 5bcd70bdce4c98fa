package dev.jarosite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.op.Ops;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Random equations: sound ones must match the definition, and damaged ones must not panic. */
class EinsumTest {
  private static final int ROUNDS =
      10 * Integer.parseInt(System.getenv().getOrDefault("FUZZ_ROUNDS", "40"));
  private static final String LABELS = "abcd";
  private static final int[] SIZES = {2, 3, 1, 2};
  private static final List<String> SCRAPS = List.of("a", "z", ",", "->", "...", ".", " ", "é", "");

  private final Random random =
      new Random(System.getenv().getOrDefault("FUZZ_SEED", "").hashCode());

  @Test
  void soundEquationsSumTheProducts() {
    for (int round = 0; round < ROUNDS; round++) {
      String left = someOf(LABELS);
      String right = someOf(LABELS);
      String result = someOf(left + right);
      double[] wanted = new double[count(result)];
      for (int cell = 0; cell < count(LABELS); cell++) {
        wanted[place(result, cell)] += (place(left, cell) + 1.0) * (place(right, cell) + 1.0);
      }
      // The cells also run over the labels that no operand has.
      double repeats = count(LABELS.replaceAll("[_" + left + right + "]", ""));
      Arrays.setAll(wanted, i -> wanted[i] / repeats);
      String equation = left + "," + right + "->" + result;
      assertArrayEquals(wanted, run(equation, left, right), equation);
    }
  }

  @Test
  void damagedEquationsAreRefusedOrRun() {
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
      String left = someOf(LABELS);
      String right = someOf(LABELS);
      StringBuilder equation = new StringBuilder(left + "," + right + "->" + someOf(left + right));
      for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
        int at = random.nextInt(equation.length() + 1);
        equation.replace(at, at + random.nextInt(2), SCRAPS.get(random.nextInt(SCRAPS.size())));
      }
      try {
        run(equation.toString(), left, right);
      } catch (IllegalArgumentException e) {
        assertTrue(e.getMessage().contains("Einsum"), e.getMessage());
        refused++;
      }
    }
    assertTrue(refused > 0 && refused < ROUNDS);
  }

  private String someOf(String labels) {
    List<String> distinct = new ArrayList<>();
    labels.chars().distinct().forEach(label -> distinct.add(Character.toString(label)));
    Collections.shuffle(distinct, random);
    return String.join("", distinct.subList(0, random.nextInt(distinct.size() + 1)));
  }

  private static int count(String term) {
    return term.chars().map(label -> SIZES[label - 'a']).reduce(1, (a, b) -> a * b);
  }

  /** Returns where in a term's tensor the element is that a cell of all the labels picks. */
  private static int place(String term, int cell) {
    int place = 0;
    for (char label : term.toCharArray()) {
      int size = SIZES[label - 'a'];
      place = place * size + cell / count(LABELS.substring(label - 'a' + 1)) % size;
    }
    return place;
  }

  /** Each operand counts from 1. */
  private static double[] run(String equation, String... terms) {
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops ops = Ops.create(graph);
      Output<?>[] operands = new Output<?>[terms.length];
      for (int i = 0; i < terms.length; i++) {
        double[] values = new double[count(terms[i])];
        Arrays.setAll(values, place -> place + 1);
        long[] shape = terms[i].chars().mapToLong(label -> SIZES[label - 'a']).toArray();
        operands[i] = ops.constant(Tensor.create(shape, DoubleBuffer.wrap(values)));
      }
      Operation einsum =
          ops.builder("Einsum").addInputList(operands).setAttr("equation", equation).build();
      Tensor<?> result = session.runner().fetch(einsum.output(0)).run().get(0);
      double[] values = new double[result.numElements()];
      result.writeTo(DoubleBuffer.wrap(values));
      return values;
    }
  }
}
