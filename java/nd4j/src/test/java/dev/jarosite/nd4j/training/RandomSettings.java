package dev.jarosite.nd4j.training;

import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import org.deeplearning4j.nn.conf.GradientNormalization;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.constraint.MaxNormConstraint;
import org.deeplearning4j.nn.conf.dropout.Dropout;
import org.deeplearning4j.nn.conf.dropout.GaussianDropout;
import org.deeplearning4j.nn.conf.dropout.GaussianNoise;
import org.deeplearning4j.nn.conf.dropout.IDropout;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationGELU;
import org.nd4j.linalg.activations.impl.ActivationReLU;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.AMSGrad;
import org.nd4j.linalg.learning.config.AdaDelta;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.AdaMax;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nadam;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.RmsProp;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.schedule.ExponentialSchedule;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.linalg.schedule.ScheduleType;

/** Draws the settings and the data that networks of any shape have. */
class RandomSettings {
  static final int EXAMPLES = 5;

  final int seed;
  final DataType type;

  /** Whether a step is to subtract exactly the gradient of the score. */
  final boolean isPlain;

  /** Whether the settings regularize or update biases otherwise than weights. */
  boolean tellsBiasesApart;

  private final Random random;

  RandomSettings(int seed, DataType type, boolean isPlain) {
    this.seed = seed;
    this.type = type;
    this.isPlain = isPlain;
    this.random = new Random(new SplittableRandom(seed).nextLong());
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int count) {
    return below(count) == 0;
  }

  @SafeVarargs
  final <T> T pick(T... options) {
    return options[below(options.length)];
  }

  /** Gives each option its turn, as the seed grows. */
  @SafeVarargs
  final <T> T inTurn(T... options) {
    return options[seed % options.length];
  }

  INDArray uniform(double from, double to, long... shape) {
    long count = 1;
    for (long size : shape) {
      count *= size;
    }
    return Nd4j.createFromArray(random.doubles(count, from, to).toArray())
        .castTo(type)
        .reshape(shape);
  }

  INDArray indices(int bound, long... shape) {
    return uniform(0, bound, shape).castTo(DataType.INT32).castTo(type);
  }

  /** Returns values that add up to 1 along an axis. */
  INDArray shares(int axis, long... shape) {
    INDArray values = uniform(0.1, 1, shape);
    return values.div(values.sum(true, axis));
  }

  /** Returns [examples, steps], each row some ones and then zeros. */
  INDArray lengthsMask(int steps) {
    INDArray mask = Nd4j.zeros(type, EXAMPLES, steps);
    for (int example = 0; example < EXAMPLES; example++) {
      for (int step = example == 0 ? steps - 1 : below(steps); step >= 0; step--) {
        mask.putScalar(example, step, 1);
      }
    }
    return mask;
  }

  /** Returns any function that acts on each element. */
  IActivation anyActivation() {
    Activation named = List.of(Activation.values()).get(seed % Activation.values().length);
    if (named == Activation.RRELU) {
      return pick(
          new ActivationReLU(0.4, null, 0.2),
          new ActivationReLU(null, 0.1, 0.3),
          new ActivationGELU(true));
    }
    return named.getActivationFunction();
  }

  Activation smooth() {
    return pick(Activation.TANH, Activation.SOFTSIGN, Activation.ELU, Activation.IDENTITY);
  }

  IDropout dropout() {
    IDropout any =
        pick(
            new Dropout(0.8),
            new Dropout(falling(0.9)),
            new GaussianNoise(0.1),
            new GaussianDropout(0.1),
            null,
            null);
    return isPlain ? null : any;
  }

  private static ISchedule falling(double first) {
    return new ExponentialSchedule(ScheduleType.ITERATION, first, 0.95);
  }

  /** The epsilons are large, so that none turns a gradient of rounding errors into a step. */
  private IUpdater updater() {
    return pick(
        new Sgd(falling(0.02)),
        new Nesterovs(0.01, 0.9),
        new Nesterovs(falling(0.01), falling(0.9)),
        new Adam(0.01, 0.8, 0.9, 1e-2),
        new AdaGrad(0.02, 1e-2),
        new RmsProp(0.01, 0.9, 1e-2),
        new AdaDelta(0.9, 1e-4),
        new Nadam(0.01, 0.8, 0.9, 1e-2),
        new AMSGrad(0.01, 0.8, 0.9, 1e-2));
  }

  /** These divide by the gradient's size, so they suit only layers whose gradients are not 0. */
  NeuralNetConfiguration.Builder sensitiveSettings() {
    NeuralNetConfiguration.Builder settings = settings();
    GradientNormalization way = pick(GradientNormalization.values());
    boolean takesLargest = oneIn(6);
    if (!isPlain) {
      settings.gradientNormalization(way);
    }
    return isPlain || !takesLargest ? settings : settings.updater(new AdaMax(0.01));
  }

  NeuralNetConfiguration.Builder settings() {
    NeuralNetConfiguration.Builder settings =
        new NeuralNetConfiguration.Builder()
            .seed(seed + 1)
            .dataType(type)
            .biasInit(0.1)
            .activation(Activation.IDENTITY);
    IUpdater updater = updater();
    IUpdater ofBiases = updater();
    int penalty = below(8);
    tellsBiasesApart = penalty < 4;
    GradientNormalization clipping =
        pick(
            GradientNormalization.None,
            GradientNormalization.ClipL2PerLayer,
            GradientNormalization.ClipL2PerParamType,
            GradientNormalization.ClipElementWiseAbsoluteValue);
    if (isPlain) {
      return settings.updater(new Sgd(1));
    }
    settings.updater(updater).gradientNormalization(clipping).gradientNormalizationThreshold(0.3);
    switch (penalty) {
      case 0:
        return settings.l1(0.01).l2(0.02);
      case 1:
        return settings.l2(0.05).l2Bias(0.1).l1Bias(0.001);
      case 2:
        return settings.weightDecay(0.1, true).weightDecayBias(0.01, false);
      case 3:
        return settings.biasUpdater(ofBiases);
      case 4:
        return settings.constrainBias(new MaxNormConstraint(0.2));
      default:
        return settings;
    }
  }
}
