package dev.jarosite.horn;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Random;

/** Small jobs and data, for the tests of this module and of Spark's. */
public final class Jobs {
  private Jobs() {}

  /** A classifier of 3 features and 3 classes, with every source of randomness and no data. */
  static HornJob classifier() {
    return classifier(new HornJob(), 3);
  }

  /** Describes that classifier in any job, for any number of features. */
  public static <J extends HornJob> J classifier(J job, int features) {
    job.inputLayer(features, 0.9f);
    job.addLayer(8, Tanh.class, DropoutNeuron.class);
    job.outputLayer(3, SoftMax.class, StandardNeuron.class);
    job.setCostFunction(CrossEntropy.class);
    job.setLearningRate(0.1);
    job.setMomentumWeight(0.5);
    job.setRegularizationWeight(0.001);
    job.setMaxIteration(20);
    job.setWorkerCount(2);
    return job;
  }

  /** Rows for {@link #classifier()}: three quarters, and then the place of the largest. */
  static float[][] rows(int count) {
    Random random = new Random(1);
    float[][] rows = new float[count][4];
    for (float[] row : rows) {
      for (int i = 0; i < 3; i++) {
        row[i] = random.nextInt(9) / 4f;
        row[3] = row[i] > row[(int) row[3]] ? i : row[3];
      }
    }
    return rows;
  }

  static float[][] uniform(int count, int width, long seed) {
    Random random = new Random(seed);
    float[][] rows = new float[count][width];
    for (float[] row : rows) {
      for (int i = 0; i < width; i++) {
        row[i] = random.nextFloat();
      }
    }
    return rows;
  }

  public static LayeredNeuralNetwork train(HornJob job) throws Exception {
    assertTrue(job.waitForCompletion(false));
    return job.getNeuralNetwork();
  }

  static float[][][] weights(LayeredNeuralNetwork network) {
    float[][][] weights = new float[network.getLayerCount() - 1][][];
    for (int layer = 0; layer < weights.length; layer++) {
      weights[layer] = network.getWeightsByLayer(layer);
    }
    return weights;
  }

  public static void assertSameWeights(LayeredNeuralNetwork wanted, LayeredNeuralNetwork got) {
    assertArrayEquals(weights(wanted), weights(got));
  }

  static void assertContains(String wanted, Throwable failure) {
    assertTrue(failure.getMessage().contains(wanted), failure.getMessage());
  }
}
