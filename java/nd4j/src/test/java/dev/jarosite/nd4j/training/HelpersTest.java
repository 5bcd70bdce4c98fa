package dev.jarosite.nd4j.training;

import static dev.jarosite.nd4j.training.Closeness.assertClose;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.api.layers.RecurrentLayer;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.CacheMode;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.distribution.NormalDistribution;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.weightnoise.DropConnect;
import org.deeplearning4j.nn.conf.weightnoise.IWeightNoise;
import org.deeplearning4j.nn.conf.weightnoise.WeightNoise;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** DL4J's layers must give with the engine's helpers what they give without. */
class HelpersTest {
  static IntStream seeds() {
    return IntStream.range(0, 48 * Integer.getInteger("networks.factor", 1));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void trainingIsTheSame(int seed) {
    String family = List.of("images", "sequences", "images", "graph").get(seed % 4);
    Subject plain =
        Subject.withoutHelpers(
            () -> new RandomNetworks(seed / 2, DataType.FLOAT, false).of(family));
    Subject helped = new RandomNetworks(seed / 2, DataType.FLOAT, false).of(family);
    INDArray start = plain.model.params().dup();
    for (int step = 0; step < 3; step++) {
      plain.usualStep();
      helped.usualStep();
    }
    assertClose(
        plain.model.params().sub(start),
        helped.model.params().sub(start),
        "the change of the weights");
    assertClose(plain.usualOutput()[0], helped.usualOutput()[0], "the output");
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void anyOrderOfCallsGivesTheSame(int seed) {
    List<INDArray> wanted = Subject.withoutHelpers(() -> calls(seed, false));
    List<INDArray> got = calls(seed, true);
    for (int i = 0; i < wanted.size(); i++) {
      assertClose(wanted.get(i), got.get(i), "result " + i);
    }
  }

  @Test
  void othersAreToldOfACpu() {
    assertEquals("CPU", Nd4j.getExecutioner().getEnvironmentInformation().get("backend"));
  }

  /** Returns what one layer gives for some calls, between which its weights and inputs change. */
  private static List<INDArray> calls(int seed, boolean isHelped) {
    RandomSettings draws = new RandomSettings(seed, DataType.FLOAT, true);
    IWeightNoise noise =
        draws.pick(
            null,
            null,
            new DropConnect(0.7),
            new WeightNoise(new NormalDistribution(0, 0.1), true, true));
    boolean isFirst = !draws.oneIn(3);
    CNN2DFormat format = isFirst ? CNN2DFormat.NCHW : CNN2DFormat.NHWC;
    InputType input = InputType.convolutional(6, 6, 2, format);
    long[] shape = isFirst ? new long[] {3, 2, 6, 6} : new long[] {3, 6, 6, 2};
    Layer layer;
    if (seed % 3 == 0) {
      layer =
          new ConvolutionLayer.Builder(2, 3)
              .stride(1 + draws.below(2), 1)
              .dilation(1, 1 + draws.below(2))
              .nOut(3)
              .hasBias(noise != null || draws.oneIn(2))
              .convolutionMode(draws.pick(ConvolutionMode.Same, ConvolutionMode.Truncate))
              .activation(draws.pick(Activation.IDENTITY, Activation.TANH))
              .weightNoise(noise)
              .build();
    } else if (seed % 3 == 1) {
      layer = new BatchNormalization.Builder().useLogStd(draws.oneIn(2)).eps(0.01).build();
      if (draws.oneIn(3)) {
        input = InputType.feedForward(4);
        shape = new long[] {6, 4};
      }
    } else {
      RNNFormat order = isFirst ? RNNFormat.NCW : RNNFormat.NWC;
      layer =
          new LSTM.Builder()
              .nOut(3)
              .activation(Activation.TANH)
              .weightNoise(noise)
              .dataFormat(order)
              .build();
      input = InputType.recurrent(2, order);
      shape = isFirst ? new long[] {3, 2, 5} : new long[] {3, 5, 2};
    }
    // DL4J never refreshes its cache of a forward pass but by another in training.
    boolean caches = draws.oneIn(3);
    NeuralNetConfiguration.Builder settings =
        new NeuralNetConfiguration.Builder()
            .seed(seed + 1)
            .cacheMode(caches ? CacheMode.HOST : CacheMode.NONE)
            .trainingWorkspaceMode(WorkspaceMode.NONE)
            .inferenceWorkspaceMode(WorkspaceMode.NONE);
    MultiLayerNetwork network =
        new MultiLayerNetwork(settings.list(layer).setInputType(input).build());
    network.init();
    network.initGradientsView();
    if (isHelped) {
      assertNotNull(network.getLayer(0).getHelper());
    } else {
      assertNull(network.getLayer(0).getHelper());
    }
    LayerWorkspaceMgr none = LayerWorkspaceMgr.noWorkspaces();
    List<INDArray> results = new ArrayList<>();
    for (int round = 0; round < 5; round++) {
      Nd4j.getRandom().setSeed(round + 1);
      INDArray x = draws.uniform(-1, 1, shape).dup(draws.pick('c', 'f'));
      network.setInput(x);
      boolean trains = caches || !draws.oneIn(3);
      INDArray y = network.feedForward(trains, false).get(1);
      results.add(y.dup());
      int next = draws.below(5);
      INDArray change = draws.uniform(-0.1, 0.1, network.params().shape());
      INDArray errors = draws.uniform(-1, 1, y.shape());
      if (next == 0 && seed % 3 != 1) {
        network.params().addi(change);
      } else if (next == 1 && seed % 3 != 1 && !caches) {
        network.getLayer(0).input().muli(0.5);
      } else if (next == 2) {
        continue;
      }
      boolean truncates = next == 3 && layer instanceof LSTM;
      Pair<Gradient, INDArray> back =
          truncates
              ? ((RecurrentLayer) network.getLayer(0)).tbpttBackpropGradient(errors, 3, none)
              : network.backpropGradient(errors, none);
      results.add(network.getFlattenedGradients().dup());
      // In test mode batch norm is linear, and DL4J's own rule does not give its slope.
      boolean isMistaken = !isHelped && !trains && layer instanceof BatchNormalization;
      results.add(
          isMistaken ? network.output(x.add(1)).sub(y).mul(errors) : back.getSecond().dup());
      network.params().addi(change);
    }
    return results;
  }
}
