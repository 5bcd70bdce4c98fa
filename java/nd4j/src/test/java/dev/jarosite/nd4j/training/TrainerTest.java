package dev.jarosite.nd4j.training;

import static dev.jarosite.nd4j.training.Closeness.assertClose;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.internal.NativeOps;
import dev.jarosite.nd4j.Trainer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.deeplearning4j.datasets.iterator.utilty.ListDataSetIterator;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.dropout.AlphaDropout;
import org.deeplearning4j.nn.conf.dropout.SpatialDropout;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.AutoEncoder;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DropoutLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.conf.weightnoise.DropConnect;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.transferlearning.FineTuneConfiguration;
import org.deeplearning4j.nn.transferlearning.TransferLearning;
import org.deeplearning4j.nn.weights.WeightInit;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.deeplearning4j.util.ModelSerializer;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;
import org.nd4j.linalg.schedule.MapSchedule;
import org.nd4j.linalg.schedule.ScheduleType;

/** How a network's {@link Trainer} gets along with the rest of DL4J. */
class TrainerTest {
  private final RandomSettings data = new RandomSettings(1, DataType.DOUBLE, true);
  private final DataSet rows = new DataSet(data.uniform(-1, 1, 10, 4), data.uniform(-1, 1, 10, 2));

  private static MultiLayerNetwork network(
      InputType input, UnaryOperator<MultiLayerConfiguration.Builder> change, Layer... layers) {
    NeuralNetConfiguration.Builder settings =
        new NeuralNetConfiguration.Builder()
            .seed(3)
            .dataType(DataType.DOUBLE)
            .updater(new Adam(0.01))
            .activation(Activation.TANH);
    MultiLayerNetwork network =
        new MultiLayerNetwork(change.apply(settings.list(layers).setInputType(input)).build());
    network.init();
    return network;
  }

  private static MultiLayerNetwork regressor(Layer... hidden) {
    List<Layer> layers = new ArrayList<>(List.of(hidden));
    layers.add(new OutputLayer.Builder(LossFunction.MSE).nOut(2).build());
    return network(InputType.feedForward(4), same -> same, layers.toArray(new Layer[0]));
  }

  private static Layer dense() {
    return new DenseLayer.Builder().nOut(4).build();
  }

  /** Notes all that it can see without watching layers. */
  private static class Diary extends BaseTrainingListener {
    final List<String> entries = new ArrayList<>();

    @Override
    public void onEpochStart(Model model) {
      entries.add("start");
    }

    @Override
    public void onEpochEnd(Model model) {
      entries.add("end");
    }

    @Override
    public void iterationDone(Model model, int iteration, int epoch) {
      entries.add(iteration + " " + epoch + " " + model.batchSize() + " " + (float) model.score());
    }
  }

  @Test
  void epochsOfUnevenBatchesLookTheSameToListeners() {
    MultiLayerNetwork usual = regressor(dense());
    MultiLayerNetwork compiled = regressor(dense());
    Diary wanted = new Diary();
    Diary got = new Diary();
    usual.setListeners(wanted);
    compiled.setListeners(got);
    usual.fit(new ListDataSetIterator<>(rows.asList(), 4), 2);
    Trainer.forNetwork(compiled).fit(new ListDataSetIterator<>(rows.asList(), 4), 2);
    assertEquals(wanted.entries, got.entries);
    assertEquals(2, compiled.getEpochCount());
    assertEquals(6, compiled.getIterationCount());
  }

  @Test
  void aListenerOfGradientsSeesThem() {
    MultiLayerNetwork network = regressor(dense());
    List<Double> sizes = new ArrayList<>();
    network.setListeners(
        new BaseTrainingListener() {
          @Override
          public void onGradientCalculation(Model model) {
            sizes.add(model.gradient().gradient().norm2Number().doubleValue());
          }
        });
    Trainer.forNetwork(network).fit(rows);
    assertTrue(sizes.size() == 1 && sizes.get(0) > 0, sizes.toString());
  }

