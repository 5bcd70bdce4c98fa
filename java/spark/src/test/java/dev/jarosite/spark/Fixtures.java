package dev.jarosite.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.jarosite.horn.CrossEntropy;
import dev.jarosite.horn.DropoutNeuron;
import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.LayeredNeuralNetwork;
import dev.jarosite.horn.SoftMax;
import dev.jarosite.horn.StandardNeuron;
import dev.jarosite.horn.Tanh;
import org.apache.spark.SparkConf;

/** Spark on loopback, and a job that is the same wherever it runs. */
final class Fixtures {
  private Fixtures() {}

  static SparkConf configuration(String master) {
    return new SparkConf()
        .setMaster(master)
        .setAppName("test")
        .set("spark.ui.enabled", "false")
        .set("spark.driver.host", "127.0.0.1");
  }

  /** Describes a classifier into 3 classes, with dropout, momentum, decay and local steps. */
  static <J extends HornJob> J classifier(J job, int features, int workers) {
    job.inputLayer(features, 0.9f);
    job.addLayer(8, Tanh.class, DropoutNeuron.class);
    job.outputLayer(3, SoftMax.class, StandardNeuron.class);
    job.setCostFunction(CrossEntropy.class);
    job.setLearningRate(0.1);
    job.setMomentumWeight(0.5);
    job.setRegularizationWeight(0.001);
    job.setLocalSteps(2);
    job.setMaxIteration(3);
    job.setSeed(5);
    job.setWorkerCount(workers);
    return job;
  }

  /** Returns rows of features and then a class. */
  static float[][] rows(int count, int features) {
    float[][] rows = new float[count][features + 1];
    for (int row = 0; row < count; row++) {
      for (int column = 0; column < features; column++) {
        rows[row][column] = (float) Math.sin(row * 7 + column);
      }
      rows[row][features] = row % 3;
    }
    return rows;
  }

  static LayeredNeuralNetwork train(HornJob job) throws Exception {
    job.waitForCompletion(false);
    return job.getNeuralNetwork();
  }

  static void assertSameWeights(LayeredNeuralNetwork wanted, LayeredNeuralNetwork got) {
    for (int layer = 0; layer < wanted.getLayerCount() - 1; layer++) {
      assertArrayEquals(wanted.getWeightsByLayer(layer), got.getWeightsByLayer(layer));
    }
  }
}
