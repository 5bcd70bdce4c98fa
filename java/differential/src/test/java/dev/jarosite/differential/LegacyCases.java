package dev.jarosite.differential;

import static dev.jarosite.differential.Inputs.FLOATS;
import static dev.jarosite.differential.Inputs.NUMBERS;
import static dev.jarosite.differential.LegacyOps.run;

import dev.jarosite.internal.OpTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.impl.broadcast.bool.BroadcastEqualTo;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.bool.And;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Stabilize;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.Conditions;

/** Every legacy op class but the random ones, in each type that it takes. */
final class LegacyCases {
  /** Few distinct values, zero among them, so that comparisons come out both ways. */
  static final String TIES = "[3,4]=0,1,2,1,1,1,0,2,2,0,1,1";

  static final String OTHER_TIES = "[3,4]=0,2,2,0,1,0,1,2,1,0,2,1";
  private static final String SPECIALS = "[2,3]=1,nan,inf,-inf,0,-2";
  private static final int[][] AXES = {{}, {0}, {1}, {-1}, {0, 2}};
  private static final List<String> WIDE = List.of("f32", "f64");
  private static final List<String> SIGNED = List.of("f32", "f64", "f16", "i8", "i32", "i64");

  private final List<Case> cases = new ArrayList<>();

  private LegacyCases() {}

  /** Makes a call with the op class of a name, on inputs of a type. */
  private interface Form {
    Object call(String op, String type, Inputs in) throws Exception;
  }

  static List<Case> all() {
    LegacyCases table = new LegacyCases();
    table.transforms();
    table.conversions();
    table.scalars();
    table.pairs();
    table.broadcasts();
    table.reductions();
    table.conditions();
    table.classlessComparisons();
    table.cases.addAll(LegacyCorrections.all());
    return table.cases;
  }

  private void transforms() {
    String strict = "impl.transforms.strict";
    // The length leaves a tail after the widest vectors.
    add(
        strict,
        "Tanh SoftPlus HardSigmoid ATan Exp Sinh RationalTanh Erf Mish Sin RectifiedTanh SoftSign"
            + " Swish Erfc SELU Cosh GELU LogSigmoid Expm1 Rint Sigmoid HardTanh Cos ASinh",
        FLOATS,
        unary("[5,7]"));
    add(
        strict,
        "GELUDerivative MishDerivative TanhDerivative SigmoidDerivative SwishDerivative",
        WIDE,
        unary("[5,7]"));
    add(strict, "ACos ASin ATanh Tan TanDerivative Log1p", FLOATS, unary("[5,7]~-0.9..0.9"));
    add(strict, "Log ACosh", FLOATS, unary("[5,7]~1.1..9"));
    add(strict, "Exp Log Tanh Sigmoid", WIDE, "of special values", unary(SPECIALS));
    add(strict, "Exp Tanh Sigmoid", WIDE, "far from zero", unary("[40]~-60..60"));
    add(strict, "Exp Tanh", WIDE, "of a scalar", unary("[]"));
    add(strict, "Exp Tanh", WIDE, "of nothing", unary("[0,3]"));
    add(strict, "Exp Tanh", WIDE, "on threads", unary("[300,301]"));
    add(strict, "SetRange", WIDE, (op, type, in) -> run(op, in.of(type + "[3,4]"), -0.5, 0.5));
    // The class never hands over its parameter, and stock crashes without one.
    add(
        strict,
        "Stabilize",
        WIDE,
        (op, type, in) -> {
          Stabilize call = new Stabilize(in.of(type + "[3,4]~-4..4"), 2);
          call.setExtraArgs(new Object[] {2.0});
          return run(call);
        });
    add(
        "impl.transforms.gradient",
        "SELUDerivative HardTanhDerivative HardSigmoidDerivative CubeDerivative SoftSignDerivative"
            + " RationalTanhDerivative RectifiedTanhDerivative",
        WIDE,
        unary("[5,7]~-3..3"));
    add("impl.transforms.floating", "Sqrt RSqrt", FLOATS, unary("[5,7]~0.1..9"));
    add("impl.transforms.same", "Sign Square Abs", NUMBERS, unary("[5,7]"));
    add(
        "impl.transforms.same",
        "Negative Cube OneMinus TimesOneMinus",
        SIGNED,
        unary("[5,7]~-4..4"));
    add("impl.transforms.same", "Ceil Floor Round Reciprocal", FLOATS, unary("[5,7]"));
    add(
        "impl.transforms.bool",
        "IsNaN IsInf IsFinite",
        FLOATS,
        (op, type, in) -> run(op, in.of(type + SPECIALS), in.of("bool[2,3]")));
    add("impl.transforms.bool", "BooleanNot", List.of("bool"), unary("[3,4]"));
  }