  @Test
  void stepsMixWithUsualOnesSavingAndNewRates() throws IOException {
    MultiLayerNetwork usual = regressor(dense());
    MultiLayerNetwork mixed = regressor(dense());
    Trainer trainer = Trainer.forNetwork(mixed);
    for (int step = 0; step < 6; step++) {
      usual.fit(rows);
      if (step % 3 == 1) {
        mixed.fit(rows);
        usual.setLearningRate(0.02 * step);
        mixed.setLearningRate(0.02 * step);
      } else {
        trainer.fit(rows);
      }
      assertClose(
          usual.output(rows.getFeatures()), trainer.output(rows.getFeatures()), "the output");
    }
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    ModelSerializer.writeModel(mixed, file, true);
    MultiLayerNetwork loaded =
        ModelSerializer.restoreMultiLayerNetwork(new ByteArrayInputStream(file.toByteArray()));
    usual.fit(rows);
    Trainer.forNetwork(loaded).fit(rows);
    assertClose(usual.params(), loaded.params(), "the weights");
  }

  @Test
  void allThatIsNotCoveredIsNamed() {
    MultiLayerNetwork network =
        regressor(
            new AutoEncoder.Builder().nOut(4).build(),
            new DenseLayer.Builder()
                .nOut(4)
                .weightNoise(new DropConnect(0.5))
                .activation(Activation.RRELU)
                .build(),
            new DropoutLayer.Builder(new AlphaDropout(0.5)).build());
    String message =
        assertThrows(UnsupportedOperationException.class, () -> Trainer.forNetwork(network))
            .getMessage();
    for (String part :
        List.of(
            "AutoEncoder in layer '0'",
            "DropConnect in layer '1'",
            "ActivationRReLU in layer '1'",
            "AlphaDropout in layer '2'")) {
      assertTrue(message.contains(part), message);
    }
  }

  @Test
  void aBadBatchChangesNothing() {
    MultiLayerNetwork network = regressor(new EmbeddingLayer.Builder().nIn(4).nOut(3).build());
    Trainer trainer = Trainer.forNetwork(network);
    INDArray before = network.params().dup();
    DataSet narrow = new DataSet(Nd4j.zeros(3, 1), Nd4j.zeros(3, 1));
    String message =
        assertThrows(IllegalArgumentException.class, () -> trainer.fit(narrow)).getMessage();
    assertTrue(
        message.contains("layer '1'")
            && message.contains("wanted labels of shape [3, 2], got [3, 1]"),
        message);
    DataSet stray = new DataSet(Nd4j.valueArrayOf(3, 1, 4), Nd4j.zeros(3, 2));
    message = assertThrows(IllegalArgumentException.class, () -> trainer.fit(stray)).getMessage();
    assertTrue(message.contains("wanted indices from 0 to below 4, got 4"), message);
    assertThrows(
        IllegalArgumentException.class, () -> trainer.fit(new DataSet(Nd4j.zeros(3, 1), null)));
    assertEquals(before, network.params());
    assertEquals(0, network.getIterationCount());
  }

  @Test
  void frozenLayersStayAsTheyAre() {
    MultiLayerNetwork base =
        regressor(
            dense(),
            dense(),
            new FrozenLayerWithBackprop(new BatchNormalization.Builder().nIn(4).nOut(4).build()));
    MultiLayerNetwork tuned =
        new TransferLearning.Builder(base)
            .fineTuneConfiguration(new FineTuneConfiguration.Builder().build())
            .setFeatureExtractor(0)
            .build();
    MultiLayerNetwork before = tuned.clone();
    Trainer.forNetwork(tuned).fit(rows);
    for (int layer = 0; layer < 4; layer++) {
      assertEquals(
          layer % 2 == 0,
          before.getLayer(layer).params().equals(tuned.getLayer(layer).params()),
          "layer " + layer);
    }
  }

