package dev.jarosite.differential;

import static org.deeplearning4j.nn.conf.ConvolutionMode.Same;
import static org.deeplearning4j.nn.conf.ConvolutionMode.Truncate;
import static org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction.MSE;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.distribution.NormalDistribution;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.AutoEncoder;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.CapsuleLayer;
import org.deeplearning4j.nn.conf.layers.CapsuleStrengthLayer;
import org.deeplearning4j.nn.conf.layers.CenterLossOutputLayer;
import org.deeplearning4j.nn.conf.layers.Cnn3DLossLayer;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.Convolution1DLayer;
import org.deeplearning4j.nn.conf.layers.Convolution3D;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.Deconvolution2D;
import org.deeplearning4j.nn.conf.layers.Deconvolution3D;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DepthwiseConvolution2D;
import org.deeplearning4j.nn.conf.layers.DropoutLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.GravesBidirectionalLSTM;
import org.deeplearning4j.nn.conf.layers.GravesLSTM;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LearnedSelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.LocalResponseNormalization;
import org.deeplearning4j.nn.conf.layers.LocallyConnected1D;
import org.deeplearning4j.nn.conf.layers.LocallyConnected2D;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.PReLULayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.PrimaryCapsules;
import org.deeplearning4j.nn.conf.layers.RecurrentAttentionLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.SelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.SeparableConvolution2D;
import org.deeplearning4j.nn.conf.layers.SpaceToBatchLayer;
import org.deeplearning4j.nn.conf.layers.SpaceToDepthLayer;
import org.deeplearning4j.nn.conf.layers.Subsampling1DLayer;
import org.deeplearning4j.nn.conf.layers.Subsampling3DLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.Upsampling1D;
import org.deeplearning4j.nn.conf.layers.Upsampling2D;
import org.deeplearning4j.nn.conf.layers.Upsampling3D;
import org.deeplearning4j.nn.conf.layers.ZeroPadding1DLayer;
import org.deeplearning4j.nn.conf.layers.ZeroPadding3DLayer;
import org.deeplearning4j.nn.conf.layers.ZeroPaddingLayer;
import org.deeplearning4j.nn.conf.layers.convolutional.Cropping1D;
import org.deeplearning4j.nn.conf.layers.convolutional.Cropping2D;
import org.deeplearning4j.nn.conf.layers.convolutional.Cropping3D;
import org.deeplearning4j.nn.conf.layers.misc.ElementWiseMultiplicationLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.conf.layers.misc.RepeatVector;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.conf.layers.recurrent.TimeDistributed;
import org.deeplearning4j.nn.conf.layers.util.MaskLayer;
import org.deeplearning4j.nn.conf.layers.util.MaskZeroLayer;
import org.deeplearning4j.nn.conf.layers.variational.VariationalAutoencoder;
import org.deeplearning4j.nn.conf.weightnoise.WeightNoise;
import org.nd4j.linalg.activations.Activation;

/** A small network around each of DL4J's layers, in the modes that take different paths. */
final class Networks {
  private static final InputType VECTOR = InputType.feedForward(4);
  private static final InputType SEQUENCE = InputType.recurrent(3, 6);
  private static final InputType IMAGE = InputType.convolutional(6, 6, 2);
  private static final InputType IMAGE_NHWC = InputType.convolutional(6, 6, 2, CNN2DFormat.NHWC);
  private static final InputType VOLUME =
      InputType.convolutional3D(Convolution3D.DataFormat.NCDHW, 3, 4, 4, 2);

  private final List<Network> all = new ArrayList<>();

  private Networks() {}

  static List<Network> all() {
    Networks networks = new Networks();
    networks.addDense();
    networks.addRecurrent();
    networks.addSequenceWindows();
    networks.addImageWindows(IMAGE, CNN2DFormat.NCHW);
    networks.addImageWindows(IMAGE_NHWC, CNN2DFormat.NHWC);
    networks.addImageOthers();
    networks.addVolumes();
    return networks.all;
  }

