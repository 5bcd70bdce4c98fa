package dev.jarosite.nd4j.training;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.nd4j.Trainer;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.autodiff.samediff.ops.SDBaseOps;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv1DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.DeConv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.LocalResponseNormalizationConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Conditions;
import org.nd4j.linalg.learning.config.Sgd;

/**
 * Holds the gradients of SameDiff's ops to finite differences, both as SameDiff finds them and as
 * {@link Trainer} does. Each method is tried on kinds of operand until its forward pass works.
 */
class GradientSweepTest {
  /** Tries all operands that fit, and not only the first. */
  private static final boolean IS_THOROUGH = Boolean.getBoolean("sweep.thorough");

  /**
   * The operands to try; the last letter repeats. A square matrix, a wide one, a vector, a scalar,
   * sequences, images, and indices, which repeat, as a list, a table and sorted; booleans.
   */
  private static final List<String> OPERANDS =
      List.of(
          "w", "m", "wv", "v", "mi", "miw", "mim", "mo", "vo", "mt", "mtv", "mmv", "mmb", "bm",
          "im", "ms", "q", "qqqk", "g", "ggv", "mp", "mz", "mmi");

  /** Those that {@code docs/trainer.md} lists as having no gradient either way. */
  private static final List<String> LACKING =
      List.of(
          "adjustHue",
          "adjustSaturation",
          "createView",
          "hardTanhDerivative",
          "hsvToRgb",
          "leakyReluDerivative",
          "lstsq",
          "lu",
          "merge",
          "qr",
          "rgbToHsv",
          "sigmoidDerivative",
          "softsignDerivative",
          "svd");

  /** The methods that no operands here fit, or that give no doubles. */
  private static final int MOST_SKIPPED = 75;

  private final Map<String, String> wrongInSameDiff = new TreeMap<>();
  private final Map<String, String> wrongInTrainer = new TreeMap<>();

  @Test
  void gradientsAreTheSlopes() {
    Set<String> skipped = new TreeSet<>();
    Set<String> checked = new TreeSet<>();
    List<Function<SameDiff, Object>> owners =
        List.of(
            sd -> sd,
            SameDiff::math,
            SameDiff::nn,
            SameDiff::loss,
            SameDiff::linalg,
            SameDiff::cnn,
            SameDiff::image);
    for (Function<SameDiff, Object> owner : owners) {
      Object sample = owner.apply(SameDiff.create());
      Method[] methods =
          (sample instanceof SameDiff ? SDBaseOps.class : sample.getClass()).getDeclaredMethods();
      Arrays.sort(methods, Comparator.comparing(Method::toString));
      for (Method method : methods) {
        List<Class<?>> types = List.of(method.getParameterTypes());
        boolean isOp =
            Modifier.isPublic(method.getModifiers())
                && (types.contains(SDVariable.class) || types.contains(SDVariable[].class));
        if (isOp && types.get(0) != String.class && types.get(0) != String[].class) {
          (sweep(owner, method) ? checked : skipped).add(method.getName());
        }
      }
    }
    skipped.removeAll(checked);
    assertEquals(
        lackingAnd("logSoftmax", "resizeBiLinear"),
        wrongInSameDiff.keySet(),
        wrongInSameDiff.toString());
    assertEquals(lackingAnd("assign"), wrongInTrainer.keySet(), wrongInTrainer.toString());
    assertTrue(skipped.size() <= MOST_SKIPPED, skipped.size() + " were skipped: " + skipped);
  }

  private static Set<String> lackingAnd(String... others) {
    Set<String> all = new TreeSet<>(LACKING);
    all.addAll(List.of(others));
    return all;
  }

  /** Whatever mask a run draws, an input of 0 included, the gradient is that mask. */
  @Test
  void dropoutPassesTheGradientOfWhatItKeeps() {
    for (double scale : new double[] {1, 2}) {
      SameDiff sd = SameDiff.create();
      SDVariable x = sd.var("x", Nd4j.ones(200));
      SDVariable y = scale == 1 ? sd.nn().dropout(x, 0.5) : sd.nn().dropoutInverted(x, 0.5);
      y.sum().markAsLoss();
      Nd4j.getRandom().setSeed(1);
      INDArray mask = y.eval().dup();
      assertEquals(scale / 2, mask.meanNumber().doubleValue(), scale / 8);
      x.getArr().assign(0);
      Nd4j.getRandom().setSeed(1);
      assertEquals(mask, sd.calculateGradients(Map.of(), "x").get("x"));
    }
  }

