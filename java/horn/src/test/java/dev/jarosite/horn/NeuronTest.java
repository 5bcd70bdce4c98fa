package dev.jarosite.horn;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NeuronTest {
  /** A weighted sum with dropout, as a user would write it. */
  static class HandWritten extends Neuron {
    private float activated;
    private float factor;

    @Override
    public void forward(Iterable<Synapse> messages) {
      float sum = 0;
      for (Synapse m : messages) {
        sum += m.getInput() * m.getWeight();
      }
      activated = squashingFunction.apply(sum);
      factor = dropout((float) getDouble("keep", 1));
      feedforward(activated * factor);
    }

    @Override
    public void backward(Iterable<Synapse> messages) {
      float delta = 0;
      for (Synapse m : messages) {
        delta += m.getDelta() * m.getWeight();
        push(
            -getLearningRate() * m.getDelta() * getOutput()
                + getMomentumWeight() * m.getPrevWeight());
      }
      backpropagate(delta * factor * squashingFunction.applyDerivative(activated));
    }
  }

  static class Frozen extends StandardNeuron {
    @Override
    public void backward(Iterable<Synapse> messages) {}
  }

  static class Pushy extends StandardNeuron {
    @Override
    public void backward(Iterable<Synapse> messages) {
      super.backward(messages);
      push(1);
    }
  }

  class Inner extends StandardNeuron {}

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void aHandWrittenNeuronMatchesEachBuiltInOne(int steps) throws Exception {
    assertMatches(steps, StandardNeuron.class, 1);
    assertMatches(steps, DropoutNeuron.class, 0.5);
    assertMatches(steps, RecurrentDropoutNeuron.class, 0.8);
  }

  @Test
  void aNeuronOwnsItsOutgoingWeights() throws Exception {
    HornJob job = job(1, Frozen.class);
    job.setRegularizationWeight(0);
    float[][] before = job.getNeuralNetwork().getWeightsByLayer(2);
    float[][] after = Jobs.train(job).getWeightsByLayer(2);
    assertArrayEquals(Arrays.copyOfRange(before[0], 1, 5), Arrays.copyOfRange(after[0], 1, 5));
    assertNotEquals(before[0][0], after[0][0], "no neuron owns the bias");
  }

  @Test
  void aSavedModelKeepsItsNeuronsAndEntries(@TempDir Path folder) throws Exception {
    HornJob job = job(3, HandWritten.class);
    job.setDouble("keep", 0.5);
    job.setModelPath(folder.resolve("model").toString());
    float[][] rows = Jobs.uniform(4, 6, 2);
    assertArrayEquals(
        Jobs.train(job).getOutput(rows),
        LayeredNeuralNetwork.load(folder.resolve("model")).getOutput(rows));
  }

  @Test
  void namesAClassThatBreaksTheRules() {
    Jobs.assertContains(
        "Pushy may push once",
        assertRefused(IllegalStateException.class, () -> Jobs.train(job(1, Pushy.class))));
    Jobs.assertContains(
        "NeuronTest$Inner",
        assertThrows(IllegalArgumentException.class, () -> job(1, Inner.class)));
  }

  private static void assertMatches(int steps, Class<? extends Neuron> builtIn, double keep)
      throws Exception {
    HornJob custom = job(steps, HandWritten.class);
    custom.setDouble("keep", keep);
    LayeredNeuralNetwork wanted = Jobs.train(job(steps, builtIn));
    LayeredNeuralNetwork got = Jobs.train(custom);
    for (int layer = 0; layer < 3; layer++) {
      assertClose(wanted.getWeightsByLayer(layer), got.getWeightsByLayer(layer));
    }
    float[][] rows = Jobs.uniform(4, 2 * steps, 2);
    assertClose(wanted.getOutput(rows), got.getOutput(rows));
  }

  private static void assertClose(float[][] wanted, float[][] got) {
    for (int i = 0; i < wanted.length; i++) {
      assertArrayEquals(wanted[i], got[i], 1e-5f);
    }
  }

  private static HornJob job(int steps, Class<? extends Neuron> neuron) {
    HornJob job = steps == 1 ? new HornJob() : new HornJob(RecurrentLayeredNeuralNetwork.class);
    if (steps > 1) {
      job.setRecurrentStepSize(steps);
    }
    job.inputLayer(2, 0.8f);
    job.addLayer(5, Tanh.class, neuron);
    job.addLayer(4, Sigmoid.class, neuron);
    job.outputLayer(2, Sigmoid.class, neuron);
    job.setCostFunction(CrossEntropy.class);
    job.setLearningRate(0.1);
    job.setMomentumWeight(0.7);
    job.setRegularizationWeight(0.01);
    job.setWorkerCount(2);
    job.setLocalSteps(2);
    job.setMaxIteration(15);
    job.setTrainingSet(Jobs.uniform(30, 4 * steps, 1));
    return job;
  }
}
