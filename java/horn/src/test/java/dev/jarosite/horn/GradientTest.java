package dev.jarosite.horn;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares updates with finite differences of the loss, which is computed here in doubles. */
class GradientTest {
  private static final int INPUTS = 2;
  private static final int OUTPUTS = 3;

  /** A subclass, so that the network runs unit by unit. */
  static class OwnNeuron extends StandardNeuron {}

  static class Case {
    Class<? extends Activation> hidden = Tanh.class;
    Class<? extends Activation> output = Sigmoid.class;
    Class<? extends CostFunction> cost = SquaredError.class;
    Class<? extends Neuron> neuron = StandardNeuron.class;
    int steps = 1;
    int outputSteps = 1;
    boolean[] recurrent = {false, false};

    @Override
    public String toString() {
      return List.of(hidden, output, cost, neuron, steps, outputSteps) + Arrays.toString(recurrent);
    }
  }

  static List<Case> cases() {
    List<Case> cases = new ArrayList<>();
    for (Class<? extends Neuron> neuron : List.of(StandardNeuron.class, OwnNeuron.class)) {
      int first = cases.size();
      for (Class<? extends Activation> activation :
          List.of(Sigmoid.class, Tanh.class, ReLU.class, SoftMax.class, IdentityFunction.class)) {
        add(cases).hidden = activation;
        add(cases).output = activation;
        addRecurrent(cases, 4, 2, true, true).hidden = activation;
      }
      for (Class<? extends CostFunction> cost :
          List.of(CrossEntropy.class, CategoricalCrossEntropy.class)) {
        for (Class<? extends Activation> output : List.of(Sigmoid.class, SoftMax.class)) {
          for (Case each : List.of(add(cases), addRecurrent(cases, 3, 3, true, false))) {
            each.cost = cost;
            each.output = output;
          }
        }
      }
      addRecurrent(cases, 1, 1, true, true);
      addRecurrent(cases, 5, 1, false, true);
      addRecurrent(cases, 3, 1, false, false);
      cases.subList(first, cases.size()).forEach(each -> each.neuron = neuron);
    }
    return cases;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void aStepIsMinusTheGradient(Case each) throws Exception {
    float[] row = Jobs.uniform(1, each.steps * INPUTS + each.outputSteps * OUTPUTS, 3)[0];
    HornJob job = job(each, row);
    job.setMomentumWeight(0);
    // The first step moves the biases away from 0, where ReLU has no slope.
    job.setMaxIteration(1);
    double[][][] before = widened(Jobs.train(job));
    job.setMaxIteration(2);
    double[][][] after = widened(Jobs.train(job));
    forEachWeight(
        before,
        (l, u, s) ->
            assertEquals(
                slope(each, before, row, l, u, s),
                (before[l][u][s] - after[l][u][s]) / 0.125,
                2e-5));
  }

  @Test
  void momentumAndDecayFollowTheirDefinitions() throws Exception {
    Case plain = new Case();
    float[] row = Jobs.uniform(1, INPUTS + OUTPUTS, 3)[0];
    HornJob job = job(plain, row);
    job.setMomentumWeight(0.5);
    job.setRegularizationWeight(0.25);
    double[][][] first = widened(job.getNeuralNetwork());
    job.setMaxIteration(1);
    double[][][] second = widened(Jobs.train(job));
    job.setMaxIteration(2);
    double[][][] third = widened(Jobs.train(job));
    forEachWeight(
        first,
        (l, u, s) -> {
          double gradient = slope(plain, second, row, l, u, s) + 0.25 * second[l][u][s];
          double update = 0.5 * (second[l][u][s] - first[l][u][s]) - 0.125 * gradient;
          assertEquals(second[l][u][s] + update, third[l][u][s], 1e-6);
        });
  }

  private static Case add(List<Case> cases) {
    cases.add(new Case());
    return cases.get(cases.size() - 1);
  }

  private static Case addRecurrent(List<Case> cases, int steps, int outputs, boolean... recurrent) {
    Case added = add(cases);
    added.steps = steps;
    added.outputSteps = outputs;
    added.recurrent = recurrent;
    return added;
  }

  private static HornJob job(Case each, float[] row) {
    HornJob job = new HornJob(RecurrentLayeredNeuralNetwork.class);
    job.setRecurrentStepSize(each.steps);
    job.inputLayer(INPUTS);
    job.addLayer(6, each.hidden, each.neuron, each.recurrent[0]);
    job.addLayer(5, each.hidden, each.neuron, each.recurrent[1]);
    job.outputLayer(OUTPUTS, each.output, each.neuron, each.outputSteps);
    job.setCostFunction(each.cost);
    job.setLearningRate(0.125);
    job.setBatchSize(2);
    job.setTrainingSet(new float[][] {row});
    return job;
  }

  private interface WeightCheck {
    void check(int layer, int unit, int sender);
  }

  private static void forEachWeight(double[][][] weights, WeightCheck check) {
    for (int layer = 0; layer < weights.length; layer++) {
      for (int unit = 0; unit < weights[layer].length; unit++) {
        for (int sender = 0; sender < weights[layer][unit].length; sender++) {
          check.check(layer, unit, sender);
        }
      }
    }
  }

  private static double[][][] widened(LayeredNeuralNetwork network) {
    float[][][] narrow = Jobs.weights(network);
    double[][][] wide = new double[narrow.length][][];
    Arrays.setAll(wide, l -> new double[narrow[l].length][narrow[l][0].length]);
    forEachWeight(wide, (l, u, s) -> wide[l][u][s] = narrow[l][u][s]);
    return wide;
  }

  private static double slope(Case each, double[][][] weights, float[] row, int l, int u, int s) {
    double kept = weights[l][u][s];
    weights[l][u][s] = kept + 1e-6;
    double above = loss(each, weights, row);
    weights[l][u][s] = kept - 1e-6;
    double below = loss(each, weights, row);
    weights[l][u][s] = kept;
    return (above - below) / 2e-6;
  }

  private static double loss(Case each, double[][][] weights, float[] row) {
    double[][] earlier = {new double[6], new double[5], {}};
    double loss = 0;
    int target = each.steps * INPUTS;
    for (int time = 0; time < each.steps; time++) {
      double[] values = {row[time * INPUTS], row[time * INPUTS + 1]};
      for (int layer = 0; layer < weights.length; layer++) {
        double[] sums = sums(weights[layer], values, earlier[layer]);
        values = activated(layer == 2 ? each.output : each.hidden, sums);
        earlier[layer] = values;
      }
      for (int i = 0; time >= each.steps - each.outputSteps && i < OUTPUTS; i++) {
        loss += cost(each, values[i], Arrays.stream(values).sum(), row[target++]);
      }
    }
    return loss;
  }

  private static double[] sums(double[][] matrix, double[] below, double[] own) {
    double[] sums = new double[matrix.length];
    for (int unit = 0; unit < sums.length; unit++) {
      sums[unit] = matrix[unit][0];
      for (int i = 0; i < matrix[unit].length - 1; i++) {
        sums[unit] += matrix[unit][i + 1] * (i < below.length ? below[i] : own[i - below.length]);
      }
    }
    return sums;
  }

  private static double[] activated(Class<?> activation, double[] sums) {
    double total = Arrays.stream(sums).map(Math::exp).sum();
    DoubleUnaryOperator function = x -> x;
    if (activation == Sigmoid.class) {
      function = x -> 1 / (1 + Math.exp(-x));
    } else if (activation == Tanh.class) {
      function = Math::tanh;
    } else if (activation == ReLU.class) {
      function = x -> Math.max(x, 0);
    } else if (activation == SoftMax.class) {
      function = x -> Math.exp(x) / total;
    }
    return Arrays.stream(sums).map(function).toArray();
  }

  private static double cost(Case each, double output, double total, double target) {
    if (each.cost == SquaredError.class) {
      return (output - target) * (output - target) / 2;
    }
    if (each.cost == CrossEntropy.class && each.output == Sigmoid.class) {
      return -target * Math.log(output) - (1 - target) * Math.log(1 - output);
    }
    return -target * Math.log(output / total);
  }
}
