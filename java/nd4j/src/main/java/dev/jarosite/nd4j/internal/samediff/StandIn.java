package dev.jarosite.nd4j.internal.samediff;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.broadcast.BiasAdd;
import org.nd4j.linalg.api.ops.impl.loss.BaseLoss;
import org.nd4j.linalg.api.ops.impl.reduce3.BaseReduce3Op;
import org.nd4j.linalg.api.ops.impl.transforms.BaseDynamicTransformOp;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Pow;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.MulOp;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;
import org.nd4j.linalg.api.ops.random.impl.DropOut;
import org.nd4j.linalg.api.ops.random.impl.DropOutInverted;

/** Takes an op's place until SameDiff asks for its gradient, and then chooses whose rule to use. */
final class StandIn extends DynamicCustomOp {
  /** The ops whose own rules build a gradient that is wrong, or that fails when it is run. */
  private static final Set<String> FAULTY =
      Set.of(
          "car",
          "cas",
          "minimum",
          "relu_layer",
          "scatter_div",
          "scatter_mul",
          "scatter_nd_update",
          "scatter_update",
          "tf_atan2",
          "xw_plus_b",
          "cross",
          "cumprod",
          "cumsum",
          "gather",
          "gather_nd",
          "logentropy",
          "matrix_inverse",
          "meshgrid",
          "pad",
          "reduce_logsumexp",
          "reduce_sqnorm",
          "relu6",
          "squeeze",
          "tensordot",
          "unsorted_segment_max",
          "unsorted_segment_mean",
          "unsorted_segment_min",
          "unsorted_segment_prod",
          "unsorted_segment_sqrt_n",
          "unsorted_segment_sum");

  private final SameDiffOp place;
  private final DifferentialFunction original;
  private final Instruction instruction;

  private StandIn(SameDiff graph, SameDiffOp place, Instruction instruction) {
    super(place.getOp().opName());
    this.place = place;
    this.original = place.getOp();
    this.instruction = instruction;
    setOwnName(original.getOwnName());
    setSameDiff(graph);
  }

  /** Leaves alone an op that the engine has no gradient for. */
  static void replace(SameDiff graph, SameDiffOp place) {
    DifferentialFunction function = place.getOp();
    Instruction instruction = Instruction.forGradient(function, function.args());
    if (isDropout(function)
        || readsWeight(function)
        || (instruction != null
            && instruction.kind == Instruction.Kind.OP
            && !instruction.op.draws())) {
      place.setOp(new StandIn(graph, place, instruction));
    }
  }

  private static boolean isDropout(DifferentialFunction function) {
    return function instanceof DropOut || function instanceof DropOutInverted;
  }

  /** {@code fit} cannot update a weight whose gradient is an identity in its turn. */
  private static boolean readsWeight(DifferentialFunction function) {
    return function instanceof Identity
        && function.arg().getVariableType() == VariableType.VARIABLE;
  }

  void leave() {
    place.setOp(original);
  }

  @Override
  public List<SDVariable> doDiff(List<SDVariable> ofOutputs) {
    leave();
    if (isDropout(original)) {
      return List.of(ofOutputs.get(0).mul(separateMask()));
    } else if (readsWeight(original)) {
      return List.of(ofOutputs.get(0).mul(1));
    }
    List<SDVariable> own = isFaulty() ? null : ownGradients(ofOutputs);
    return own != null ? own : EngineGradient.of(original, instruction, ofOutputs);
  }

  /**
   * The rules of the losses ignore the gradient of the loss itself, as if that were always 1. Those
   * of distances ignore broadcasting, and those of arithmetic fail beside integers.
   */
  private boolean isFaulty() {
    boolean isArithmetic =
        original instanceof BaseDynamicTransformOp
            || original instanceof Pow
            || original instanceof BiasAdd;
    return FAULTY.contains(original.opName())
        || original.getClass().getPackageName().equals(BaseLoss.class.getPackageName())
        || original instanceof BaseReduce3Op
        || (isArithmetic && Arrays.stream(args()).anyMatch(input -> !input.dataType().isFPType()));
  }

  /** Returns null if the op has no rule, or one that leaves out an input of floats. */
  private List<SDVariable> ownGradients(List<SDVariable> ofOutputs) {
    List<SDVariable> gradients;
    try {
      gradients = original.doDiff(new ArrayList<>(ofOutputs));
    } catch (RuntimeException missing) {
      // ND4J says so with exceptions of several classes, and some rules throw by mistake.
      return null;
    }
    SDVariable[] inputs = args();
    boolean isWhole = gradients != null && gradients.size() <= inputs.length;
    for (int i = 0; i < inputs.length && isWhole; i++) {
      isWhole =
          i < gradients.size()
              ? gradients.get(i) != null
              : inputs[i].isConstant()
                  || inputs[i].isPlaceHolder()
                  || !inputs[i].dataType().isFPType();
    }
    return isWhole ? gradients : null;
  }

  /** Makes the dropout a product with a mask, which draws the same numbers, and returns that. */
  private SDVariable separateMask() {
    SDVariable x = arg();
    double chance = ((Number) original.getExtraArgs()[0]).doubleValue();
    SDVariable mask = sameDiff.nn().dropout(sameDiff.onesLike(x), chance);
    if (original instanceof DropOutInverted) {
      mask = mask.div(chance);
    }
    MulOp product = new MulOp();
    product.setOwnName(getOwnName());
    product.setSameDiff(sameDiff);
    place.setOp(product);
    sameDiff.addArgsFor(new SDVariable[] {x, mask}, product);
    return mask;
  }
}
