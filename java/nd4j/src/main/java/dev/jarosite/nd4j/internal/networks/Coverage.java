package dev.jarosite.nd4j.internal.networks;

import dev.jarosite.nd4j.internal.training.Penalties;
import dev.jarosite.nd4j.internal.training.UpdateRule;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.api.TrainingConfig;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.graph.PreprocessorVertex;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.conf.layers.BaseRecurrentLayer;
import org.deeplearning4j.nn.conf.layers.Convolution1DLayer;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.GravesLSTM;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationSoftmax;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.regularization.Regularization;
import org.nd4j.linalg.lossfunctions.ILossFunction;
import org.nd4j.linalg.lossfunctions.impl.LossBinaryXENT;

/** Finds all in a network that the rules here do not say. */
final class Coverage {
  private final Set<String> refused = new LinkedHashSet<>();
  private final boolean isTruncated;

  /** Null while the network's own settings are checked. */
  private Unit unit;

  private Coverage(Network network) {
    isTruncated = network.backpropType() == BackpropType.TruncatedBPTT;
  }

  /** Throws {@link UnsupportedOperationException}, naming each such layer and setting. */
  static void check(Network network, List<Unit> units) {
    Coverage coverage = new Coverage(network);
    coverage.checkNetwork(network);
    for (Unit unit : units) {
      coverage.unit = unit;
      coverage.checkUnit(network.outputs().contains(unit.name));
    }
    if (!coverage.refused.isEmpty()) {
      throw new UnsupportedOperationException(
          "Trainer does not cover " + String.join("; ", coverage.refused));
    }
  }

  private void refuseIf(boolean holds, String what) {
    if (holds) {
      refused.add(unit == null ? what : what + " in " + unit.label());
    }
  }

  /** A setting that is absent is covered. */
  private void need(boolean isCovered, Object setting) {
    if (setting != null && !isCovered) {
      String name = setting.getClass().getSimpleName();
      refuseIf(true, name.isEmpty() ? setting.getClass().getName() : name);
    }
  }

  private void checkNetwork(Network network) {
    NeuralNetConfiguration settings = network.model().conf();
    refuseIf(
        network.type() != DataType.FLOAT && network.type() != DataType.DOUBLE,
        "weights other than FLOAT and DOUBLE");
    OptimizationAlgorithm algorithm = settings.getOptimizationAlgo();
    if (algorithm != null && algorithm != OptimizationAlgorithm.STOCHASTIC_GRADIENT_DESCENT) {
      refuseIf(true, "the optimizer " + algorithm);
    }
    refuseIf(settings.getStepFunction() != null, "a step function");
    refuseIf(!settings.isMinimize(), "minimize(false)");
    int[] lengths = network.truncation();
    refuseIf(isTruncated && lengths[1] < lengths[0], "a backward length below the forward length");
    refuseIf(isTruncated && lengths[0] < 1, "a forward length below 1");
  }

  private void checkUnit(boolean isOutput) {
    need(Preprocessors.RULES.covers(unit.preprocessor), unit.preprocessor);
    Object innermost = unit.setting;
    if (unit.setting instanceof Layer) {
      checkLayer((Layer) unit.setting);
      while (!Layers.within(innermost).isEmpty()) {
        innermost = Layers.within(innermost).get(0);
      }
    } else if (unit.setting instanceof PreprocessorVertex) {
      Object preprocessor = ((PreprocessorVertex) unit.setting).getPreProcessor();
      need(Preprocessors.RULES.covers(preprocessor), preprocessor);
    } else {
      need(Vertices.RULES.covers(unit.setting), unit.setting);
    }
    refuseIf(isOutput && OutputLayers.lossOf(innermost) == null, "an output without a loss");
    if (unit.trainable.numParams() > 0 && !unit.isFrozen) {
      TrainingConfig settings = unit.trainable.getConfig();
      for (String name : unit.trainable.paramTable(false).keySet()) {
        IUpdater updater = settings.getUpdaterByParam(name);
        need(UpdateRule.covers(updater), updater);
        List<Regularization> penalties = settings.getRegularizationByParam(name);
        if (penalties != null) {
          penalties.forEach(penalty -> need(Penalties.covers(penalty), penalty));
        }
      }
    }
  }

  private void checkLayer(Layer layer) {
    need(Layers.RULES.covers(layer), layer);
    need(Dropouts.RULES.covers(layer.getIDropout()), layer.getIDropout());
    Layers.within(layer).forEach(this::checkLayer);
    refuseIf(
        isTruncated && layer instanceof Bidirectional,
        "truncated back-propagation through Bidirectional");
    if (layer instanceof ActivationLayer) {
      IActivation activation = ((ActivationLayer) layer).getActivationFn();
      need(Activations.RULES.covers(activation), activation);
    } else if (layer instanceof SubsamplingLayer) {
      refuseIf(((SubsamplingLayer) layer).getPoolingType() == PoolingType.SUM, "SUM pooling");
      refuseIf(
          ((SubsamplingLayer) layer).getConvolutionMode() == ConvolutionMode.Causal,
          "causal pooling");
    } else if (layer instanceof BaseLayer) {
      checkWeighted((BaseLayer) layer);
    }
  }

  private void checkWeighted(BaseLayer layer) {
    IActivation activation = layer.getActivationFn();
    need(false, layer.getWeightNoise());
    need(Activations.RULES.covers(activation), activation);
    ILossFunction loss = OutputLayers.lossOf(layer);
    need(Losses.RULES.covers(loss), loss);
    refuseIf(
        loss instanceof LossBinaryXENT && activation instanceof ActivationSoftmax,
        "XENT after a softmax");
    if (layer instanceof ConvolutionLayer && !(layer instanceof Convolution1DLayer)) {
      refuseIf(
          ((ConvolutionLayer) layer).getConvolutionMode() == ConvolutionMode.Causal,
          "a causal convolution of images");
    } else if (layer instanceof BaseRecurrentLayer) {
      boolean isTimeLast = ((BaseRecurrentLayer) layer).getRnnDataFormat() != RNNFormat.NWC;
      refuseIf(isTruncated && !isTimeLast, "truncated back-propagation in the NWC format");
      refuseIf(layer instanceof SimpleRnn && ((SimpleRnn) layer).hasLayerNorm(), "layer norm");
      IActivation gates = activation;
      if (layer instanceof LSTM) {
        gates = ((LSTM) layer).getGateActivationFn();
      } else if (layer instanceof GravesLSTM) {
        gates = ((GravesLSTM) layer).getGateActivationFn();
      }
      need(Activations.code(activation) != null, activation);
      need(Activations.code(gates) != null, gates);
    }
  }
}
