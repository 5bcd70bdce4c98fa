package dev.jarosite.nd4j.internal.networks;

import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationCube;
import org.nd4j.linalg.activations.impl.ActivationELU;
import org.nd4j.linalg.activations.impl.ActivationGELU;
import org.nd4j.linalg.activations.impl.ActivationHardSigmoid;
import org.nd4j.linalg.activations.impl.ActivationHardTanH;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.activations.impl.ActivationLReLU;
import org.nd4j.linalg.activations.impl.ActivationMish;
import org.nd4j.linalg.activations.impl.ActivationRationalTanh;
import org.nd4j.linalg.activations.impl.ActivationReLU;
import org.nd4j.linalg.activations.impl.ActivationReLU6;
import org.nd4j.linalg.activations.impl.ActivationRectifiedTanh;
import org.nd4j.linalg.activations.impl.ActivationSELU;
import org.nd4j.linalg.activations.impl.ActivationSigmoid;
import org.nd4j.linalg.activations.impl.ActivationSoftPlus;
import org.nd4j.linalg.activations.impl.ActivationSoftSign;
import org.nd4j.linalg.activations.impl.ActivationSoftmax;
import org.nd4j.linalg.activations.impl.ActivationSwish;
import org.nd4j.linalg.activations.impl.ActivationTanH;
import org.nd4j.linalg.activations.impl.ActivationThresholdedReLU;

/** ND4J's activation functions. */
final class Activations {
  static final Table<Value, Value> RULES = new Table<>();

  /** For recurrent cells: the code that {@code lstmLayer} knows each by, and then its settings. */
  private static final Table<Void, double[]> CODES = new Table<>();

  static {
    RULES.put(ActivationIdentity.class, (own, x) -> x);
    RULES.put(ActivationReLU.class, Activations::rectified);
    RULES.put(ActivationLReLU.class, (own, x) -> x.with("leaky_relu", own.getAlpha()));
    RULES.put(
        ActivationELU.class, (own, x) -> x.draft.op("elu", x).floats(own.getAlpha()).result());
    RULES.put(
        ActivationThresholdedReLU.class,
        (own, x) -> x.draft.op("thresholdedrelu", x).floats(own.getTheta()).result());
    RULES.put(ActivationGELU.class, (own, x) -> x.apply(own.isPrecise() ? "precise_gelu" : "gelu"));
    plain(ActivationCube.class, "cube");
    plain(ActivationHardSigmoid.class, "hardsigmoid");
    plain(ActivationHardTanH.class, "hardtanh");
    plain(ActivationMish.class, "mish");
    plain(ActivationRationalTanh.class, "rationaltanh");
    plain(ActivationReLU6.class, "relu6");
    plain(ActivationRectifiedTanh.class, "rectifiedtanh");
    plain(ActivationSELU.class, "selu");
    plain(ActivationSigmoid.class, "sigmoid");
    plain(ActivationSoftPlus.class, "softplus");
    plain(ActivationSoftSign.class, "softsign");
    plain(ActivationSoftmax.class, "softmax");
    plain(ActivationSwish.class, "swish");
    plain(ActivationTanH.class, "tanh");

    CODES.put(ActivationTanH.class, (own, none) -> new double[] {0});
    CODES.put(ActivationReLU.class, (own, none) -> isRectifier(own) ? new double[] {1} : null);
    CODES.put(ActivationSigmoid.class, (own, none) -> new double[] {2});
    CODES.put(ActivationIdentity.class, (own, none) -> new double[] {3, 1, 0});
    CODES.put(ActivationLReLU.class, (own, none) -> new double[] {4, own.getAlpha()});
    CODES.put(ActivationThresholdedReLU.class, (own, none) -> new double[] {5, own.getTheta()});
    CODES.put(ActivationHardSigmoid.class, (own, none) -> new double[] {7});
    CODES.put(ActivationELU.class, (own, none) -> new double[] {8, own.getAlpha()});
    CODES.put(ActivationSoftSign.class, (own, none) -> new double[] {9});
    CODES.put(ActivationSoftPlus.class, (own, none) -> new double[] {10});
  }

  private Activations() {}

  private static void plain(Class<?> type, String op) {
    RULES.put(type, (own, x) -> x.apply(op));
  }

  /** Returns null for a function that recurrent cells lack. */
  static double[] code(IActivation activation) {
    return CODES.covers(activation) ? CODES.apply(activation, null) : null;
  }

  /** Returns whether it is the ReLU without settings. */
  static boolean isRectifier(IActivation activation) {
    if (activation.getClass() != ActivationReLU.class) {
      return false;
    }
    ActivationReLU own = (ActivationReLU) activation;
    return own.getMax() == null && own.getThreshold() == null && own.getNegativeSlope() == null;
  }

  private static Value rectified(ActivationReLU own, Value x) {
    double threshold = own.getThreshold() == null ? 0 : own.getThreshold();
    double slope = own.getNegativeSlope() == null ? 0 : own.getNegativeSlope();
    Value y;
    if (threshold != 0) {
      Value isBelow = x.draft.number(threshold).with("step", x);
      y = x.mul(isBelow.apply("one_minus")).add(x.add(-threshold).mul(slope).mul(isBelow));
    } else {
      boolean isLeaky = own.getThreshold() != null || own.getNegativeSlope() != null;
      y = isLeaky ? x.with("leaky_relu", slope) : x.apply("relu");
    }
    return own.getMax() == null ? y : y.with("minimum", own.getMax());
  }
}