  /** With labels of 0 and features of 1, the score tells how many channels were kept. */
  @Test
  void spatialDropoutKeepsWholeChannels() {
    MultiLayerNetwork network =
        network(
            InputType.recurrent(500),
            same -> same,
            new DropoutLayer.Builder(new SpatialDropout(0.25)).build(),
            new GlobalPoolingLayer(PoolingType.MAX),
            new DenseLayer.Builder()
                .nOut(500)
                .weightInit(WeightInit.IDENTITY)
                .activation(Activation.IDENTITY)
                .build(),
            new LossLayer.Builder(LossFunction.MEAN_ABSOLUTE_ERROR)
                .activation(Activation.IDENTITY)
                .build());
    Trainer.forNetwork(network).fit(new DataSet(Nd4j.ones(8, 500, 20), Nd4j.zeros(8, 500)));
    assertEquals(1, network.score(), 0.15);
  }

  /** DL4J's own gradient starts each segment from zeros, so finite differences judge. */
  @Test
  void truncationCarriesTheStateButNoGradient() {
    Sgd secondOnly =
        new Sgd(new MapSchedule.Builder(ScheduleType.ITERATION).add(0, 0).add(1, 1).build());
    MultiLayerNetwork network =
        network(
            InputType.recurrent(2),
            list -> list.backpropType(BackpropType.TruncatedBPTT).tBPTTLength(4),
            new LSTM.Builder().nOut(3).updater(secondOnly).build(),
            new RnnOutputLayer.Builder(LossFunction.L2).nOut(2).updater(secondOnly).build());
    INDArray x = data.uniform(-1, 1, 3, 2, 7);
    INDArray y = data.uniform(-1, 1, 3, 2, 7);
    MultiLayerNetwork judge = network.clone();
    Trainer.forNetwork(network).fit(new DataSet(x, y));
    assertEquals(2, network.getIterationCount());

    INDArray start = judge.params().dup();
    INDArray direction = data.uniform(-1, 1, start.shape());
    double[] scores = new double[3];
    for (int side = -1; side <= 1; side++) {
      judge.params().assign(start);
      judge.rnnClearPreviousState();
      judge.rnnTimeStep(steps(x, 0, 4));
      judge.params().addi(direction.mul(side * 1e-6));
      scores[side + 1] = judge.rnnTimeStep(steps(x, 4, 7)).squaredDistance(steps(y, 4, 7)) / 3;
    }
    assertEquals(scores[1], network.score(), 1e-9);
    assertEquals(
        (scores[2] - scores[0]) / 2e-6,
        start.sub(network.params()).mul(direction).sumNumber().doubleValue(),
        1e-6);
  }

  private static INDArray steps(INDArray sequence, int from, int to) {
    return sequence
        .get(NDArrayIndex.all(), NDArrayIndex.all(), NDArrayIndex.interval(from, to))
        .dup();
  }

  @Test
  void weightsOfManyTilesAreAllUpdated() {
    MultiLayerNetwork usual =
        regressor(
            new DenseLayer.Builder().nOut(200).l2(0.1).build(),
            new DenseLayer.Builder().nOut(250).build());
    MultiLayerNetwork compiled = usual.clone();
    INDArray start = usual.params().dup();
    Trainer trainer = Trainer.forNetwork(compiled);
    for (int step = 0; step < 2; step++) {
      usual.fit(rows);
      trainer.fit(rows);
    }
    assertClose(
        usual.params().sub(start), compiled.params().sub(start), "the change of the weights");
    assertFalse(Double.isNaN(trainer.score()));
  }

  @Test
  void stepsLeaveNoMemoryBehind() {
    Trainer trainer = Trainer.forNetwork(regressor(dense()));
    trainer.fit(rows);
    long before = NativeOps.liveBytes();
    for (int step = 0; step < 2000; step++) {
      trainer.fit(rows);
    }
    // Each score takes a piece of a slab until that is collected. Any array would take more.
    long grown = NativeOps.liveBytes() - before;
    assertTrue(grown < 2000 * 32, grown + " bytes");
  }
}
