package dev.jarosite.nd4j.internal.training;

import java.util.List;
import java.util.Set;
import org.nd4j.linalg.learning.regularization.L1Regularization;
import org.nd4j.linalg.learning.regularization.L2Regularization;
import org.nd4j.linalg.learning.regularization.Regularization;
import org.nd4j.linalg.learning.regularization.WeightDecay;

/** The coefficients that a weight's regularization comes to in one step. */
public final class Penalties {
  private static final Set<Class<?>> COVERED =
      Set.of(L1Regularization.class, L2Regularization.class, WeightDecay.class);

  double l1;
  double l2;

  /** The weight decay that is to be multiplied by the learning rate, and the rest. */
  double decayByRate;

  double decay;

  /** The list may be null. */
  public Penalties(List<Regularization> all, int iteration, int epoch) {
    for (Regularization own : all == null ? List.<Regularization>of() : all) {
      if (own instanceof L1Regularization) {
        l1 += ((L1Regularization) own).getL1().valueAt(iteration, epoch);
      } else if (own instanceof L2Regularization) {
        l2 += ((L2Regularization) own).getL2().valueAt(iteration, epoch);
      } else if (((WeightDecay) own).isApplyLR()) {
        decayByRate += ((WeightDecay) own).getCoeff().valueAt(iteration, epoch);
      } else {
        decay += ((WeightDecay) own).getCoeff().valueAt(iteration, epoch);
      }
    }
  }

  public static boolean covers(Regularization regularization) {
    return COVERED.contains(regularization.getClass());
  }

  /** Returns their share of the score, given the sums of a weight's magnitudes and squares. */
  public double score(double magnitudes, double squares) {
    return l1 * magnitudes + (l2 + decayByRate + decay) * squares / 2;
  }
}
