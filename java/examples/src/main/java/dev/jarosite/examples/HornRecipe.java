package dev.jarosite.examples;

import dev.jarosite.horn.CrossEntropy;
import dev.jarosite.horn.DropoutNeuron;
import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.LayeredNeuralNetwork;
import dev.jarosite.horn.ReLU;
import dev.jarosite.horn.SoftMax;
import dev.jarosite.horn.StandardNeuron;
import java.io.IOException;
import java.io.PrintStream;

/** Apache Horn's 784-100-10 network for MNIST, with its settings. */
final class HornRecipe {
  static final int HIDDEN_UNITS = 100;
  static final int WORKERS = 2;
  static final int BATCH = 10;

  /** The batches that each worker trains on. */
  static final int STEPS = 12_000;

  private HornRecipe() {}

  static void describe(HornJob job) {
    job.inputLayer(Images.PIXELS, 0.8f);
    job.addLayer(HIDDEN_UNITS, ReLU.class, DropoutNeuron.class);
    job.outputLayer(Images.CLASSES, SoftMax.class, StandardNeuron.class);
    job.setCostFunction(CrossEntropy.class);
    job.setLearningRate(0.01);
    job.setMomentumWeight(0.9);
    job.setRegularizationWeight(0.0005);
    job.setBatchSize(BATCH);
    job.setMaxIteration(STEPS);
    job.setWorkerCount(WORKERS);
  }

  static void onThreads(Images training, Images test, Options options, PrintStream out)
      throws IOException, InterruptedException {
    run(new HornJob(), 1, training, test, options, out);
  }

  static void run(
      HornJob job, int localSteps, Images training, Images test, Options options, PrintStream out)
      throws IOException, InterruptedException {
    describe(job);
    int imagesEach = WORKERS * BATCH * localSteps;
    double wanted =
        options.epochs.isPresent()
            ? (double) options.epochs.getAsInt() * training.count()
            : STEPS * WORKERS * BATCH;
    int supersteps = (int) Math.ceil(wanted / imagesEach);
    job.setLocalSteps(localSteps);
    job.setMaxIteration(supersteps);
    job.setSeed(options.seed);
    if (options.data == null) {
      job.setTrainingSet(training.rows(), training.classes());
    } else {
      job.setTrainingSetPath(
          Images.find(options.data, "train" + Images.IMAGES).toString(),
          Images.find(options.data, "train" + Images.LABELS).toString());
    }
    long start = System.nanoTime();
    job.waitForCompletion(true);
    double speed = 1e9 * supersteps * imagesEach / (System.nanoTime() - start);
    Example.printResult(out, accuracy(job.getNeuralNetwork(), test), speed);
  }

  static double accuracy(LayeredNeuralNetwork network, Images images) {
    float[][] outputs = network.getOutput(images.rows());
    int[] classes = images.classes();
    double right = 0;
    for (int image = 0; image < classes.length; image++) {
      int best = 0;
      for (int label = 1; label < Images.CLASSES; label++) {
        best = outputs[image][label] > outputs[image][best] ? label : best;
      }
      right += best == classes[image] ? 1 : 0;
    }
    return right / classes.length;
  }
}