  private Network add(String name, InputType input, Supplier<Layer> layer) {
    Network network = new Network(name, input, layer);
    all.add(network);
    return network;
  }

  private void addDense() {
    for (Activation activation : Activation.values()) {
      // RReLU draws its slopes anew on each pass, so it has no gradient to check.
      if (activation != Activation.RRELU) {
        add("activation " + activation, VECTOR, () -> new ActivationLayer(activation));
      }
    }
    add(
        "dense with layer norm",
        VECTOR,
        () -> new DenseLayer.Builder().nOut(5).hasLayerNorm(true).build());
    add("autoencoder", VECTOR, () -> new AutoEncoder.Builder().nOut(3).build());
    add(
        "variational autoencoder",
        VECTOR,
        () ->
            new VariationalAutoencoder.Builder()
                .nOut(2)
                .encoderLayerSizes(3)
                .decoderLayerSizes(3)
                .build());
    add("dropout", VECTOR, () -> new DropoutLayer.Builder(0.7).build());
    add("PReLU", VECTOR, () -> new PReLULayer.Builder().inputShape(4).build());
    add(
        "element-wise product",
        VECTOR,
        () -> new ElementWiseMultiplicationLayer.Builder().nIn(4).nOut(4).build());
    add("frozen", VECTOR, () -> new FrozenLayer(new DenseLayer.Builder().nOut(3).build()))
        .withoutLead();
    add(
        "frozen with backprop",
        VECTOR,
        () -> new FrozenLayerWithBackprop(new DenseLayer.Builder().nOut(3).build()));
    add("mask", VECTOR, MaskLayer::new);
    add("repeat vector", VECTOR, () -> new RepeatVector.Builder<>().repetitionFactor(3).build());
    add(
            "embedding",
            InputType.feedForward(1),
            () -> new EmbeddingLayer.Builder().nIn(5).nOut(3).build())
        .readingIndices();
    add(
            "embedding sequence",
            InputType.recurrent(1, 1),
            () -> new EmbeddingSequenceLayer.Builder().nIn(5).nOut(3).build())
        .readingIndices();
    add("loss", VECTOR, () -> new LossLayer.Builder(MSE).build());
    add(
        "centre loss",
        VECTOR,
        () -> new CenterLossOutputLayer.Builder(MSE).nOut(3).alpha(1).gradientCheck(true).build());
  }

  private void addRecurrent() {
    add("simple RNN", SEQUENCE, () -> new SimpleRnn.Builder().nOut(4).build());
    add("LSTM", SEQUENCE, () -> new LSTM.Builder().nOut(4).build());
    add("Graves LSTM", SEQUENCE, () -> new GravesLSTM.Builder().nOut(4).build());
    add(
        "bidirectional Graves LSTM",
        SEQUENCE,
        () -> new GravesBidirectionalLSTM.Builder().nOut(3).build());
    add("bidirectional", SEQUENCE, () -> new Bidirectional(new LSTM.Builder().nOut(2).build()));
    add("last time step", SEQUENCE, () -> new LastTimeStep(new LSTM.Builder().nOut(2).build()));
    add(
        "time distributed",
        SEQUENCE,
        () -> new TimeDistributed(new DenseLayer.Builder().nOut(2).build()));
    add("mask zero", SEQUENCE, () -> new MaskZeroLayer(new LSTM.Builder().nOut(2).build(), 0));
    add(
        "self attention",
        SEQUENCE,
        () -> new SelfAttentionLayer.Builder().nOut(4).nHeads(2).projectInput(true).build());
    // Stock's scatter_update refuses the call that this layer makes.
    add(
            "learned self attention",
            SEQUENCE,
            () ->
                new LearnedSelfAttentionLayer.Builder()
                    .nOut(4)
                    .nHeads(2)
                    .nQueries(2)
                    .projectInput(true)
                    .build())
        .refusedByStock();
    add(
        "recurrent attention",
        SEQUENCE,
        () -> new RecurrentAttentionLayer.Builder().nOut(4).nHeads(2).projectInput(true).build());
    add("RNN loss", SEQUENCE, () -> new RnnLossLayer.Builder(MSE).build());
    add("capsule", SEQUENCE, () -> new CapsuleLayer.Builder(2, 3, 2).build()).withoutLead();
    add("capsule strength", SEQUENCE, () -> new CapsuleStrengthLayer.Builder().build());
  }