  private void conversions() {
    for (String from : Inputs.ALL) {
      String source = from + (from.equals("bool") ? "[3,4]" : "[3,4]~0..9");
      for (String to : Inputs.ALL) {
        Case.Body call =
            in -> run("impl.transforms.any.Assign", in.of(source), in.of(to + "[3,4]"));
        Case.Body throughFloat =
            in -> in.of(source).castTo(DataType.FLOAT).castTo(ArraySpec.type(to));
        // From uint16 to a half type, stock copies the bits.
        boolean garbled = from.equals("u16") && to.endsWith("f16");
        cases.add(
            Case.equivalent("Assign " + from + " to " + to, call, garbled ? throughFloat : call));
      }
    }
  }

  private void scalars() {
    Form withThree = (op, type, in) -> run(op, in.of(type + "[5,7]"), 3.0);
    add(
        "impl.scalar",
        "ScalarAdd ScalarMultiplication ScalarSet ScalarDivision ScalarMax ScalarMin"
            + " ScalarReverseDivision",
        NUMBERS,
        withThree);
    add("impl.scalar", "ScalarSubtraction ScalarReverseSubtraction", SIGNED, withThree);
    add(
        "impl.scalar",
        "ScalarFMod ScalarRemainder",
        WIDE,
        (op, type, in) -> run(op, in.of(type + "[5,7]~-9..9"), 2.5));
    add(
        "impl.scalar",
        "Pow PowDerivative LogX",
        WIDE,
        (op, type, in) -> run(op, in.of(type + "[5,7]~0.1..3"), 2.5));
    for (double parameter : new double[] {0, 0.25}) {
      Form kinked = (op, type, in) -> run(op, in.of(type + "[5,7]~-8..8"), parameter);
      add("impl.scalar", "Step RectifiedLinear Relu6 LeakyReLU", FLOATS, "at " + parameter, kinked);
      add("impl.transforms.gradient", "LeakyReLUDerivative", FLOATS, "at " + parameter, kinked);
    }
    add(
        "impl.scalar",
        "ReplaceNans",
        FLOATS,
        (op, type, in) -> run(op, in.of(type + SPECIALS), 7.0));
    add("impl.scalar.comparison", "ScalarSetValue", WIDE, withThree);
    add(
        "impl.scalar.comparison",
        "ScalarEquals ScalarNotEquals ScalarGreaterThan ScalarGreaterThanOrEqual ScalarLessThan"
            + " ScalarLessThanOrEqual",
        NUMBERS,
        (op, type, in) -> run(op, in.of(type + TIES), in.of("bool[3,4]"), 1));
    add(
        "impl.scalar.comparison",
        "ScalarEps ScalarOr ScalarXor ScalarNot",
        WIDE,
        (op, type, in) -> run(op, in.of(type + TIES), in.of("bool[3,4]"), 1));
    add(
        "impl.scalar.comparison",
        "ScalarAnd",
        List.of("bool"),
        (op, type, in) -> run(op, in.of(type + "[3,4]"), 1));
  }

  private void pairs() {
    String arithmetic = "impl.transforms.pairwise.arithmetic";
    add(arithmetic, "CopyOp", NUMBERS, binary("[5,7]", "[5,7]"));
    add(arithmetic, "RemainderOp FModOp", WIDE, binary("[5,7]~-9..9", "[5,7]~1..3"));
    add(arithmetic, "PowPairwise", FLOATS, binary("[5,7]~0.5..2", "[5,7]"));
    add(
        arithmetic,
        "Axpy",
        FLOATS,
        (op, type, in) ->
            run(op, in.of(type + "[5,7]"), in.of(type + "[5,7]"), in.of(type + "[5,7]"), 0.5));
    add("impl.transforms.pairwise", "Set", WIDE, binary("[5,7]", "[5,7]"));
    add("impl.transforms.same", "Max Min AMax AMin", NUMBERS, binary("[5,7]", "[5,7]"));
    add(
        "impl.transforms.pairwise.bool",
        "And Or Xor",
        List.of("bool", "f32", "i32"),
        (op, type, in) ->
            run(op, in.of(type + TIES), in.of(type + OTHER_TIES), in.of("bool[3,4]")));
  }

