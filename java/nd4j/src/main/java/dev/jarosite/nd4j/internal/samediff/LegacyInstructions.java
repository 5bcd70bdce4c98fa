package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import dev.jarosite.nd4j.internal.samediff.Instruction.Kind;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.reduce3.BaseReduce3Op;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.CompareAndReplace;
import org.nd4j.linalg.api.ops.random.BaseRandomOp;
import org.nd4j.linalg.api.ops.random.impl.BernoulliDistribution;
import org.nd4j.linalg.api.ops.random.impl.BinomialDistribution;
import org.nd4j.linalg.api.ops.random.impl.DropOut;
import org.nd4j.linalg.api.ops.random.impl.DropOutInverted;
import org.nd4j.linalg.api.ops.random.impl.GaussianDistribution;
import org.nd4j.linalg.api.ops.random.impl.LogNormalDistribution;
import org.nd4j.linalg.api.ops.random.impl.TruncatedNormalDistribution;
import org.nd4j.linalg.api.ops.random.impl.UniformDistribution;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.factory.Nd4j;

/** Reads ND4J's numbered ops. Each method returns null for what only the interpreter can run. */
final class LegacyInstructions {
  /** Those that take no input, and hold their own shape and type. */
  private static final Set<Class<?>> DISTRIBUTIONS =
      Set.of(
          BernoulliDistribution.class,
          BinomialDistribution.class,
          GaussianDistribution.class,
          LogNormalDistribution.class,
          TruncatedNormalDistribution.class,
          UniformDistribution.class);

  private LegacyInstructions() {}

  static Instruction of(DifferentialFunction function, SDVariable[] inputs) {
    if (function instanceof BaseRandomOp) {
      return random(function, inputs);
    }
    DataType type = inputs.length == 0 ? DataType.UNKNOWN : inputs[0].dataType();
    if (!type.isFPType() && !type.isIntType() && type != DataType.BOOL) {
      return null;
    } else if (function instanceof BaseReduceOp) {
      return reduction((BaseReduceOp) function, inputs, type);
    } else if (function instanceof ScalarOp && inputs.length == 1) {
      return scalar((ScalarOp) function, type);
    } else if (function instanceof TransformOp && inputs.length == 1) {
      return typed((Op) function, ((TransformOp) function).getOpType(), type);
    } else if (function instanceof TransformOp && inputs.length == 2) {
      boolean isLogic = ((TransformOp) function).getOpType() == Op.Type.PAIRWISE_BOOL;
      return isLogic ? call(Kind.PAIR, (Op) function, Op.Type.PAIRWISE_BOOL, DataType.BOOL) : null;
    }
    return null;
  }

  /** Reads a distance or a replacement, for floats and an array that broadcasts with them. */
  static Instruction ofPair(DifferentialFunction function, SDVariable[] inputs) {
    if (inputs.length != 2 || !inputs[0].dataType().isFPType()) {
      return null;
    } else if (function instanceof CompareAndReplace) {
      Instruction instruction = new Instruction(Kind.OP, OpTable.named("replace_where_matching"));
      instruction.floats = LegacyFamily.extras((Op) function);
      return instruction;
    } else if (!(function instanceof BaseReduce3Op)
        || ((BaseReduce3Op) function).isComplexAccumulation()) {
      return null;
    }
    BaseReduce3Op op = (BaseReduce3Op) function;
    Instruction instruction = call(Kind.OP, op, Op.Type.REDUCE3, null);
    if (op.dimensions() != null && !op.dimensions().isEmpty()) {
      instruction.integers = op.dimensions().data().asLong();
    }
    instruction.floats = new double[0];
    instruction.booleans = new boolean[] {op.isKeepDims()};
    return instruction;
  }

  private static Instruction call(Kind kind, Op op, Op.Type family, DataType resultType) {
    Instruction instruction = new Instruction(kind, LegacyFamily.of(family).op(op.opNum()));
    instruction.floats = LegacyFamily.extras(op);
    instruction.resultType = resultType;
    return instruction;
  }

  /** On floats the engine's types are ND4J's. On the others each family has a rule, or fails. */
  private static Instruction typed(Op op, Op.Type family, DataType input) {
    if (input.isFPType()) {
      return call(Kind.OP, op, family, null);
    }
    switch (family) {
      case SCALAR:
      case TRANSFORM_SAME:
      case REDUCE_SAME:
        return call(Kind.OP, op, family, input);
      case TRANSFORM_FLOAT:
      case REDUCE_FLOAT:
        return call(Kind.OP, op, family, Nd4j.defaultFloatingPointType());
      case SCALAR_BOOL:
      case TRANSFORM_BOOL:
      case REDUCE_BOOL:
        return call(Kind.OP, op, family, DataType.BOOL);
      case REDUCE_LONG:
        return call(Kind.OP, op, family, DataType.INT64);
      default:
        return null;
    }
  }

  private static Instruction scalar(ScalarOp op, DataType input) {
    INDArray scalar = op.scalar();
    if (scalar == null
        || (op.getOpType() == Op.Type.SCALAR && !input.isFPType() && scalar.dataType() != input)) {
      return null;
    }
    Instruction instruction = typed(op, op.getOpType(), input);
    if (instruction != null) {
      instruction.scalar = scalar;
    }
    return instruction;
  }

  private static Instruction reduction(BaseReduceOp op, SDVariable[] inputs, DataType input) {
    if (op.isEmptyReduce() || op.getOpType() == Op.Type.REDUCE3) {
      return null;
    }
    // A second input holds the axes. To TensorFlow, though not to the engine, none means none.
    if (inputs.length > 1 && (!inputs[1].isConstant() || inputs[1].getArr().isEmpty())) {
      return null;
    }
    boolean isVariance = op instanceof Variance;
    Instruction instruction = typed(op, isVariance ? Op.Type.SUMMARYSTATS : op.getOpType(), input);
    if (instruction == null) {
      return null;
    }
    INDArray listed = inputs.length == 1 ? op.dimensions() : null;
    if (listed != null && !listed.isEmpty()) {
      instruction.integers = listed.data().asLong();
    }
    instruction.booleans =
        isVariance
            ? new boolean[] {op.isKeepDims(), ((Variance) op).isBiasCorrected()}
            : new boolean[] {op.isKeepDims()};
    return instruction;
  }

  private static Instruction random(DifferentialFunction function, SDVariable[] inputs) {
    boolean drops = function instanceof DropOut || function instanceof DropOutInverted;
    if (drops && inputs.length == 1 && inputs[0].dataType().isFPType()) {
      return call(Kind.FILL, (Op) function, Op.Type.RANDOM, null);
    }
    if (inputs.length > 0 || !DISTRIBUTIONS.contains(function.getClass())) {
      return null;
    }
    LongShapeDescriptor output = function.calculateOutputShape().get(0);
    if (!output.dataType().isFPType()) {
      return null;
    }
    Instruction instruction = call(Kind.FILL, (Op) function, Op.Type.RANDOM, output.dataType());
    instruction.integers = output.getShape();
    return instruction;
  }
}
