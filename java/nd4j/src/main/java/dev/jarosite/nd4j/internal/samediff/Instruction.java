package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import java.util.List;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.BaseCompatOp;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.BaseTensorOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;

/** The engine's op and arguments for one op of a SameDiff graph. */
final class Instruction {
  /** The interpreter gives these a meaning of its own, or their effect is not their result. */
  private static final Set<String> INTERPRETED =
      Set.of("assign", "Assert", "create_view", "noop", "print_variable", "print_affinity");

  private static final long[] NO_INTEGERS = {};
  private static final boolean[] NO_BOOLEANS = {};
  private static final DataType[] NO_TYPES = {};

  dev.jarosite.internal.Op op;
  long[] integers = NO_INTEGERS;
  double[] floats;
  boolean[] booleans = NO_BOOLEANS;
  DataType[] types = NO_TYPES;

  /** A last input that is no variable, or null. */
  INDArray scalar;

  /** The interpreter gives the outputs of custom ops the types of their variables. */
  boolean hasDeclaredTypes;

  private Instruction() {}

  /** Returns null for an op that only the interpreter can run. */
  static Instruction of(DifferentialFunction function, List<SDVariable> inputs) {
    Instruction instruction = new Instruction();
    boolean isRead =
        function instanceof DynamicCustomOp
            ? instruction.readCustom((DynamicCustomOp) function)
            : instruction.readLegacy(function, inputs);
    return isRead && instruction.op.exists() && !instruction.op.changesInputs()
        ? instruction
        : null;
  }

  private boolean readCustom(DynamicCustomOp custom) {
    if (custom instanceof BaseCompatOp || custom instanceof BaseTensorOp) {
      return false;
    }
    op = OpTable.named(custom.opName());
    integers = custom.iArgs();
    floats = custom.tArgs();
    booleans = custom.bArgs();
    types = custom.numDArguments() == 0 ? NO_TYPES : custom.dArgs();
    hasDeclaredTypes = true;
    return !INTERPRETED.contains(op.canonicalName());
  }

  private boolean readLegacy(DifferentialFunction function, List<SDVariable> inputs) {
    // For other types, ND4J's classes have rules of their own for the type of the result.
    DataType type = inputs.isEmpty() ? null : inputs.get(0).dataType();
    if (type == null || !type.isFPType()) {
      return false;
    }
    Op.Type family;
    if (function instanceof BaseReduceOp) {
      family = readReduction((BaseReduceOp) function, inputs);
    } else if (function instanceof ScalarOp && inputs.size() == 1) {
      scalar = ((ScalarOp) function).scalar();
      family = scalar == null ? null : ((ScalarOp) function).getOpType();
    } else if (function instanceof TransformOp && inputs.size() == 1) {
      family = ((TransformOp) function).getOpType();
    } else {
      family = null;
    }
    if (family == null) {
      return false;
    }
    Op legacy = (Op) function;
    op = LegacyFamily.of(family).op(legacy.opNum());
    floats = LegacyFamily.extras(legacy);
    return true;
  }

  /** Returns the reduction's family, or null. */
  private Op.Type readReduction(BaseReduceOp reduction, List<SDVariable> inputs) {
    // A second input holds the axes. To TensorFlow, though not to the engine, none means none.
    if (inputs.size() == 1) {
      INDArray listed = reduction.dimensions();
      integers = listed == null || listed.isEmpty() ? NO_INTEGERS : listed.data().asLong();
    } else if (!inputs.get(1).isConstant() || inputs.get(1).getArr().isEmpty()) {
      return null;
    }
    if (reduction.isEmptyReduce() || reduction.getOpType() == Op.Type.REDUCE3) {
      return null;
    }
    if (reduction instanceof Variance) {
      booleans = new boolean[] {reduction.isKeepDims(), ((Variance) reduction).isBiasCorrected()};
      return Op.Type.SUMMARYSTATS;
    }
    booleans = new boolean[] {reduction.isKeepDims()};
    return reduction.getOpType();
  }
}
