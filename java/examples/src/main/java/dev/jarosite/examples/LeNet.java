package dev.jarosite.examples;

import dev.jarosite.nd4j.Trainer;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.weights.WeightInit;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;
import org.nd4j.linalg.schedule.ExponentialSchedule;
import org.nd4j.linalg.schedule.ScheduleType;

/** Trains LeNet, two convolutions and two dense layers, and measures it on unseen images. */
final class LeNet {
  private static final int EPOCHS = 3;
  private static final int BATCH = 64;
  private static final int REPORTS_PER_EPOCH = 4;
  private static final double LEARNING_RATE = 2e-3;

  private LeNet() {}

  /** Prints progress, and last the test accuracy and the speed of training. */
  static void trainAndTest(Images training, Images test, Options options, PrintStream out) {
    String backend = Nd4j.getBackend().getClass().getName();
    out.println("backend " + backend);
    if (options.usesTrainer && !backend.startsWith("dev.jarosite.")) {
      throw new IllegalArgumentException("--trainer wants Jarosite's backend, got " + backend);
    }
    double usual = trainAndTest(training, test, options, network -> network::fit, out);
    if (options.usesTrainer) {
      out.println("again, with Trainer.forNetwork(network).fit in the place of network.fit");
      double compiled = trainAndTest(training, test, options, LeNet::compiledStep, out);
      out.printf(Locale.ROOT, "Trainer was %.1f times as fast%n", compiled / usual);
    }
  }

  private static Consumer<DataSet> compiledStep(MultiLayerNetwork network) {
    Trainer trainer = Trainer.forNetwork(network);
    return batch -> trainer.fit(batch);
  }

  /** Returns the images that it trained on in a second. */
  private static double trainAndTest(
      Images training,
      Images test,
      Options options,
      Function<MultiLayerNetwork, Consumer<DataSet>> stepOf,
      PrintStream out) {
    int epochs = options.epochs.orElse(EPOCHS);
    double steps = Math.ceil((double) training.count() / BATCH) * epochs;
    MultiLayerNetwork network = new MultiLayerNetwork(configuration(options.seed, steps));
    network.init();
    out.printf(
        Locale.ROOT,
        "LeNet with %d weights, %d training and %d test images%n",
        network.numParams(),
        training.count(),
        test.count());

    Random shuffler = new Random(options.seed);
    long start = System.nanoTime();
    Consumer<DataSet> step = stepOf.apply(network);
    for (int epoch = 1; epoch <= epochs; epoch++) {
      List<Integer> order = positions(training);
      Collections.shuffle(order, shuffler);
      trainEpoch(network, step, training, batches(order), "epoch " + epoch + "/" + epochs, out);
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    double speed = (double) epochs * training.count() / seconds;
    Example.printResult(out, accuracy(network, test), speed);
    return speed;
  }

  private static MultiLayerConfiguration configuration(long seed, double steps) {
    // The rate falls tenfold, so that the last batches leave little noise in the result.
    double decay = Math.pow(0.1, 1 / steps);
    Adam updater = new Adam(new ExponentialSchedule(ScheduleType.ITERATION, LEARNING_RATE, decay));
    return new NeuralNetConfiguration.Builder()
        .seed(seed)
        .weightInit(WeightInit.RELU)
        .activation(Activation.RELU)
        .updater(updater)
        .list()
        .layer(new ConvolutionLayer.Builder(5, 5).nOut(20).build())
        .layer(maxPooling())
        .layer(new ConvolutionLayer.Builder(5, 5).nOut(50).build())
        .layer(maxPooling())
        .layer(new DenseLayer.Builder().nOut(500).build())
        .layer(
            new OutputLayer.Builder(LossFunction.MCXENT)
                .nOut(Images.CLASSES)
                .activation(Activation.SOFTMAX)
                .build())
        .setInputType(InputType.convolutional(Images.SIDE, Images.SIDE, 1))
        .build();
  }

  private static SubsamplingLayer maxPooling() {
    return new SubsamplingLayer.Builder(SubsamplingLayer.PoolingType.MAX)
        .kernelSize(2, 2)
        .stride(2, 2)
        .build();
  }

  private static void trainEpoch(
      MultiLayerNetwork network,
      Consumer<DataSet> step,
      Images images,
      List<List<Integer>> batches,
      String label,
      PrintStream out) {
    int interval = (batches.size() + REPORTS_PER_EPOCH - 1) / REPORTS_PER_EPOCH;
    for (int done = 1; done <= batches.size(); done++) {
      step.accept(images.batch(batches.get(done - 1)));
      if (done % interval == 0 || done == batches.size()) {
        out.printf(
            Locale.ROOT,
            "%s, batch %d/%d, loss %.3f%n",
            label,
            done,
            batches.size(),
            network.score());
      }
    }
  }

  private static double accuracy(MultiLayerNetwork network, Images images) {
    Evaluation evaluation = new Evaluation(Images.CLASSES);
    for (List<Integer> positions : batches(positions(images))) {
      DataSet batch = images.batch(positions);
      evaluation.eval(batch.getLabels(), network.output(batch.getFeatures()));
    }
    return evaluation.accuracy();
  }

  private static List<Integer> positions(Images images) {
    return IntStream.range(0, images.count())
        .boxed()
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private static List<List<Integer>> batches(List<Integer> positions) {
    List<List<Integer>> batches = new ArrayList<>();
    for (int start = 0; start < positions.size(); start += BATCH) {
      batches.add(positions.subList(start, Math.min(start + BATCH, positions.size())));
    }
    return batches;
  }
}
