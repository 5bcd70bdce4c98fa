package dev.jarosite.soak;

import dev.jarosite.Graph;
import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Shape;
import dev.jarosite.Tensor;
import dev.jarosite.op.Ops;
import java.util.Map;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * One dense layer in each of three APIs, shared by all threads. Every weight is 1 and the
 * activation is ReLU, so each output is the sum of a row of positive inputs.
 */
final class Models {
  static final int WIDTH = 32;

  private final MultiLayerNetwork network;
  private final SameDiff sameDiff = SameDiff.create();
  private final Session session;

  Models() {
    INDArray weights = Nd4j.ones(DataType.FLOAT, WIDTH, WIDTH);
    DenseLayer layer =
        new DenseLayer.Builder().nIn(WIDTH).nOut(WIDTH).activation(Activation.RELU).build();
    network =
        new MultiLayerNetwork(new NeuralNetConfiguration.Builder().list().layer(layer).build());
    network.init();
    network.setParam("0_W", weights);

    SDVariable x = sameDiff.placeHolder("x", DataType.FLOAT, -1, WIDTH);
    sameDiff.nn().relu("y", x.mmul(sameDiff.var("w", weights)), 0);

    session = new Session(newGraph());
  }

  static Graph newGraph() {
    Graph graph = new Graph();
    Ops ops = Ops.create(graph);
    Output<Float> x = ops.withName("x").placeholder(Float.class, Shape.make(-1, WIDTH));
    ops.withName("y").relu(ops.matMul(x, ops.filled(1f, WIDTH, WIDTH)));
    return graph;
  }

  static Tensor<?> run(Session session, Tensor<?> x) {
    return session.runner().feed("x", x).fetch("y").run().get(0);
  }

  INDArray inDl4j(INDArray x) {
    return network.output(x);
  }

  INDArray inSameDiff(INDArray x) {
    return sameDiff.outputSingle(Map.of("x", x), "y");
  }

  Tensor<?> inGraph(Tensor<?> x) {
    return run(session, x);
  }
}
