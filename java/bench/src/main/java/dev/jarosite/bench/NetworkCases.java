package dev.jarosite.bench;

import dev.jarosite.bench.Case.Work;
import dev.jarosite.nd4j.Trainer;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.SelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** Whole networks. A batch has S examples. {@code torch_worker.py} has PyTorch's likes. */
final class NetworkCases extends CaseTable {
  private static final int CLASSES = 10;

  NetworkCases() {
    InputType features = InputType.feedForward(300);
    InputType sequence = InputType.recurrent(40);
    network("dense", "f32[S,300]", features, "dense()", NetworkCases::dense);
    network("dense-double", "f64[S,300]", features, "dense().double()", NetworkCases::dense);
    network(
        "convolutional",
        "f32[S,3,30,30]",
        InputType.convolutional(30, 30, 3),
        "convolutional()",
        NetworkCases::convolutional);
    network("recurrent", "f32[S,40,20]", sequence, "Recurrent()", NetworkCases::recurrent);
    network(
        "embedding",
        "f32[S,50]~0..5000",
        InputType.feedForward(5000),
        "Embedding()",
        NetworkCases::embedding);
    network("attention", "f32[S,40,20]", sequence, "Attention()", NetworkCases::attention);

    String operands = "f32[S,300] f32[300,200]~-0.1..0.1 f32[200] f32[200,10]~-0.1..0.1";
    family("samediff", Work.OTHER);
    add("output", operands, (x, none) -> graph(x, false), "((a @ b + c).tanh() @ d).softmax(1)");
    add("gradients", operands, (x, none) -> graph(x, true), "");
  }

  static boolean has(Case each) {
    return Set.of("training-step", "trainer-step", "inference", "samediff").contains(each.family);
  }

  private void network(
      String name, String batch, InputType input, String torch, Supplier<Layer[]> layers) {
    family("training-step", Work.OTHER);
    String step = "fit(" + torch + ", a)";
    add(name, batch, (x, none) -> fit(build(input, layers, x[0]), x[0], false), step);
    family("trainer-step", Work.OTHER);
    add(name, batch, (x, none) -> fit(build(input, layers, x[0]), x[0], true), step);
    family("inference", Work.OTHER);
    add(
        name,
        batch,
        (x, none) -> infer(build(input, layers, x[0]), x[0]),
        "infer(" + torch + ", a)");
  }

  private static Layer[] dense() {
    return new Layer[] {
      new DenseLayer.Builder().nOut(500).build(), new DenseLayer.Builder().nOut(100).build()
    };
  }

  private static Layer[] convolutional() {
    return new Layer[] {
      new ConvolutionLayer.Builder(3, 3).nOut(24).build(),
      new BatchNormalization.Builder().activation(Activation.IDENTITY).build(),
      new SubsamplingLayer.Builder().kernelSize(2, 2).stride(2, 2).build(),
      new ConvolutionLayer.Builder(3, 3).nOut(48).build(),
      new GlobalPoolingLayer(PoolingType.AVG)
    };
  }

  private static Layer[] recurrent() {
    return new Layer[] {
      new LastTimeStep(new LSTM.Builder().nOut(100).activation(Activation.TANH).build())
    };
  }

  private static Layer[] embedding() {
    return new Layer[] {
      new EmbeddingSequenceLayer.Builder().nIn(5000).nOut(60).inputLength(50).build(),
      new GlobalPoolingLayer(PoolingType.AVG)
    };
  }

  private static Layer[] attention() {
    return new Layer[] {
      new SelfAttentionLayer.Builder().nOut(40).nHeads(4).projectInput(true).build(),
      new GlobalPoolingLayer(PoolingType.AVG)
    };
  }

  private static MultiLayerNetwork build(InputType input, Supplier<Layer[]> layers, INDArray x) {
    Layer[] hidden = layers.get();
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .dataType(x.dataType())
                .updater(new Adam(1e-3))
                .activation(Activation.RELU)
                .list(hidden)
                .layer(hidden.length, new OutputLayer.Builder().nOut(CLASSES).build())
                .setInputType(input)
                .build());
    network.init();
    String weights = "f64[1," + network.numParams() + "]~-0.1..0.1";
    network.setParams(Operand.create(weights, 0).castTo(x.dataType()));
    return network;
  }

  private static Supplier<Object> fit(MultiLayerNetwork network, INDArray x, boolean isCompiled) {
    INDArray labels = Nd4j.zeros(x.dataType(), x.size(0), CLASSES);
    for (long row = 0; row < x.size(0); row++) {
      labels.putScalar(row, row % CLASSES, 1);
    }
    DataSet batch = new DataSet(x, labels);
    boolean hasTrainer = Nd4j.getBackend().getClass().getName().startsWith("dev.jarosite.");
    Consumer<DataSet> step = isCompiled && hasTrainer ? Compiled.stepOf(network) : network::fit;
    return () -> {
      step.accept(batch);
      return network.score();
    };
  }

  /** Stock takes the usual step instead, and never loads this class. */
  private static final class Compiled {
    static Consumer<DataSet> stepOf(MultiLayerNetwork network) {
      return Trainer.forNetwork(network)::fit;
    }
  }

  private static Supplier<Object> infer(MultiLayerNetwork network, INDArray x) {
    return () -> network.output(x);
  }

  private static Supplier<Object> graph(INDArray[] x, boolean isTrained) {
    SameDiff graph = SameDiff.create();
    SDVariable input = graph.placeHolder("x", x[0].dataType(), -1, x[0].size(1));
    SDVariable hidden = graph.math().tanh(input.mmul(graph.var("w", x[1])).add(graph.var(x[2])));
    SDVariable output = graph.nn().softmax("y", hidden.mmul(graph.var(x[3])), 1);
    output.mul(output).sum().markAsLoss();
    Map<String, INDArray> feeds = Map.of("x", x[0]);
    return isTrained
        ? () -> graph.calculateGradients(feeds, "w").get("w")
        : () -> graph.outputSingle(feeds, "y");
  }
}
