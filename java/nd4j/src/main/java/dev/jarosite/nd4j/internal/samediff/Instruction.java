package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.repairs.OpArguments;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.BaseCompatOp;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.Enter;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.Exit;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.LoopCond;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.Merge;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.NextIteration;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.Switch;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.BaseTensorOp;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArray;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayConcat;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayGather;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayRead;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayScatter;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArraySize;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayWrite;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;

/** What the engine does for one op of a SameDiff graph. */
final class Instruction {
  /** The kinds of step, with their codes in a program. */
  enum Kind {
    OP(0),
    PAIR(1),
    FILL(2),
    PASS(3),
    SWITCH(4),
    MERGE(5),
    ENTER(6),
    EXIT(7),
    NEXT_ITERATION(8),
    NEW_LIST(9),
    WRITE(10),
    UNSTACK(11),
    READ(12),
    SIZE(13),
    STACK(14),
    CONCAT(15);

    final int code;

    Kind(int code) {
      this.code = code;
    }
  }

  /** The interpreter gives these a meaning of its own, or their effect is not their result. */
  private static final Set<String> INTERPRETED =
      Set.of(
          "assign", "Assert", "create_view", "invoke", "noop", "print_variable", "print_affinity");

  private static final long[] NO_INTEGERS = {};
  private static final double[] NO_FLOATS = {};
  private static final boolean[] NO_BOOLEANS = {};
  private static final DataType[] NO_TYPES = {};

  final Kind kind;

  /** Null for a step that steers, or works on a list. */
  final Op op;

  long[] integers = NO_INTEGERS;
  double[] floats = NO_FLOATS;
  boolean[] booleans = NO_BOOLEANS;
  DataType[] types = NO_TYPES;

  /** A last input that is no variable, or null. */
  INDArray scalar;

  /** The interpreter gives the outputs of custom ops the types of their variables. */
  boolean hasDeclaredTypes;

  /** For other ops, the type of the output, or null for the one that the engine gives it. */
  DataType resultType;

  Instruction(Kind kind, Op op) {
    this.kind = kind;
    this.op = op;
  }

  /** Returns null for an op that only the interpreter can run. */
  static Instruction of(DifferentialFunction function, SDVariable[] inputs) {
    if (function instanceof BaseTensorOp) {
      return ofKind(listKind(function, inputs));
    }
    if (function instanceof BaseCompatOp || function instanceof Identity) {
      return ofKind(steeringKind(function, inputs));
    }
    Instruction instruction =
        function instanceof DynamicCustomOp
            ? custom((DynamicCustomOp) function)
            : LegacyInstructions.of(function, inputs);
    return instruction != null && instruction.op.exists() && !instruction.op.changesInputs()
        ? instruction
        : null;
  }

  /** As {@link #of}, and also for ops that the interpreter pairs up by rules of its own. */
  static Instruction forGradient(DifferentialFunction function, SDVariable[] inputs) {
    Instruction plain = of(function, inputs);
    return plain != null ? plain : LegacyInstructions.ofPair(function, inputs);
  }

  private static Instruction ofKind(Kind kind) {
    return kind == null ? null : new Instruction(kind, null);
  }

  private static Instruction custom(DynamicCustomOp custom) {
    OpArguments arguments = new OpArguments(custom);
    Op op = OpTable.named(arguments.name);
    if (INTERPRETED.contains(op.canonicalName())) {
      return null;
    }
    Instruction instruction = new Instruction(Kind.OP, op);
    instruction.integers = arguments.integers;
    instruction.floats = arguments.floats;
    instruction.booleans = arguments.booleans;
    instruction.types = arguments.types;
    instruction.hasDeclaredTypes = true;
    return instruction;
  }

  private static Kind steeringKind(DifferentialFunction function, SDVariable[] inputs) {
    if (function instanceof Switch) {
      return inputs.length == 2 && inputs[1].dataType() == DataType.BOOL ? Kind.SWITCH : null;
    } else if (function instanceof Merge) {
      return inputs.length == 2 ? Kind.MERGE : null;
    } else if (inputs.length != 1) {
      return null;
    } else if (function instanceof Enter) {
      return Kind.ENTER;
    } else if (function instanceof Exit) {
      return Kind.EXIT;
    } else if (function instanceof NextIteration) {
      return Kind.NEXT_ITERATION;
    }
    return function instanceof Identity || function instanceof LoopCond ? Kind.PASS : null;
  }

  private static Kind listKind(DifferentialFunction function, SDVariable[] inputs) {
    if (function instanceof TensorArray) {
      return inputs.length < 2 ? Kind.NEW_LIST : null;
    } else if (function instanceof TensorArrayWrite) {
      return Kind.WRITE;
    } else if (function instanceof TensorArrayScatter) {
      return isEveryIndex(inputs) ? Kind.UNSTACK : null;
    } else if (function instanceof TensorArrayRead) {
      return Kind.READ;
    } else if (function instanceof TensorArraySize) {
      return Kind.SIZE;
    } else if (function instanceof TensorArrayGather) {
      return isEveryIndex(inputs) ? Kind.STACK : null;
    }
    return function instanceof TensorArrayConcat ? Kind.CONCAT : null;
  }

  /** Returns whether the second input is the constant [-1], as for {@code stack}. */
  private static boolean isEveryIndex(SDVariable[] inputs) {
    INDArray indices = inputs.length > 1 && inputs[1].isConstant() ? inputs[1].getArr() : null;
    return indices != null
        && indices.rank() == 1
        && indices.length() == 1
        && indices.isZ()
        && indices.getLong(0) == -1;
  }
}