  /** Graphs from TensorFlow read each of their weights through an identity. */
  @Test
  void fitUpdatesWeightsBehindAnIdentity() {
    SameDiff sd = SameDiff.create();
    SDVariable weights = sd.var("w", Nd4j.createFromArray(new float[][] {{1, 2}}));
    sd.identity(weights).mul(sd.placeHolder("x", DataType.FLOAT, 1, 2)).sum().markAsLoss();
    sd.setTrainingConfig(plainDescent());
    sd.fit(new DataSet(Nd4j.createFromArray(new float[][] {{3, 5}}), null));
    assertEquals(Nd4j.createFromArray(new float[][] {{-2, -3}}), weights.getArr());
  }

  /** The arrays that the failed run gave back must not spoil the message, or the next run. */
  @Test
  void failedGradientNamesItsCause() {
    SameDiff sd = SameDiff.create();
    SDVariable doubled = sd.var("w", Nd4j.ones(3)).mul(2);
    sd.gather(doubled, sd.placeHolder("i", DataType.INT32, 1), 0).sum().markAsLoss();
    for (int run = 0; run < 2; run++) {
      Map<String, INDArray> outside = Map.of("i", Nd4j.createFromArray(9));
      String message =
          assertThrows(RuntimeException.class, () -> sd.calculateGradients(outside, "w"))
              .getMessage();
      assertTrue(message.contains("wanted indices from 0 to below 3, got 9"), message);
    }
    assertEquals(
        Nd4j.createFromArray(0f, 2f, 0f),
        sd.calculateGradients(Map.of("i", Nd4j.createFromArray(1)), "w").get("w"));
  }

  /** With a training configuration the backward pass is one op, and without one it is many. */
  @Test
  void fitTakesTheGradientsOfAWholeBackwardPass() {
    SameDiff plain = deepGraph();
    SameDiff fitted = deepGraph();
    fitted.setTrainingConfig(plainDescent());
    for (int rows : new int[] {4, 4, 7}) {
      INDArray x = new RandomSettings(rows, DataType.DOUBLE, true).uniform(-1, 1, rows, 3);
      Nd4j.getRandom().setSeed(rows);
      Map<String, INDArray> wanted = plain.calculateGradients(Map.of("x", x), "w", "b", "c");
      Nd4j.getRandom().setSeed(rows);
      assertEquals(wanted, fitted.calculateGradients(Map.of("x", x), "w", "b", "c"));
      Nd4j.getRandom().setSeed(rows);
      fitted.fit(new DataSet(x, null));
      wanted.forEach(
          (name, gradient) ->
              assertEquals(
                  plain.getArrForVarName(name).subi(gradient),
                  fitted.getArrForVarName(name),
                  name));
    }
    assertEquals("backward_pass", fitted.grad("w").getCreator().opName());
  }

  private static SameDiff deepGraph() {
    RandomSettings draws = new RandomSettings(1, DataType.DOUBLE, true);
    SameDiff sd = SameDiff.create();
    SDVariable shared = sd.var("w", draws.uniform(-1, 1, 3, 3));
    SDVariable bias =
        sd.var("b", draws.uniform(-1, 1, 3)).add(sd.var("c", draws.uniform(-1, 1, 3)));
    SDVariable values = sd.placeHolder("x", DataType.DOUBLE, -1, 3);
    for (int layer = 0; layer < 4; layer++) {
      values = sd.nn().tanh(values.mmul(shared).add(bias));
      values = layer == 1 ? sd.nn().dropoutInverted(values, 0.7) : values;
    }
    values.mean().markAsLoss();
    return sd;
  }

  private static TrainingConfig plainDescent() {
    return TrainingConfig.builder()
        .updater(new Sgd(1))
        .dataSetFeatureMapping("x")
        .markLabelsUnused()
        .build();
  }

