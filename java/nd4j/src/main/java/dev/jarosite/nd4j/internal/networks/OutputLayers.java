package dev.jarosite.nd4j.internal.networks;

import java.util.function.UnaryOperator;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.conf.layers.BaseOutputLayer;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.lossfunctions.ILossFunction;

/** The layers that have a loss. In training they add it to their share of the pass. */
final class OutputLayers {
  private OutputLayers() {}

  static void addTo(Table<Site, Signal> rules) {
    rules.put(OutputLayer.class, OutputLayers::dense);
    rules.put(LossLayer.class, OutputLayers::plain);
    rules.put(RnnOutputLayer.class, OutputLayers::recurrent);
    rules.put(RnnLossLayer.class, OutputLayers::plainRecurrent);
    rules.put(CnnLossLayer.class, OutputLayers::images);
  }

  /** Returns null for a layer without one. */
  static ILossFunction lossOf(Object layer) {
    if (layer instanceof BaseOutputLayer) {
      return ((BaseOutputLayer) layer).getLossFn();
    } else if (layer instanceof LossLayer) {
      return ((LossLayer) layer).getLossFn();
    } else if (layer instanceof RnnLossLayer) {
      return ((RnnLossLayer) layer).getLossFn();
    }
    return layer instanceof CnnLossLayer ? ((CnnLossLayer) layer).getLossFn() : null;
  }

  /**
   * Adds the loss if there are labels, and returns the activations. The sums and the mask have the
   * outputs on their last axis, and {@code arrange} puts the labels so.
   */
  private static Value finish(
      BaseLayer layer, Site site, Value sums, Value mask, UnaryOperator<Value> arrange) {
    INDArray labels = site.share.labels;
    if (labels != null) {
      Value arranged = arrange.apply(site.draft().feed(labels));
      site.share.loss =
          new Losses(layer.getActivationFn(), sums, arranged).of(lossOf(layer)).masked(mask).sum();
      boolean isMean = site.pass.isMiniBatch || !(layer instanceof BaseOutputLayer);
      site.share.divisor = isMean ? labels.size(0) : 1;
    }
    return Activations.RULES.apply(layer.getActivationFn(), sums);
  }

  private static Value rowMask(Site site) {
    INDArray given = site.share.labelMask;
    Value mask = given == null ? site.input().mask : site.draft().feed(given).floats();
    return mask == null ? null : mask.apply("flatten_2d", 1);
  }

  private static Signal dense(OutputLayer layer, Site site) {
    Signal x = Dropouts.input(layer, site);
    Value mask = rowMask(site);
    Value sums = site.biased(x.ofRank(2).with("matmul", site.weight("W"))).masked(mask);
    return x.with(finish(layer, site, sums, mask, labels -> labels).masked(mask));
  }

  private static Signal plain(LossLayer layer, Site site) {
    Value mask = rowMask(site);
    return site.input()
        .with(finish(layer, site, site.input().ofRank(2), mask, labels -> labels).masked(mask));
  }

  /** Returns the labels' mask with a row for each step of each example, or else the other mask. */
  private static Value stepMask(Site site, RNNFormat format, Value other) {
    INDArray given = site.share.labelMask;
    Value mask = given == null ? other : site.draft().feed(given).floats();
    if (given != null && given.rank() == 3) {
      return Signal.timeFirst(mask, format).rows();
    }
    return mask == null ? null : mask.permuted(1, 0).reshaped(-1, 1);
  }

  private static Signal sequence(
      BaseLayer layer, Site site, Value sums, Value mask, RNNFormat format) {
    UnaryOperator<Value> arrange =
        labels -> site.share.labels.rank() == 3 ? Signal.timeFirst(labels, format).rows() : labels;
    Value rows = finish(layer, site, sums, mask, arrange);
    return new Signal(Signal.sequenceOf(rows, site.input().value.size(0), format), 3, null, null);
  }

  private static Signal recurrent(RnnOutputLayer layer, Site site) {
    RNNFormat format = layer.getRnnDataFormat();
    Signal x = site.input();
    Value rows =
        Dropouts.input(layer, site.taking(x.with(Signal.timeFirst(x.ofRank(3), format).rows(), 2)))
            .value;
    Value mask = stepMask(site, format, null);
    return sequence(
        layer, site, site.biased(rows.with("matmul", site.weight("W"))).masked(mask), mask, format);
  }

  private static Signal plainRecurrent(RnnLossLayer layer, Site site) {
    RNNFormat format = layer.getRnnDataFormat();
    Value rows = Signal.timeFirst(site.input().ofRank(3), format).rows();
    return sequence(layer, site, rows, stepMask(site, format, site.input().mask), format);
  }

  private static Signal images(CnnLossLayer layer, Site site) {
    boolean turns = layer.getFormat() != CNN2DFormat.NHWC;
    UnaryOperator<Value> arrange = images -> turns ? images.permuted(0, 2, 3, 1) : images;
    Signal x = site.input();
    INDArray given = site.share.labelMask;
    Value mask = given == null ? x.mask : site.draft().feed(given).floats();
    if (mask != null) {
      int rank = given == null ? x.maskShape.length : given.rank();
      mask =
          rank == 4
              ? arrange.apply(mask)
              : rank == 3 ? mask.apply("expand_dims", 3) : mask.reshaped(-1, 1, 1, 1);
    }
    Value y = finish(layer, site, arrange.apply(x.ofRank(4)), mask, arrange);
    return new Signal(turns ? y.permuted(0, 3, 1, 2) : y, 4, null, null);
  }
}
