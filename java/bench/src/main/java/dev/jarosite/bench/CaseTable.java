package dev.jarosite.bench;

import dev.jarosite.bench.Case.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/** The ways to write a row of a table of cases. The first case of a family also runs tenfold. */
abstract class CaseTable {
  final List<Case> cases = new ArrayList<>();
  private String family;
  private Work work;

  /** Sets the family and the kind of work of the rows that follow. */
  final void family(String name, Work kind) {
    family = name;
    work = kind;
  }

  final void add(String name, String operands, Case.SetUp setUp, String torch) {
    cases.add(new Case(family, name, work, operands, setUp, torch));
  }

  /** Adds a call of ND4J's own methods. */
  final void call(String name, String operands, Function<INDArray[], Object> call, String torch) {
    add(name, operands, Case.calling(call), torch);
  }

  /** Adds a custom op. What follows a hyphen in the name only tells its cases apart. */
  final void op(String name, String operands, String torch) {
    String op = name.replaceFirst("-.*", "");
    add(name, operands, (arrays, arguments) -> custom(op, arrays, arguments), torch);
  }

  final void op(String name, String operands) {
    op(name, operands, "");
  }

  private static Supplier<Object> custom(String name, INDArray[] inputs, List<String> arguments) {
    long[] integers = Operand.integers(valuesOf("i=", arguments));
    double[] floats = Operand.reals(valuesOf("t=", arguments));
    long[] switches = Operand.integers(valuesOf("b=", arguments));
    return () -> {
      DynamicCustomOp op = new DynamicCustomOp(name, inputs, null);
      op.addIArgument(integers);
      op.addTArgument(floats);
      for (long value : switches) {
        op.addBArgument(value != 0);
      }
      return Nd4j.exec(op)[0];
    };
  }

  private static String valuesOf(String prefix, List<String> arguments) {
    return arguments.stream()
        .filter(word -> word.startsWith(prefix))
        .findFirst()
        .orElse(prefix)
        .substring(prefix.length());
  }
}
