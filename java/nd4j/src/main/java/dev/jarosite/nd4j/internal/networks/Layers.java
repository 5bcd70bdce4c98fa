package dev.jarosite.nd4j.internal.networks;

import java.util.List;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DropoutLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.wrapper.BaseWrapperLayer;

/**
 * The table of all layers, and the rules of those that have no window, time or loss.
 *
 * <p>A rule says what DL4J's layer computes in its forward pass. So it applies dropout and a mask
 * only where that does.
 */
final class Layers {
  static final Table<Site, Signal> RULES = new Table<>();

  private static final double LN_100 = Math.log(100);

  static {
    RULES.put(DenseLayer.class, Layers::dense);
    RULES.put(
        ActivationLayer.class,
        (own, site) ->
            site.input().with(Activations.RULES.apply(own.getActivationFn(), site.input().value)));
    RULES.put(DropoutLayer.class, Layers::dropout);
    RULES.put(EmbeddingLayer.class, Layers::embedding);
    RULES.put(EmbeddingSequenceLayer.class, Layers::embeddingSequence);
    RULES.put(BatchNormalization.class, Layers::batchNorm);
    RULES.put(
        FrozenLayerWithBackprop.class,
        (own, site) -> RULES.apply(own.getUnderlying(), site.frozen()));
    RULES.put(
        FrozenLayer.class,
        (own, site) -> {
          Signal result = RULES.apply(own.getLayer(), site.frozen());
          return result.with(result.value.constant());
        });
    Windows.addTo(RULES);
    Sequences.addTo(RULES);
    OutputLayers.addTo(RULES);
  }

  private Layers() {}

  /** Returns the layers that a wrapper holds, or none. */
  static List<Layer> within(Object layer) {
    if (layer instanceof Bidirectional) {
      return List.of(((Bidirectional) layer).getFwd(), ((Bidirectional) layer).getBwd());
    } else if (layer instanceof FrozenLayer) {
      return List.of(((FrozenLayer) layer).getLayer());
    }
    return layer instanceof BaseWrapperLayer
        ? List.of(((BaseWrapperLayer) layer).getUnderlying())
        : List.of();
  }

  static boolean takesIndices(Object layer) {
    return layer instanceof EmbeddingLayer
        || layer instanceof EmbeddingSequenceLayer
        || within(layer).stream().anyMatch(Layers::takesIndices);
  }

  private static Signal dense(DenseLayer layer, Site site) {
    Signal x = Dropouts.input(layer, site);
    Value sums = x.ofRank(2).with("matmul", site.weight("W"));
    Value gain = site.weight("g");
    if (gain != null) {
      sums = site.draft().op("layer_norm", sums, gain.reshaped(-1)).integers(1).result();
    }
    Value mask = x.maskColumn();
    return x.with(
        Activations.RULES
            .apply(layer.getActivationFn(), site.biased(sums).masked(mask))
            .masked(mask));
  }

  private static Signal dropout(DropoutLayer layer, Site site) {
    Signal x = Dropouts.input(layer, site);
    return x.rank == 2 ? x.with(x.value.masked(x.maskColumn())) : x;
  }

  /** Returns the table's rows with the features first, which is how DL4J's table lies in memory. */
  private static Value lookUp(Site site, Value indices, long... biasShape) {
    Value table = site.weight("W").permuted(1, 0);
    Value found = site.draft().op("take", table, indices).integers(1).result();
    Value bias = site.weight("b");
    return bias == null ? found : found.add(bias.reshaped(biasShape));
  }

  private static Signal embedding(EmbeddingLayer layer, Site site) {
    Signal x = site.input();
    Value rows = lookUp(site, x.value.reshaped(-1), -1, 1).permuted(1, 0);
    return x.with(Activations.RULES.apply(layer.getActivationFn(), rows).masked(x.maskColumn()), 2);
  }

  private static Signal embeddingSequence(EmbeddingSequenceLayer layer, Site site) {
    Signal x = site.input();
    Value indices = x.rank == 3 ? x.value.apply("squeeze", 1) : x.value.apply("flatten_2d", 1);
    Value found = lookUp(site, indices, -1, 1, 1);
    boolean isTimeLast = layer.getOutputFormat() == RNNFormat.NCW;
    Value sequence = isTimeLast ? found.permuted(1, 0, 2) : found.permuted(1, 2, 0);
    Value mask = x.mask == null ? null : x.mask.apply("expand_dims", isTimeLast ? 1 : 2);
    return x.with(Activations.RULES.apply(layer.getActivationFn(), sequence).masked(mask), 3);
  }

  private static Signal batchNorm(BatchNormalization layer, Site site) {
    Draft draft = site.draft();
    Signal input = site.input();
    Value x = input.rank == 2 ? input.value : input.ofRank(4);
    int axis = input.rank == 4 && layer.getCnn2DFormat() == CNN2DFormat.NHWC ? 3 : 1;
    Value mean = site.statistic("mean").reshaped(-1);
    Value logDeviation = site.statistic("log10stdev");
    Value variance =
        (logDeviation == null ? site.statistic("var") : logDeviation.mul(LN_100).apply("exp"))
            .reshaped(-1);
    Value gain;
    Value offset;
    if (layer.isLockGammaBeta()) {
      // DL4J applies the two only if neither is its default.
      boolean applies = layer.getGamma() != 1 && layer.getBeta() != 0;
      gain = mean.apply("zeros_as").add(applies ? layer.getGamma() : 1);
      offset = mean.apply("zeros_as").add(applies ? layer.getBeta() : 0);
    } else {
      gain = site.weight("gamma");
      offset = site.weight("beta");
    }
    if (!site.isTraining()) {
      Value y =
          draft
              .op("batchnorm", x, mean, variance, gain, offset)
              .integers(1, 1, axis)
              .floats(layer.getEps())
              .result();
      return input.with(site.mayRectify ? y.apply("relu") : y);
    }
    Value[] results =
        draft
            .op("normalized_by_batch", x, gain, offset)
            .integers(axis)
            .floats(layer.getEps())
            .booleans(site.mayRectify)
            .results(3);
    double share = 1 - layer.getDecay();
    site.lower("mean", mean.sub(results[1]).mul(share));
    if (logDeviation == null) {
      site.lower("var", variance.sub(results[2]).mul(share));
    } else {
      Value next = variance.mul(layer.getDecay()).add(results[2].mul(share));
      site.lower("log10stdev", variance.div(next).apply("ln").mul(1 / LN_100));
    }
    return input.with(results[0]);
  }
}