  private boolean sweep(Function<SameDiff, Object> owner, Method method) {
    boolean isChecked = false;
    for (int variant = 0; variant < 4; variant++) {
      boolean hasChoices =
          Arrays.stream(method.getParameterTypes()).anyMatch(type -> type != SDVariable.class);
      for (int i = 0; i < OPERANDS.size() && (variant == 0 || hasChoices); i++) {
        String operands = OPERANDS.get(i);
        int chosen = variant;
        if (check(
            method.getName(),
            operands + variant,
            () -> new Trial(owner, method, operands, chosen))) {
          isChecked = true;
          if (!IS_THOROUGH) {
            break;
          }
        }
      }
    }
    return isChecked;
  }

  /** Returns false if the forward pass has no slope to compare with. */
  private boolean check(String name, String label, Supplier<Trial> make) {
    double slope;
    Trial trial;
    try {
      trial = make.get();
      slope = trial.slope();
    } catch (RuntimeException unfit) {
      return false;
    }
    if (!Double.isFinite(slope)) {
      return false;
    }
    compare(wrongInSameDiff, name, label, slope, trial::usualSlope);
    compare(wrongInTrainer, name, label, slope, trial::trainerSlope);
    return true;
  }

  private static void compare(
      Map<String, String> wrong, String name, String label, double wanted, Supplier<Double> got) {
    try {
      double slope = got.get();
      if (!(Math.abs(slope - wanted) <= 1e-4 * (1 + Math.abs(wanted)))) {
        wrong.putIfAbsent(name, label + ": " + slope + " for " + wanted);
      }
    } catch (RuntimeException e) {
      wrong.putIfAbsent(name, label + ": " + e);
    }
  }

  /** A graph of one op, whose loss is a weighted sum of its outputs. */
  private static final class Trial {
    private final SameDiff sd = SameDiff.create();
    private final RandomSettings draws = new RandomSettings(7, DataType.DOUBLE, true);
    private final List<SDVariable> weights = new ArrayList<>();
    private final List<INDArray> directions = new ArrayList<>();
    private final String operands;
    private final boolean isDistance;
    private int used;
    private int flags;

    Trial(Function<SameDiff, Object> owner, Method method, String operands, int variant) {
      this.operands = operands;
      this.isDistance = method.getName().matches(".*(Distance|Similarity)");
      Object[] arguments =
          Arrays.stream(method.getParameterTypes()).map(type -> argument(type, variant)).toArray();
      if (used < operands.length()) {
        throw new IllegalArgumentException("it has been tried without the last operand");
      }
      Object result;
      try {
        result = method.invoke(owner.apply(sd), arguments);
      } catch (IllegalAccessException | InvocationTargetException e) {
        throw new IllegalArgumentException(e);
      }
      SDVariable loss = null;
      for (SDVariable output :
          result instanceof SDVariable
              ? new SDVariable[] {(SDVariable) result}
              : (SDVariable[]) result) {
        if (output.dataType() == DataType.DOUBLE) {
          SDVariable term =
              output.mul(sd.constant(draws.uniform(0.5, 2, output.eval().shape()))).sum();
          loss = loss == null ? term : loss.add(term);
        }
      }
      if (loss == null || weights.isEmpty()) {
        throw new IllegalArgumentException("it has no floats");
      }
      sd.setLossVariables(sd.identity("total", loss));
    }

    private Object argument(Class<?> type, int variant) {
      int number = List.of(1, 0, 2, 3).get(variant);
      if (type == SDVariable.class) {
        return operand();
      } else if (type == SDVariable[].class) {
        return new SDVariable[] {operand(), operand()};
      } else if (type == int.class || type == long.class) {
        return number;
      } else if (type == int[].class) {
        return variant == 2
            ? new int[] {1, 0}
            : variant == 3 ? new int[] {2, 1} : new int[] {number};
      } else if (type == long[].class) {
        return variant == 2
            ? new long[] {1, 0}
            : variant == 3 ? new long[] {2, 1} : new long[] {variant == 0 ? -1 : 1};
      } else if (type == boolean.class) {
        // A distance's second flag asks for all pairs, which Trainer refuses.
        return variant % 2 == 1 && !(isDistance && flags++ > 0);
      } else if (type == double.class) {
        return 0.45 + 0.1 * used++;
      } else if (type == DataType.class) {
        return DataType.DOUBLE;
      } else if (type.isEnum()) {
        return type.getEnumConstants()[variant % type.getEnumConstants().length];
      }
      return setting(type);
    }