  private void broadcasts() {
    Map<String, int[]> operands =
        new TreeMap<>(
            Map.of("[2]", new int[] {0}, "[3]", new int[] {1}, "[2,4]", new int[] {0, 2}));
    operands.forEach(
        (shape, axes) -> {
          String label = "along " + Arrays.toString(axes);
          add(
              "impl.broadcast",
              "BroadcastAddOp BroadcastSubOp BroadcastMulOp BroadcastDivOp BroadcastRDivOp"
                  + " BroadcastRSubOp BroadcastCopyOp BroadcastMin BroadcastMax BroadcastAMin"
                  + " BroadcastAMax",
              SIGNED,
              label,
              (op, type, in) ->
                  run(
                      op,
                      in.of(type + "[2,3,4]"),
                      in.of(type + shape),
                      in.of(type + "[2,3,4]"),
                      axes));
          add(
              "impl.broadcast.bool",
              "BroadcastEqualTo BroadcastNotEqual BroadcastLessThan BroadcastLessThanOrEqual"
                  + " BroadcastGreaterThan BroadcastGreaterThanOrEqual",
              SIGNED,
              label,
              (op, type, in) ->
                  run(
                      op,
                      in.of(type + "[2,3,4]~0..3"),
                      in.of(type + shape + "~0..3"),
                      in.of("bool[2,3,4]"),
                      axes));
        });
  }

  private void reductions() {
    for (int[] axes : AXES) {
      String label = "along " + Arrays.toString(axes);
      add(
          "impl.reduce.same",
          "Sum ASum Max Min AMax AMin",
          SIGNED,
          label,
          reduce("[2,3,4]~-4..4", axes));
      add(
          "impl.reduce.same",
          "Prod",
          List.of("f32", "f64", "i64"),
          label,
          reduce("[2,3,4]~1..3", axes));
      add(
          "impl.reduce.floating",
          "Mean AMean Norm1 Norm2 NormMax SquaredNorm",
          List.of("f32", "f64", "f16", "i32"),
          label,
          reduce("[2,3,4]", axes));
      add(
          "impl.reduce.floating",
          "Entropy LogEntropy ShannonEntropy",
          WIDE,
          label,
          reduce("[2,3,4]~0.05..0.9", axes));
      add(
          "impl.reduce.longer",
          "CountZero CountNonZero",
          List.of("f32", "i32", "bool"),
          label,
          reduce("[2,3,4]~0..2", axes));
      add(
          "impl.reduce.bool",
          "Any All",
          List.of("bool", "i32"),
          label,
          reduce("[2,3,4]~0..2", axes));
      add(
          "impl.reduce.bool",
          "IsNaN IsInf",
          WIDE,
          label,
          reduce("[2,2,2]=1,nan,2,3,inf,4,5,6", axes));
      add(
          "impl.reduce.same",
          "Sum Max",
          WIDE,
          label + ", kept",
          (op, type, in) -> run(op, in.of(type + "[2,3,4]"), true, axes));
      for (boolean corrected : new boolean[] {false, true}) {
        add(
            "impl.summarystats",
            "Variance StandardDeviation",
            WIDE,
            label + ", corrected " + corrected,
            (op, type, in) -> run(op, in.of(type + "[2,3,4]"), corrected, axes));
      }
      add(
          "impl.reduce3",
          "Dot CosineSimilarity CosineDistance EuclideanDistance ManhattanDistance HammingDistance"
              + " JaccardDistance",
          WIDE,
          label,
          (op, type, in) ->
              run(op, in.of(type + "[2,3,4]~0.1..2"), in.of(type + "[2,3,4]~0.1..2"), axes));
    }
    add(
        "impl.reduce.same",
        "Sum Max Min",
        NUMBERS,
        "of every type",
        reduce("[3,4]", new int[] {1}));
    add(
        "impl.reduce.same",
        "Sum Max",
        List.of("f64"),
        "on threads",
        reduce("[300,301]", new int[] {0}));
    for (String other : List.of(TIES, OTHER_TIES)) {
      add(
          "impl.reduce3",
          "HammingDistance",
          WIDE,
          "against " + other,
          (op, type, in) -> run(op, in.of(type + TIES), in.of(type + other), new int[0]));
      add(
          "impl.reduce3",
          "EqualsWithEps",
          WIDE,
          "against " + other,
          (op, type, in) -> run(op, in.of(type + TIES), in.of(type + other), 1e-5, new int[0]));
    }
    add(
        "impl.reduce3",
        "EuclideanDistance CosineSimilarity",
        WIDE,
        "of all pairs",
        (op, type, in) ->
            run(
                op,
                in.of(type + "[3,4]"),
                in.of(type + "[5,4]"),
                in.of(type + "[3,5]"),
                false,
                true,
                new int[] {1}));
  }

