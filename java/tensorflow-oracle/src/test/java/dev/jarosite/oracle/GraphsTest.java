package dev.jarosite.oracle;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.internal.NativeOps;
import dev.jarosite.oracle.Built.Inputs;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Runs the files of cases on both engines. */
class GraphsTest {
  private static final Engine JAROSITE = new dev.jarosite.oracle.jarosite.GraphEngine();
  private static final Engine TENSORFLOW = new dev.jarosite.oracle.tensorflow.GraphEngine();
  private static final String[] OPS = {"math", "arrays", "networks", "images", "state"};

  /**
   * The ops that {@code tests/saved_models} checks against TensorFlow 2.19: 1.15 lacks them, or
   * they need what a case cannot say, such as a file or a list of strings.
   */
  private static final String IN_SAVED_MODELS =
      "AsString|Bucketize|DenseBincount|InitializeTableFromTextFileV2|Ragged.*|StaticRegexReplace"
          + "|Matrix.*Diag.*V[23]|String.*|TensorListConcatV2|TensorListGather|ToBool";

  /** The cases for which TensorFlow infers shapes that Jarosite does not. */
  private static final String VAGUER_SHAPES =
      ".*(LinSpace|LookupTable|NonMaxSuppressionV[45]|ResourceGather|TensorList).*";

  @TestFactory
  Stream<DynamicTest> opsAgreeAndLoadBothWays() {
    return Cases.test(line -> compare(line, true), OPS);
  }

  @TestFactory
  Stream<DynamicTest> gradientsAgree() {
    return Cases.test(line -> compare(line, false), "gradients");
  }

  @TestFactory
  Stream<DynamicTest> gradientsThatTensorFlowLacksMatchDifferences() {
    return Cases.test(GraphsTest::compareWithDifferences, "differences");
  }

  @TestFactory
  Stream<DynamicTest> bothRefuseToBuild() {
    return Cases.test(
        line -> assertEquals(refusal(TENSORFLOW, line), refusal(JAROSITE, line)), "refusals");
  }

  @TestFactory
  Stream<DynamicTest> bothFailToRun() {
    return Cases.test(
        line -> assertEquals(failure(TENSORFLOW, line), failure(JAROSITE, line)), "failures");
  }

  @Test
  void everyOpHasACase() {
    Set<String> missing = new TreeSet<>(Arrays.asList(NativeOps.graphOps()));
    assertTrue(missing.size() >= 150, "only " + missing.size() + " ops");
    Cases.in(OPS)
        .forEach(
            line -> {
              try (dev.jarosite.Graph graph = new dev.jarosite.Graph()) {
                graph.importGraphDef(JAROSITE.build(Term.parse(line), Inputs.FED).graphDef);
                graph.operations().forEachRemaining(op -> missing.remove(op.type()));
              }
            });
    missing.removeIf(op -> op.matches(IN_SAVED_MODELS));
    assertEquals(Set.of(), missing);
  }

  private static void compare(String line, boolean exchange) {
    List<Term> statements = Term.parse(line);
    Built theirs = succeed("TensorFlow", () -> built(TENSORFLOW, statements, Inputs.FED));
    assertFalse(theirs.results.isEmpty(), "the case fetches nothing");
    for (Inputs inputs : Inputs.values()) {
      Built ours = succeed(inputs.name(), () -> built(JAROSITE, statements, inputs));
      assertAgree(theirs, inputs.name(), () -> ours.results);
      for (int i = 0; i < ours.shapes.size(); i++) {
        assertAdmits(ours.shapes.get(i), ours.results.get(i).shape, inputs);
      }
      if (inputs == Inputs.FED && !line.matches(VAGUER_SHAPES)) {
        assertKnowsAsMuch(theirs.shapes, ours.shapes);
      }
      if (exchange && inputs == Inputs.CONSTANT) {
        assertAgree(theirs, "our GraphDef on TensorFlow", () -> TENSORFLOW.importAndRun(ours));
      }
    }
    if (exchange) {
      assertAgree(theirs, "TensorFlow's GraphDef on us", () -> JAROSITE.importAndRun(theirs));
    }
  }

  /** The case names its first drawn value x, and a function of it y. */
  private static void compareWithDifferences(String line) {
    List<Term> statements = Term.parse(line + "; s = L2Loss(Sin(y)); s");
    Built forward = built(TENSORFLOW, statements, Inputs.FED);
    Built ours = built(JAROSITE, Term.parse(line + "; grad(L2Loss(Sin(y)), x)"), Inputs.FED);
    double[] x = forward.feeds.values().iterator().next().numbers;
    double step = 1.0 / 256;
    for (int i = 0; i < x.length; i++) {
      x[i] += step;
      double above = TENSORFLOW.importAndRun(forward).get(0).numbers[0];
      x[i] -= 2 * step;
      double below = TENSORFLOW.importAndRun(forward).get(0).numbers[0];
      x[i] += step;
      assertEquals((above - below) / (2 * step), ours.results.get(0).numbers[i], 5e-3, "at " + i);
    }
  }

  private static Built built(Engine engine, List<Term> statements, Inputs inputs) {
    Built built = engine.build(statements, inputs);
    if (built.failure != null) {
      throw built.failure;
    }
    return built;
  }

  private static String refusal(Engine engine, String line) {
    RuntimeException refusal =
        assertRefused(
            RuntimeException.class,
            () -> engine.build(Term.parse(line), Inputs.FED),
            engine.toString());
    return refusal.getClass().getSimpleName();
  }

  private static String failure(Engine engine, String line) {
    Built built =
        succeed(engine.toString(), () -> engine.build(Term.parse(line), Inputs.FED_WITHOUT_RANK));
    assertNotNull(built.failure, engine.toString());
    return built.failure.getClass().getSimpleName();
  }

  private static void assertAgree(Built expected, String where, Supplier<List<Value>> run) {
    List<Value> results = succeed(where, run);
    assertEquals(expected.results.size(), results.size(), where);
    for (int i = 0; i < results.size(); i++) {
      results.get(i).assertMatches(expected.results.get(i), where + ", fetch " + i);
    }
  }

  private static void assertAdmits(String inferred, long[] actual, Inputs inputs) {
    String pattern = inferred.replace("[", "\\[").replace("?", "\\d+").replace("<unknown>", ".*");
    String shape = Arrays.toString(actual);
    assertTrue(shape.matches(pattern), inputs + ": inferred " + inferred + ", got " + shape);
  }

  private static void assertKnowsAsMuch(List<String> theirs, List<String> ours) {
    for (int i = 0; i < theirs.size(); i++) {
      if (theirs.get(i).matches("[^?<]*")) {
        assertEquals(theirs.get(i), ours.get(i), "the inferred shape");
      }
    }
  }

  private static <T> T succeed(String where, Supplier<T> action) {
    try {
      return action.get();
    } catch (RuntimeException e) {
      throw new AssertionError(where + ": " + e, e);
    }
  }
}