  private void addSequenceWindows() {
    for (ConvolutionMode mode : List.of(Truncate, Same, ConvolutionMode.Causal)) {
      add(
          "convolution 1D " + mode,
          SEQUENCE,
          () -> new Convolution1DLayer.Builder(3).nOut(2).convolutionMode(mode).build());
      add(
          "subsampling 1D " + mode,
          SEQUENCE,
          () -> new Subsampling1DLayer.Builder(3, 1).convolutionMode(mode).build());
    }
    for (PoolingType type : PoolingType.values()) {
      add("global pooling " + type, SEQUENCE, () -> new GlobalPoolingLayer.Builder(type).build());
    }
    add("upsampling 1D", SEQUENCE, () -> new Upsampling1D.Builder(2).build());
    add("zero padding 1D", SEQUENCE, () -> new ZeroPadding1DLayer(1, 2));
    add("cropping 1D", SEQUENCE, () -> new Cropping1D(1, 2));
    add(
        "locally connected 1D",
        SEQUENCE,
        () -> new LocallyConnected1D.Builder().kernelSize(2).stride(1).nOut(2).build());
  }

  private void addImageWindows(InputType input, CNN2DFormat format) {
    for (ConvolutionMode mode : List.of(Truncate, Same)) {
      String variant = " " + mode + " " + format;
      int padding = mode == Same ? 0 : 1;
      add(
          "convolution" + variant,
          input,
          () ->
              new ConvolutionLayer.Builder(3, 2)
                  .stride(2, 1)
                  .padding(padding, 0)
                  .dilation(1, 2)
                  .nOut(3)
                  .cudnnAllowFallback(false)
                  .convolutionMode(mode)
                  .dataFormat(format)
                  .build());
      add(
          "depthwise" + variant,
          input,
          () ->
              new DepthwiseConvolution2D.Builder(2, 3)
                  .depthMultiplier(2)
                  .convolutionMode(mode)
                  .dataFormat(format)
                  .build());
      add(
          "separable" + variant,
          input,
          () ->
              new SeparableConvolution2D.Builder(3, 3)
                  .depthMultiplier(2)
                  .nOut(3)
                  .convolutionMode(mode)
                  .dataFormat(format)
                  .build());
      add(
          "deconvolution" + variant,
          input,
          () ->
              new Deconvolution2D.Builder(2, 2)
                  .stride(2, 2)
                  .nOut(2)
                  .convolutionMode(mode)
                  .dataFormat(format)
                  .build());
      add(
          "average that counts padding" + variant,
          input,
          () -> {
            SubsamplingLayer layer =
                new SubsamplingLayer.Builder(PoolingType.AVG)
                    .kernelSize(3, 3)
                    .padding(padding, padding)
                    .convolutionMode(mode)
                    .dataFormat(format)
                    .build();
            layer.setAvgPoolIncludePadInDivisor(true);
            return layer;
          });
      for (PoolingType type : List.of(PoolingType.MAX, PoolingType.AVG, PoolingType.PNORM)) {
        add(
            "subsampling " + type + variant,
            input,
            () ->
                new SubsamplingLayer.Builder(type)
                    .kernelSize(3, 3)
                    .stride(2, 2)
                    .padding(padding, padding)
                    .pnorm(2)
                    .convolutionMode(mode)
                    .dataFormat(format)
                    .build());
      }
    }
    add(
        "batch norm " + format,
        input,
        () ->
            new BatchNormalization.Builder()
                .eps(0.1)
                .dataFormat(format)
                .cudnnAllowFallback(false)
                .build());
    add(
        "batch norm of vectors " + format,
        VECTOR,
        () -> new BatchNormalization.Builder().dataFormat(format).build());
    add(
        "upsampling " + format,
        input,
        () -> new Upsampling2D.Builder(2).dataFormat(format).build());
    add(
        "space to depth " + format,
        input,
        () -> new SpaceToDepthLayer.Builder<>(2, format).build());
  }

