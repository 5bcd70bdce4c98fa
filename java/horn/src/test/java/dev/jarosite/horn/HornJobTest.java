package dev.jarosite.horn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

class HornJobTest {
  @Test
  void aRecurrentNetworkLearnsWhetherASequenceEndsAsItBegan() throws Exception {
    float[][] bits = new float[16][4];
    int[] answers = new int[16];
    for (int number = 0; number < 16; number++) {
      for (int bit = 0; bit < 4; bit++) {
        bits[number][bit] = number >> bit & 1;
      }
      answers[number] = bits[number][0] == bits[number][3] ? 1 : 0;
    }
    HornJob job = new HornJob(RecurrentLayeredNeuralNetwork.class);
    job.inputLayer(1);
    job.addLayer(16, Tanh.class, RecurrentDropoutNeuron.class);
    job.setRecurrentStepSize(4);
    job.outputLayer(1, Sigmoid.class, RecurrentDropoutNeuron.class, 1);
    job.setCostFunction(CrossEntropy.class);
    job.setLearningRate(0.05);
    job.setMomentumWeight(0.9);
    job.setBatchSize(32);
    job.setMaxIteration(2000);
    job.setTrainingSet(bits, answers);
    LayeredNeuralNetwork network = Jobs.train(job);
    for (int number = 0; number < 16; number++) {
      assertEquals(answers[number], network.getOutput(bits[number])[0], 0.1);
    }
  }

  @Test
  void anAutoencoderPassesEightPatternsThroughThreeUnits() throws Exception {
    float[][] patterns = new float[8][8];
    for (int i = 0; i < 8; i++) {
      patterns[i][i] = 1;
    }
    HornJob job = new HornJob();
    job.inputLayer(8);
    job.addLayer(3, Tanh.class, StandardNeuron.class);
    job.outputLayer(8, SoftMax.class, StandardNeuron.class);
    job.setCostFunction(CrossEntropy.class);
    job.setLearningStyle(LearningStyle.UNSUPERVISED);
    job.setMaxIteration(1500);
    job.setTrainingSet(patterns);
    float[][] outputs = Jobs.train(job).getOutput(patterns);
    for (int i = 0; i < 8; i++) {
      assertArrayEquals(patterns[i], outputs[i], 0.1f);
    }
  }

  @Test
  void theSeedAndTheWorkerCountDecideTheWeights() throws Exception {
    Jobs.assertSameWeights(trained(1, 11), trained(1, 11));
    assertFalse(Arrays.deepEquals(Jobs.weights(trained(1, 11)), Jobs.weights(trained(2, 11))));
    assertFalse(Arrays.deepEquals(Jobs.weights(trained(1, 11)), Jobs.weights(trained(1, 3))));
  }

  @Test
  void aSuperstepIsTheMeanOfItsWorkers() throws Exception {
    float[][] rows = Jobs.uniform(11, 3, 5);
    float[] mean = new float[3];
    for (float[] row : rows) {
      float[] alone = oneLinearStep(row);
      for (int i = 0; i < 3; i++) {
        mean[i] += alone[i] / rows.length;
      }
    }
    assertArrayEquals(mean, oneLinearStep(rows), 1e-6f);
  }

  @Test
  @Timeout(60)
  void withoutAMaximumAJobRunsUntilItConvergesAndReportsIt() throws Exception {
    HornJob job = linear();
    job.setLearningRate(0.1);
    job.setConvergenceCheckInterval(50);
    job.setTrainingSet(new float[][] {{0, 0, 1}, {1, 0, 3}, {0, 1, -2}});
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream out = System.out;
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      job.waitForCompletion(true);
    } finally {
      System.setOut(out);
    }
    assertArrayEquals(
        new float[] {1, 2, -3}, job.getNeuralNetwork().getWeightsByLayer(0)[0], 1e-3f);
    String text = printed.toString(UTF_8);
    assertTrue(text.matches("(?s).*superstep \\d*[05]0, loss \\S+, \\d+ examples/s\\R"), text);
  }

  @Test
  void aBatchIsPredictedAsItsRowsAre() throws Exception {
    LayeredNeuralNetwork network = trained(1, 2);
    float[][] rows = Jobs.uniform(140_000, 3, 4);
    float[][] outputs = network.getOutput(rows);
    for (int i : new int[] {0, 131_071, 131_072, 139_999}) {
      assertArrayEquals(network.getOutput(rows[i]), outputs[i], 1e-6f);
    }
    assertEquals(0, network.getOutput(new float[0][]).length);
    assertRefused("wanted 3 features, got 2", () -> network.getOutput(new float[2]));
  }

  @Test
  void refusesBadSettingsAtOnce() {
    HornJob job = new HornJob();
    assertRefused("got 0", () -> job.setLearningRate(0));
    assertRefused("got NaN", () -> job.setMomentumWeight(Double.NaN));
    assertRefused("got 1", () -> job.setRegularizationWeight(1));
    assertRefused("setBatchSize", () -> job.setBatchSize(0));
    assertRefused("setWorkerCount", () -> job.setWorkerCount(-1));
    assertRefused("got 0.0", () -> job.inputLayer(3, 0));
    assertThrows(IllegalStateException.class, () -> job.setRecurrentStepSize(2));
    assertThrows(
        IllegalStateException.class, () -> job.addLayer(1, ReLU.class, StandardNeuron.class));
    assertThrows(IllegalStateException.class, () -> job.waitForCompletion(false));
    job.inputLayer(1 << 20);
    job.outputLayer(1 << 20, ReLU.class, StandardNeuron.class);
    assertRefused("at most 134217728 weights", job::getNeuralNetwork);
  }

  @Test
  void refusesJobsThatCannotLearn() {
    HornJob job = linear();
    job.setTrainingSet(new float[][] {{0, 0, 1}});
    job.setWorkerCount(2);
    assertRefused("each of 2 workers, got 1", () -> Jobs.train(job));
    job.setCostFunction(CrossEntropy.class);
    assertRefused("got IdentityFunction", () -> Jobs.train(job));
    job.setLearningStyle(LearningStyle.UNSUPERVISED);
    assertRefused("as many outputs as the 2 features", () -> Jobs.train(job));
  }

  @Test
  void anInterruptStopsTheJob() {
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, () -> trained(1, 2));
  }

  private static HornJob linear() {
    HornJob job = new HornJob();
    job.inputLayer(2);
    job.outputLayer(1, IdentityFunction.class, StandardNeuron.class);
    job.setCostFunction(SquaredError.class);
    return job;
  }

  private static float[] oneLinearStep(float[]... rowForEachWorker) throws Exception {
    HornJob job = linear();
    job.setMaxIteration(1);
    job.setWorkerCount(rowForEachWorker.length);
    job.setTrainingSet(rowForEachWorker);
    return Jobs.train(job).getWeightsByLayer(0)[0];
  }

  private static LayeredNeuralNetwork trained(long seed, int workers) throws Exception {
    HornJob job = Jobs.classifier();
    job.setSeed(seed);
    job.setWorkerCount(workers);
    job.setTrainingSet(Jobs.rows(60));
    return Jobs.train(job);
  }

  private static void assertRefused(String message, Executable call) {
    Jobs.assertContains(message, assertThrows(IllegalArgumentException.class, call));
  }
}
