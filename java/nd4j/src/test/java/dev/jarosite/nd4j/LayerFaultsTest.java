package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.Convolution1DLayer;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.layers.util.IdentityLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.weights.WeightInitIdentity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Networks on which DL4J throws with nd4j-native. */
class LayerFaultsTest {
  private final INDArray values = Nd4j.arange(24);

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 5})
  void anIdentityKernelChangesNothing(int width) {
    for (RNNFormat format : RNNFormat.values()) {
      Layer line =
          new Convolution1DLayer.Builder(width)
              .nOut(2)
              .rnnDataFormat(format)
              .weightInit(new WeightInitIdentity())
              .build();
      INDArray series = format == RNNFormat.NCW ? values.reshape(3, 2, 4) : values.reshape(3, 4, 2);
      assertEquals(series, network(InputType.recurrent(2, 4, format), line).output(series));
    }
    Layer plane =
        new ConvolutionLayer.Builder(width, 1).nOut(2).weightInit(new WeightInitIdentity()).build();
    INDArray images = values.reshape(1, 2, 4, 3);
    assertEquals(images, network(InputType.convolutional(4, 3, 2), plane).output(images));
  }

  @Test
  void anIdentityLayerCanComeFirst() {
    INDArray features = values.reshape(12, 2).div(24);
    InputType input = InputType.feedForward(2);
    MultiLayerNetwork with = network(input, new IdentityLayer("first"), regression());
    MultiLayerNetwork without = network(input, regression());
    with.setParams(without.params());
    for (int step = 0; step < 3; step++) {
      with.fit(features, features);
      without.fit(features, features);
      assertEquals(without.output(features), with.output(features));
    }
  }

  /** A new batch norm that is frozen only divides by the root of 1 and its epsilon. */
  @Test
  void gradientsPassThroughAFrozenBatchNorm() {
    INDArray features = values.reshape(12, 2).div(24);
    InputType input = InputType.feedForward(2);
    Layer frozen =
        new FrozenLayerWithBackprop(
            new BatchNormalization.Builder().nIn(2).nOut(2).eps(1e-12).build());
    MultiLayerNetwork with = network(input, dense(), frozen, regression());
    MultiLayerNetwork without = network(input, dense(), regression());
    with.getLayer(0).setParams(without.getLayer(0).params());
    with.getLayer(2).setParams(without.getLayer(1).params());
    for (int step = 0; step < 20; step++) {
      with.fit(features, features);
      without.fit(features, features);
    }
    assertEquals(without.getLayer(0).params(), with.getLayer(0).params());
  }

  private static Layer dense() {
    return new DenseLayer.Builder().nOut(2).build();
  }

  private static Layer regression() {
    return new OutputLayer.Builder(LossFunction.MSE)
        .activation(Activation.IDENTITY)
        .nOut(2)
        .build();
  }

  private static MultiLayerNetwork network(InputType input, Layer... layers) {
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .activation(Activation.IDENTITY)
                .convolutionMode(ConvolutionMode.Same)
                .list(layers)
                .setInputType(input)
                .build());
    network.init();
    return network;
  }
}
