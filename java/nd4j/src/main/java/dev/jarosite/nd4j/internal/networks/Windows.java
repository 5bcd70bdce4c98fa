package dev.jarosite.nd4j.internal.networks;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.Convolution1D;
import org.deeplearning4j.nn.conf.layers.Convolution1DLayer;
import org.deeplearning4j.nn.conf.layers.Convolution2D;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DepthwiseConvolution2D;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LocalResponseNormalization;
import org.deeplearning4j.nn.conf.layers.Pooling1D;
import org.deeplearning4j.nn.conf.layers.Pooling2D;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.SeparableConvolution2D;
import org.deeplearning4j.nn.conf.layers.Subsampling1DLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.Upsampling2D;
import org.deeplearning4j.nn.conf.layers.ZeroPaddingLayer;

/** The layers that slide a window, and others on images. */
final class Windows {
  private static final int KERNEL_IN_OUT = 0;
  private static final int OUT_IN_KERNEL = 1;

  private Windows() {}

  static void addTo(Table<Site, Signal> rules) {
    rules.put(
        ConvolutionLayer.class, (own, site) -> convolution(own, site, "conv2d", OUT_IN_KERNEL));
    rules.put(Convolution2D.class, (own, site) -> convolution(own, site, "conv2d", OUT_IN_KERNEL));
    rules.put(
        DepthwiseConvolution2D.class,
        (own, site) -> convolution(own, site, "depthwise_conv2d", KERNEL_IN_OUT));
    rules.put(
        SeparableConvolution2D.class,
        (own, site) -> convolution(own, site, "sconv2d", OUT_IN_KERNEL));
    rules.put(Convolution1DLayer.class, Windows::convolution1d);
    rules.put(Convolution1D.class, Windows::convolution1d);
    rules.put(SubsamplingLayer.class, Windows::pooling);
    rules.put(Pooling2D.class, Windows::pooling);
    rules.put(Subsampling1DLayer.class, Windows::pooling1d);
    rules.put(Pooling1D.class, Windows::pooling1d);
    rules.put(GlobalPoolingLayer.class, Windows::globalPooling);
    rules.put(ZeroPaddingLayer.class, Windows::padding);
    rules.put(Upsampling2D.class, Windows::upsampling);
    rules.put(LocalResponseNormalization.class, Windows::responseNorm);
  }

  /** The kernel, the stride, the padding and the dilation, each for every axis, and the mode. */
  private static final class Window {
    private final int[][] settings;
    private final ConvolutionMode mode;

    Window(ConvolutionMode mode, int[]... settings) {
      this.mode = mode;
      this.settings = settings;
    }

    static Window of(ConvolutionLayer own) {
      return new Window(
          own.getConvolutionMode(),
          own.getKernelSize(),
          own.getStride(),
          own.getPadding(),
          own.getDilation());
    }

    static Window of(SubsamplingLayer own) {
      return new Window(
          own.getConvolutionMode(),
          own.getKernelSize(),
          own.getStride(),
          own.getPadding(),
          own.getDilation());
    }

    /** Returns a window that leaves a plane's axes alone, except those that it is told to keep. */
    Window along(boolean... kept) {
      int[][] changed = new int[settings.length][kept.length];
      for (int setting = 0; setting < settings.length; setting++) {
        for (int axis = 0; axis < kept.length; axis++) {
          changed[setting][axis] = kept[axis] ? settings[setting][axis] : setting == 2 ? 0 : 1;
        }
      }
      return new Window(mode, changed);
    }

    /** Returns the integers of one of ND4J's ops, which end with some of its own. */
    long[] arguments(long... last) {
      int code = mode == ConvolutionMode.Same ? 1 : mode == ConvolutionMode.Causal ? 2 : 0;
      LongStream own = Arrays.stream(settings).flatMapToInt(Arrays::stream).asLongStream();
      return LongStream.concat(LongStream.concat(own, LongStream.of(code)), Arrays.stream(last))
          .toArray();
    }

    /** A position of the result counts if any that it sees does. */
    Signal reducingImageMask(Signal x) {
      if (x.mask == null || x.maskShape.length != 4) {
        return x;
      }
      Window own = along(x.maskShape[2] > 1, x.maskShape[3] > 1);
      return x.withMask(x.mask.apply("maxpool2d", own.arguments(0, 0)));
    }

    Signal reducingSequenceMask(Signal x) {
      if (x.mask == null || (mode == ConvolutionMode.Causal && settings[1][0] == 1)) {
        return x;
      }
      Value images = x.mask.apply("expand_dims", 1).apply("expand_dims", 3);
      return x.withMask(
          images.apply("maxpool2d", along(true, false).arguments(0, 0)).apply("flatten_2d", 1));
    }
  }

  private static int channelsCode(CNN2DFormat format) {
    return format == CNN2DFormat.NHWC ? 1 : 0;
  }

  private static Value[] operands(Site site, Value... first) {
    Value bias = site.weight("b");
    return Stream.concat(Arrays.stream(first), Stream.of(bias == null ? null : bias.reshaped(-1)))
        .filter(Objects::nonNull)
        .toArray(Value[]::new);
  }

  private static Signal convolution(ConvolutionLayer layer, Site site, String op, int format) {
    Signal x = Dropouts.input(layer, site);
    Window window = Window.of(layer);
    Value sums =
        site.draft()
            .op(op, operands(site, x.ofRank(4), site.weight("W"), site.weight("pW")))
            .integers(window.arguments(channelsCode(layer.getCnn2dDataFormat()), format))
            .result();
    return window.reducingImageMask(x.with(Activations.RULES.apply(layer.getActivationFn(), sums)));
  }