  private void conditions() {
    Map<String, Supplier<Condition>> conditions = new TreeMap<>();
    conditions.put("== 1", () -> Conditions.equals(1));
    conditions.put("!= 1", () -> Conditions.notEquals(1));
    conditions.put("< 1", () -> Conditions.lessThan(1));
    conditions.put("> 1", () -> Conditions.greaterThan(1));
    conditions.put("<= 1", () -> Conditions.lessThanOrEqual(1));
    conditions.put(">= 1", () -> Conditions.greaterThanOrEqual(1));
    conditions.put("abs < 2", () -> Conditions.absLessThan(2));
    conditions.put("abs > 1", () -> Conditions.absGreaterThan(1));
    conditions.put("abs <= 1", () -> Conditions.absLessThanOrEqual(1));
    conditions.put("abs >= 2", () -> Conditions.absGreaterThanOrEqual(2));
    conditions.put("NaN", Conditions::isNan);
    conditions.put("infinite", Conditions::isInfinite);
    conditions.put("finite", Conditions::isFinite);
    String values = "[3,4]=0,1,-2,1,nan,-1,0,2,inf,0,1,3";
    String comparison = "impl.transforms.comparison";
    conditions.forEach(
        (label, condition) -> {
          add(
              "impl.reduce.longer",
              "MatchCondition",
              WIDE,
              label,
              (op, type, in) -> run(op, in.of(type + values), condition.get(), new int[] {1}));
          add(
              "impl.indexaccum",
              "FirstIndex LastIndex",
              WIDE,
              label,
              (op, type, in) -> run(op, in.of(type + values), condition.get(), new int[] {1}));
          add(
              "impl.transforms.bool",
              "MatchConditionTransform",
              WIDE,
              label,
              (op, type, in) -> run(op, in.of(type + values), in.of("bool[3,4]"), condition.get()));
          // Stock sets the wrong value for this one.
          if (label.equals("finite")) {
            return;
          }
          add(
              comparison,
              "CompareAndSet",
              WIDE,
              label,
              (op, type, in) -> run(op, in.of(type + values), 9.0, condition.get()));
          add(
              comparison,
              // For these two, stock's CompareAndSet tests the wrong operand.
              label.matches("abs .=.*") ? "CompareAndReplace" : "CompareAndSet CompareAndReplace",
              WIDE,
              label + ", pairwise",
              (op, type, in) ->
                  run(op, in.of(type + values), in.of(type + OTHER_TIES), condition.get()));
        });
  }

  /** Numbers that stock has kernels for, though no class of ND4J's reports them. */
  private void classlessComparisons() {
    for (int number : new int[] {0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11}) {
      addIfInEngine(
          "PAIRWISE_BOOL/" + number,
          in ->
              run(
                  new And(in.of("f32" + TIES), in.of("f32" + OTHER_TIES), in.of("bool[3,4]")) {
                    @Override
                    public int opNum() {
                      return number;
                    }
                  }));
      addIfInEngine(
          "BROADCAST_BOOL/" + number,
          in ->
              run(
                  new BroadcastEqualTo(
                      in.of("f32" + TIES), in.of("f32[4]=0,1,2,1"), in.of("bool[3,4]"), 1) {
                    @Override
                    public int opNum() {
                      return number;
                    }
                  }));
    }
  }

  private void addIfInEngine(String row, Case.Body call) {
    cases.add(Case.same(row, call).onlyIf(() -> OpTable.named(row).exists()));
  }

  private static Form unary(String x) {
    return (op, type, in) -> run(op, in.of(type + x));
  }

  private static Form binary(String x, String y) {
    return (op, type, in) -> run(op, in.of(type + x), in.of(type + y), in.of(type + x));
  }

  private static Form reduce(String x, int[] axes) {
    return (op, type, in) -> run(op, in.of(type + x), axes);
  }

  private void add(String folder, String classes, List<String> types, Form form) {
    add(folder, classes, types, "", form);
  }

  private void add(String folder, String classes, List<String> types, String label, Form form) {
    for (String name : classes.split(" ")) {
      for (String type : types) {
        cases.add(
            Case.same(
                String.join(" ", name, type, label).strip(),
                in -> form.call(folder + "." + name, type, in)));
      }
    }
  }
}