    private static Object setting(Class<?> type) {
      return List.of(
              Conditions.greaterThan(0.5),
              Conv1DConfig.builder()
                  .k(3)
                  .s(1)
                  .p(0)
                  .d(1)
                  .paddingMode(PaddingMode.SAME)
                  .dataFormat("NCW")
                  .build(),
              Conv2DConfig.builder().kH(3).kW(3).paddingMode(PaddingMode.SAME).build(),
              DeConv2DConfig.builder().kH(3).kW(3).build(),
              Pooling2DConfig.builder().kH(2).kW(2).build(),
              LocalResponseNormalizationConfig.builder()
                  .alpha(0.5)
                  .beta(0.7)
                  .bias(1)
                  .depth(1)
                  .build())
          .stream()
          .filter(type::isInstance)
          .findFirst()
          .orElseThrow();
    }

    private SDVariable operand() {
      switch (operands.charAt(Math.min(used++, operands.length() - 1))) {
        case 'm':
          return weight(
              draws.uniform(0.1, 0.3, 3, 3).add(Nd4j.eye(3).castTo(DataType.DOUBLE).mul(0.6)));
        case 'w':
          return weight(draws.uniform(0.1, 0.9, 2, 3));
        case 'v':
          return weight(draws.uniform(0.1, 0.9, 3));
        case 's':
          return weight(draws.uniform(0.1, 0.9));
        case 'q':
          return weight(draws.uniform(0.1, 0.9, 3, 3, 3));
        case 'g':
          return weight(draws.uniform(0.1, 0.9, 3, 3, 3, 3));
        case 'i':
          return sd.constant(Nd4j.createFromArray(2, 0, 2));
        case 'o':
          return sd.constant(Nd4j.createFromArray(0, 0, 1));
        case 'p':
          return sd.constant(Nd4j.createFromArray(1, 0));
        case 'z':
          return sd.constant(Nd4j.createFromArray(new int[][] {{1, 0}, {2, 1}}));
        case 't':
          return sd.constant(Nd4j.createFromArray(new int[][] {{1, 0}, {2, 1}, {1, 0}}));
        case 'k':
          return sd.constant(
              Nd4j.createFromArray(new double[][] {{1, 1, 0}, {1, 1, 1}, {1, 0, 0}}));
        default:
          return sd.constant(draws.uniform(0, 1, 3, 3).gt(0.5));
      }
    }

    private SDVariable weight(INDArray values) {
      directions.add(draws.uniform(-1, 1, values.shape()));
      weights.add(sd.var("w" + weights.size(), values));
      return weights.get(weights.size() - 1);
    }

    private double lossAfter(double move) {
      for (int i = 0; i < weights.size(); i++) {
        weights.get(i).getArr().addi(directions.get(i).mul(move));
      }
      Nd4j.getRandom().setSeed(1);
      return sd.outputSingle(Map.of(), "total").getDouble(0);
    }

    /** Returns NaN at a kink or a jump. */
    double slope() {
      double above = lossAfter(1e-6);
      double below = lossAfter(-2e-6);
      double middle = lossAfter(1e-6);
      return Math.abs(above + below - 2 * middle) < 1e-10 * (1 + Math.abs(middle))
          ? (above - below) / 2e-6
          : Double.NaN;
    }

    double usualSlope() {
      Nd4j.getRandom().setSeed(1);
      Map<String, INDArray> gradients =
          sd.calculateGradients(
              Map.of(), weights.stream().map(SDVariable::name).toArray(String[]::new));
      double slope = 0;
      for (int i = 0; i < weights.size(); i++) {
        INDArray gradient = gradients.get(weights.get(i).name());
        boolean isShaped = gradient == null || gradient.equalShapes(directions.get(i));
        slope +=
            !isShaped
                ? Double.NaN
                : gradient == null ? 0 : gradient.mul(directions.get(i)).sumNumber().doubleValue();
      }
      return slope;
    }

    double trainerSlope() {
      double before = position();
      sd.setTrainingConfig(plainDescent());
      Nd4j.getRandom().setSeed(1);
      Trainer.forGraph(sd).fit(new DataSet(Nd4j.ones(1, 1), null));
      return before - position();
    }

    private double position() {
      double sum = 0;
      for (int i = 0; i < weights.size(); i++) {
        sum += weights.get(i).getArr().mul(directions.get(i)).sumNumber().doubleValue();
      }
      return sum;
    }
  }
}