  private void addImageOthers() {
    add(
        "convolution with dropout",
        IMAGE,
        () -> new ConvolutionLayer.Builder(2, 2).nOut(2).dropOut(0.7).build());
    add(
        "convolution with weight noise",
        IMAGE,
        () ->
            new ConvolutionLayer.Builder(2, 2)
                .nOut(2)
                .weightNoise(new WeightNoise(new NormalDistribution(0, 0.1)))
                .build());
    add(
        "convolution with swish",
        IMAGE_NHWC,
        () ->
            new ConvolutionLayer.Builder(2, 2)
                .nOut(2)
                .dataFormat(CNN2DFormat.NHWC)
                .activation(Activation.SWISH)
                .build());
    add(
        "convolution without bias",
        IMAGE,
        () -> new ConvolutionLayer.Builder(2, 2).nOut(2).hasBias(false).build());
    add(
        "batch norm with fixed gain",
        IMAGE,
        () -> new BatchNormalization.Builder().lockGammaBeta(true).build());
    add(
        "batch norm with plain variance",
        IMAGE,
        () -> new BatchNormalization.Builder().useLogStd(false).build());
    add(
        "local response norm",
        IMAGE,
        () -> new LocalResponseNormalization.Builder().n(3).alpha(0.5).build());
    add("global pooling 2D", IMAGE, () -> new GlobalPoolingLayer.Builder(PoolingType.AVG).build());
    add("zero padding", IMAGE, () -> new ZeroPaddingLayer(1, 0, 2, 1));
    add("cropping", IMAGE, () -> new Cropping2D(1, 0, 2, 1));
    add("space to batch", IMAGE, () -> new SpaceToBatchLayer.Builder<>(new int[] {2, 2}).build());
    add(
        "locally connected 2D",
        IMAGE,
        () -> new LocallyConnected2D.Builder().kernelSize(4, 4).stride(2, 2).nOut(2).build());
    add(
        "primary capsules",
        IMAGE,
        () -> new PrimaryCapsules.Builder(2, 2).kernelSize(3, 3).stride(2, 2).build());
    add("CNN loss", IMAGE, () -> new CnnLossLayer.Builder(MSE).build());
  }

  private void addVolumes() {
    add(
        "convolution 3D",
        VOLUME,
        () -> new Convolution3D.Builder(2, 2, 3).nOut(2).convolutionMode(Same).build());
    add(
        "deconvolution 3D",
        VOLUME,
        () ->
            new Deconvolution3D.Builder()
                .kernelSize(2, 2, 2)
                .nOut(2)
                .dataFormat(Convolution3D.DataFormat.NCDHW)
                .build());
    for (Subsampling3DLayer.PoolingType type : Subsampling3DLayer.PoolingType.values()) {
      add(
          "subsampling 3D " + type,
          VOLUME,
          () -> new Subsampling3DLayer.Builder(type).kernelSize(2, 2, 2).stride(1, 2, 2).build());
    }
    add("upsampling 3D", VOLUME, () -> new Upsampling3D.Builder(2).build());
    add("zero padding 3D", VOLUME, () -> new ZeroPadding3DLayer.Builder(1, 0, 1).build());
    add("cropping 3D", VOLUME, () -> new Cropping3D(0, 1, 1));
    add(
        "CNN loss 3D",
        VOLUME,
        () -> new Cnn3DLossLayer.Builder(Convolution3D.DataFormat.NCDHW).lossFunction(MSE).build());
  }
}
