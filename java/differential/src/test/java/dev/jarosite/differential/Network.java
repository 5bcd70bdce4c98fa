package dev.jarosite.differential;

import static org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction.MSE;

import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.Cnn3DLossLayer;
import org.deeplearning4j.nn.conf.layers.Convolution3D;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.learning.config.IUpdater;

/** One layer, after one with weights, so that what it passes back is checked too. */
final class Network {
  private static final int BATCH = 4;

  final String name;
  private final InputType input;
  private final Supplier<Layer> layer;
  private String values = "~-1..1";
  private boolean hasLead = true;
  boolean runsOnStock = true;

  Network(String name, InputType input, Supplier<Layer> layer) {
    this.name = name;
    this.input = input;
    this.layer = layer;
  }

  /** Puts the layer first. */
  void withoutLead() {
    hasLead = false;
  }

  void readingIndices() {
    values = "=0,3,1,4";
    withoutLead();
  }

  void refusedByStock() {
    runsOnStock = false;
  }

  MultiLayerNetwork build(DataType type, IUpdater updater) {
    NeuralNetConfiguration.ListBuilder layers =
        new NeuralNetConfiguration.Builder()
            .seed(7)
            .dataType(type)
            .updater(updater)
            .activation(Activation.TANH)
            .list();
    layers.overrideNinUponBuild(false);
    if (hasLead) {
      layers.layer(lead());
    }
    Layer tested = layer.get();
    layers.layer(tested);
    if (!tested.getClass().getSimpleName().matches(".*(Output|Loss)Layer")) {
      List<InputType> types = layers.setInputType(input).getLayerActivationTypes();
      layers.layer(last(types.get(types.size() - 1), tested));
    }
    MultiLayerNetwork network = new MultiLayerNetwork(layers.setInputType(input).build());
    network.init();
    return network;
  }

  DataSet data(Inputs in, MultiLayerNetwork network) {
    long[] shape = input.getShape(true);
    shape[0] = BATCH;
    DataType type = network.params().dataType();
    INDArray features = in.of(spec(shape) + values).castTo(type);
    long[] labels = network.output(features.dup()).shape();
    return new DataSet(features, in.of(spec(labels) + "~0..1").castTo(type));
  }

  private Layer lead() {
    switch (input.getType()) {
      case RNN:
        return new SimpleRnn.Builder().nOut(3).build();
      case CNN:
        return new ConvolutionLayer.Builder(1, 1)
            .nOut(2)
            .dataFormat(((InputType.InputTypeConvolutional) input).getFormat())
            .build();
      case CNN3D:
        return new Convolution3D.Builder(1, 1, 1).nOut(2).build();
      default:
        return new DenseLayer.Builder().nOut(4).build();
    }
  }

  private static Layer last(InputType type, Layer tested) {
    if (type.getType() == InputType.Type.CNN3D) {
      return new Cnn3DLossLayer.Builder(Convolution3D.DataFormat.NCDHW).lossFunction(MSE).build();
    }
    // Global pooling claims to yield a sequence, and yields a vector.
    if (tested instanceof GlobalPoolingLayer) {
      return new LossLayer.Builder(MSE).build();
    }
    return type.getType() == InputType.Type.RNN
        ? new RnnOutputLayer.Builder(MSE).nOut(2).build()
        : new OutputLayer.Builder(MSE).nOut(2).build();
  }

  private static String spec(long[] shape) {
    return "f32" + Arrays.toString(shape).replace(" ", "");
  }
}
