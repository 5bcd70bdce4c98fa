package dev.jarosite.differential;

import static dev.jarosite.differential.LegacyCases.OTHER_TIES;
import static dev.jarosite.differential.LegacyCases.TIES;
import static dev.jarosite.differential.LegacyOps.run;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.indexing.conditions.Conditions;
import org.nd4j.linalg.ops.transforms.Transforms;

/** The legacy op classes that stock gets wrong, so that it cannot be their oracle. */
final class LegacyCorrections {
  private final List<Case> cases = new ArrayList<>();

  private LegacyCorrections() {}

  static List<Case> all() {
    LegacyCorrections table = new LegacyCorrections();
    table.misnumbered();
    table.miscomputed();
    return table.cases;
  }

  /** Stock runs another function than these classes name, so their definitions stand in. */
  private void misnumbered() {
    String pairwise = "impl.transforms.pairwise.";
    addDefined(pairwise + "RelativeError", "f32", LegacyCorrections::relativeError);
    addDefined(
        pairwise + "BinaryRelativeError",
        "f32",
        (x, y) -> relativeError(x, y).gt(0.5).castTo(x.dataType()),
        0.5);
    addDefined(
        pairwise + "BinaryMinimalRelativeError",
        "f32",
        (x, y) ->
            Transforms.and(relativeError(x, y).gt(0.25), Transforms.abs(x.sub(y)).gte(1.5))
                .castTo(x.dataType()),
        0.25,
        1.5);
    addDefined(
        "impl.transforms.bool.MatchConditionTransform",
        "bool",
        INDArray::gt,
        Conditions.greaterThan(0));
    addDefined("impl.transforms.comparison.Eps", "bool", (x, y) -> x.eq(x));
    cases.add(
        Case.equivalent(
            "eps",
            in -> in.of("f32" + TIES).eps(in.of("f32" + OTHER_TIES)),
            in -> in.of("f32" + TIES).eq(in.of("f32" + OTHER_TIES))));
  }

  /** Stock has these formulas wrong, so the answers come from their definitions. */
  private void miscomputed() {
    String strict = "impl.transforms.strict.";
    String points = "f32[3]=-1,0.5,2";
    addKnown(
        in -> run(strict + "PreciseGELU", in.of(points)), "f32[3]=-0.158808,0.345714,1.954598");
    addKnown(
        in -> run(strict + "PreciseGELUDerivative", in.of(points)),
        "f32[3]=-0.082964,0.867370,1.086099");
    String set = "impl.transforms.comparison.CompareAndSet";
    addKnown(
        in -> run(set, in.of("f32[3]=1,nan,inf"), 9.0, Conditions.isFinite()), "f32[3]=9,nan,inf");
    addKnown(
        in -> run(set, in.of("f32[2]=5,0"), in.of("f32[2]=-1,3"), Conditions.absLessThanOrEqual(1)),
        "f32[2]=-1,0");
  }

  private void addKnown(Case.Body call, String answer) {
    cases.add(Case.known("by definition " + answer, call, in -> in.of(answer)));
  }

  private static INDArray relativeError(INDArray x, INDArray y) {
    return Transforms.abs(x.sub(y))
        .div(Transforms.max(Transforms.abs(x).add(Transforms.abs(y)), 1e-9));
  }

  private void addDefined(
      String op, String result, BinaryOperator<INDArray> definition, Object... parameters) {
    Case.Body call =
        in -> {
          Stream<Object> arrays =
              Stream.of(in.of("f32" + TIES), in.of("f32" + OTHER_TIES), in.of(result + "[3,4]"));
          return run(op, Stream.concat(arrays, Stream.of(parameters)).toArray());
        };
    cases.add(
        Case.equivalent(
            op, call, in -> definition.apply(in.of("f32" + TIES), in.of("f32" + OTHER_TIES))));
  }
}