  private static Signal convolution1d(Convolution1DLayer layer, Site site) {
    Signal x = Dropouts.input(layer, site);
    Window window = Window.of(layer);
    // DL4J declares [out, in, kernel, 1], and reads that memory as [kernel, in, out].
    long[] shape = site.array("W").shape();
    Value weights = site.weight("W").reshaped(shape[2], shape[1], shape[0]);
    int channels = layer.getRnnDataFormat() == RNNFormat.NWC ? 1 : 0;
    Value sums =
        site.draft()
            .op("conv1d", operands(site, x.ofRank(3), weights))
            .integers(window.along(true).arguments(channels, KERNEL_IN_OUT))
            .result();
    return window.reducingSequenceMask(
        x.with(Activations.RULES.apply(layer.getActivationFn(), sums)));
  }

  private static Value pooled(SubsamplingLayer layer, Value images, Window window) {
    int channels = channelsCode(layer.getCnn2dDataFormat());
    switch (layer.getPoolingType()) {
      case MAX:
        return images.apply("maxpool2d", window.arguments(0, channels));
      case AVG:
        return images.apply(
            "avgpool2d", window.arguments(layer.isAvgPoolIncludePadInDivisor() ? 1 : 0, channels));
      default:
        return images.apply("pnormpool2d", window.arguments(layer.getPnorm(), channels));
    }
  }

  private static Signal pooling(SubsamplingLayer layer, Site site) {
    Signal x = site.input();
    Window window = Window.of(layer);
    return window.reducingImageMask(x.with(pooled(layer, x.ofRank(4), window)));
  }

  private static Signal pooling1d(Subsampling1DLayer layer, Site site) {
    Signal x = site.input();
    Window window = Window.of(layer);
    int added = layer.getCnn2dDataFormat() == CNN2DFormat.NHWC ? 2 : 3;
    Value images =
        pooled(layer, x.ofRank(3).apply("expand_dims", added), window.along(true, false));
    return window.reducingSequenceMask(x.with(images.apply("squeeze", added)));
  }

  private static Signal globalPooling(GlobalPoolingLayer layer, Site site) {
    Signal input = site.input();
    Value x = input.rank == 3 ? input.value : input.ofRank(4);
    long[] axes = LongStream.range(2, input.rank).toArray();
    Value mask =
        input.mask == null || input.rank == 4 ? input.mask : input.mask.apply("expand_dims", 1);
    if (mask == null && layer.getPoolingDimensions() != null) {
      axes = Arrays.stream(layer.getPoolingDimensions()).asLongStream().toArray();
    }
    Value y = reduced(layer, x, mask, axes);
    int rank = input.rank - axes.length;
    for (; !layer.isCollapseDimensions() && rank < input.rank; rank++) {
      y = y.apply("expand_dims", -1);
    }
    return new Signal(y, rank, null, null);
  }

  private static Value reduced(GlobalPoolingLayer layer, Value x, Value mask, long[] axes) {
    if (layer.getPoolingType() == PoolingType.MAX) {
      Value lowest = x.draft.number(Double.NEGATIVE_INFINITY);
      return (mask == null ? x : x.draft.op("pick", x, lowest, mask).result())
          .apply("reduce_max", axes);
    } else if (layer.getPoolingType() == PoolingType.AVG) {
      return mask == null
          ? x.apply("reduce_mean", axes)
          : x.mul(mask).sum(axes).div(mask.sum(axes));
    } else if (layer.getPoolingType() == PoolingType.SUM) {
      return x.masked(mask).sum(axes);
    }
    Value sums = x.masked(mask).apply("abs").with("Pow", layer.getPnorm()).sum(axes);
    return x.draft.op("root", sums).floats(layer.getPnorm()).result();
  }

  private static Signal padding(ZeroPaddingLayer layer, Site site) {
    Draft draft = site.draft();
    Value[] amounts = new Value[8];
    Arrays.fill(amounts, draft.integer(0));
    int first = layer.getDataFormat() == CNN2DFormat.NHWC ? 2 : 4;
    for (int side = 0; side < 4; side++) {
      amounts[first + side] = draft.integer(layer.getPadding()[side]);
    }
    Value table = draft.op("stack", amounts).result().reshaped(4, 2);
    return site.input().with(draft.op("pad", site.input().ofRank(4), table).integers(0).result());
  }

  private static Signal upsampling(Upsampling2D layer, Site site) {
    int[] size = layer.getSize();
    int channelsFirst = 1 - channelsCode(layer.getFormat());
    return site.input()
        .with(site.input().ofRank(4).apply("upsampling2d", size[0], size[1], channelsFirst));
  }

  private static Signal responseNorm(LocalResponseNormalization layer, Site site) {
    boolean turns = layer.getDataFormat() != CNN2DFormat.NHWC;
    Value x = site.input().ofRank(4);
    Value y =
        site.draft()
            .op("lrn", turns ? x.permuted(0, 2, 3, 1) : x)
            .integers((int) layer.getN() / 2)
            .floats(layer.getK(), layer.getAlpha(), layer.getBeta())
            .result();
    return site.input().with(turns ? y.permuted(0, 3, 1, 2) : y);
  }
}
