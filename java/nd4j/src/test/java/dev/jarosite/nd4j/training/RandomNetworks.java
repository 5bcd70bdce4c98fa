package dev.jarosite.nd4j.training;

import java.util.ArrayList;
import java.util.List;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration.GraphBuilder;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.graph.AttentionVertex;
import org.deeplearning4j.nn.conf.graph.ElementWiseVertex;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.graph.ScaleVertex;
import org.deeplearning4j.nn.conf.graph.ShiftVertex;
import org.deeplearning4j.nn.conf.graph.SubsetVertex;
import org.deeplearning4j.nn.conf.graph.rnn.LastTimeStepVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.Convolution1DLayer;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DepthwiseConvolution2D;
import org.deeplearning4j.nn.conf.layers.DropoutLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LearnedSelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.LocalResponseNormalization;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.SelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.SeparableConvolution2D;
import org.deeplearning4j.nn.conf.layers.Subsampling1DLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.Upsampling2D;
import org.deeplearning4j.nn.conf.layers.ZeroPaddingLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.lossfunctions.ILossFunction;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;
import org.nd4j.linalg.lossfunctions.impl.LossBinaryXENT;
import org.nd4j.linalg.lossfunctions.impl.LossMCXENT;
import org.nd4j.linalg.lossfunctions.impl.LossMSE;
import org.nd4j.linalg.lossfunctions.impl.LossWasserstein;

/** Draws small networks of every layer that {@code Trainer} covers. */
final class RandomNetworks extends RandomSettings {
  private static final int CLASSES = 3;
  private static final int STEPS = 7;
  private static final String DOUBLED = "attention doubles its gradients";

  /** Why DL4J's step is not what the network's score and settings call for, or null. */
  String fault;

  /** A loss layer takes its score in a step from an input that its gradient has overwritten. */
  boolean scoresRightly = true;

  private final List<Layer> layers = new ArrayList<>();
  private boolean isLocked;

  RandomNetworks(int seed, DataType type, boolean isPlain) {
    super(seed, type, isPlain);
  }

  Subject of(String family) {
    switch (family) {
      case "dense":
        return dense();
      case "images":
        return images();
      case "sequences":
        return sequences();
      default:
        return graph();
    }
  }

  private Subject list(
      NeuralNetConfiguration.Builder settings, InputType input, INDArray... parts) {
    // DL4J lets the gradients of a locked batch norm outlive their workspace.
    settings.trainingWorkspaceMode(isLocked ? WorkspaceMode.NONE : WorkspaceMode.ENABLED);
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            settings
                .list(layers.toArray(new Layer[0]))
                .setInputType(input)
                .validateOutputLayerConfig(false)
                .build());
    return new Subject(network, new MultiDataSet(parts[0], parts[1], parts[2], parts[3]));
  }

  private static Layer classifier() {
    return new OutputLayer.Builder(LossFunction.MCXENT)
        .nOut(CLASSES)
        .activation(Activation.SOFTMAX)
        .build();
  }

  private Layer batchNorm() {
    isLocked = oneIn(5);
    return new BatchNormalization.Builder()
        .useLogStd(oneIn(2))
        .decay(0.8)
        .eps(1e-2)
        .lockGammaBeta(isLocked)
        .build();
  }

  private Subject dense() {
    int first = below(5);
    boolean normalizes = oneIn(3);
    if (first == 0) {
      layers.add(
          new EmbeddingLayer.Builder()
              .nIn(4)
              .nOut(4)
              .hasBias(oneIn(2))
              .activation(smooth())
              .build());
    } else if (first == 1) {
      layers.add(
          new FrozenLayer(
              new DenseLayer.Builder().nIn(4).nOut(4).activation(smooth()).dropOut(0.5).build()));
    }
    layers.add(
        new DenseLayer.Builder()
            .nOut(6)
            .hasBias(!oneIn(4))
            .hasLayerNorm(oneIn(4))
            .activation(anyActivation())
            .dropOut(dropout())
            .build());
    if (normalizes) {
      layers.add(batchNorm());
      layers.add(new ActivationLayer(pick(Activation.RELU, Activation.TANH)));
    } else if (oneIn(3)) {
      layers.add(new DropoutLayer.Builder(isPlain ? 1 : 0.7).build());
    }
    INDArray labels = addAnyLoss();
    INDArray features = first == 0 ? indices(4, EXAMPLES, 1) : uniform(-1, 1, EXAMPLES, 4);
    INDArray mask = oneIn(3) ? lengthsMask(EXAMPLES).getRow(1).dup().reshape(EXAMPLES, 1) : null;
    NeuralNetConfiguration.Builder settings = normalizes ? settings() : sensitiveSettings();
    settings.miniBatch(!oneIn(6) || isPlain);
    return list(settings, InputType.feedForward(4), features, labels, null, mask);
  }

  /** Returns labels for it. */
  private INDArray addAnyLoss() {
    INDArray weights = uniform(0.5, 2, 1, CLASSES);
    Object any =
        inTurn(
            LossFunction.MCXENT,
            LossFunction.NEGATIVELOGLIKELIHOOD,
            LossFunction.SPARSE_MCXENT,
            LossFunction.XENT,
            LossFunction.MSE,
            LossFunction.L1,
            LossFunction.L2,
            LossFunction.MEAN_ABSOLUTE_ERROR,
            LossFunction.MEAN_ABSOLUTE_PERCENTAGE_ERROR,
            LossFunction.MEAN_SQUARED_LOGARITHMIC_ERROR,
            LossFunction.HINGE,
            LossFunction.SQUARED_HINGE,
            LossFunction.POISSON,
            LossFunction.KL_DIVERGENCE,
            LossFunction.COSINE_PROXIMITY,
            new LossWasserstein(),
            new LossMCXENT(weights),
            new LossBinaryXENT(weights),
            new LossMSE(weights));
    ILossFunction loss =
        any instanceof LossFunction ? ((LossFunction) any).getILossFunction() : (ILossFunction) any;
    Activation activation = loss instanceof LossMCXENT ? Activation.SOFTMAX : Activation.SIGMOID;
    if (oneIn(4)) {
      layers.add(new DenseLayer.Builder().nOut(CLASSES).build());
      scoresRightly = false;
      layers.add(new LossLayer.Builder(loss).activation(activation).build());
    } else {
      layers.add(
          new OutputLayer.Builder(loss)
              .nOut(CLASSES)
              .activation(activation)
              .dropOut(dropout())
              .build());
    }
    return any == LossFunction.SPARSE_MCXENT
        ? indices(CLASSES, EXAMPLES, 1)
        : shares(1, EXAMPLES, CLASSES);
  }

  private Layer onImages(int kind, ConvolutionMode mode) {
    int[] kernel = {2 + below(2), 1 + below(2)};
    int[] stride = {1 + below(2), 1};
    int[] padding = {mode == ConvolutionMode.Same ? 0 : below(2), 0};
    int[] dilation = {1, 1 + below(2)};
    switch (kind) {
      case 0:
        return new ConvolutionLayer.Builder(kernel, stride, padding)
            .dilation(dilation)
            .nOut(3)
            .hasBias(oneIn(2))
            .activation(smooth())
            .build();
      case 1:
        return new DepthwiseConvolution2D.Builder(kernel, stride, padding)
            .depthMultiplier(1 + below(2))
            .hasBias(oneIn(2))
            .activation(smooth())
            .build();
      case 2:
        return new SeparableConvolution2D.Builder(kernel, stride, padding)
            .depthMultiplier(1 + below(2))
            .nOut(3)
            .activation(smooth())
            .build();
      case 3:
        return new SubsamplingLayer.Builder(
                pick(PoolingType.MAX, PoolingType.AVG, PoolingType.PNORM), kernel, stride, padding)
            .pnorm(2)
            .eps(1e-12)
            .avgPoolIncludePadInDivisor(oneIn(2))
            .build();
      case 4:
        return new ZeroPaddingLayer(1, 0, 0, 2);
      case 5:
        return new Upsampling2D.Builder().size(new int[] {1, 2}).build();
      case 6:
        fault = "the gradient of local response normalization is only near the true one";
        return new LocalResponseNormalization.Builder().n(3).alpha(0.1).build();
      default:
        return batchNorm();
    }
  }

  private Subject images() {
    ConvolutionMode mode = pick(ConvolutionMode.Same, ConvolutionMode.Truncate);
    CNN2DFormat format = oneIn(3) ? CNN2DFormat.NHWC : CNN2DFormat.NCHW;
    int kind = seed % 9;
    layers.add(onImages(below(3), mode));
    layers.add(onImages(kind, mode));
    if (kind == 8) {
      layers.add(new ActivationLayer(Activation.RELU));
    }
    boolean isFirst = format == CNN2DFormat.NCHW;
    INDArray features =
        isFirst ? uniform(-1, 1, EXAMPLES, 2, 9, 7) : uniform(-1, 1, EXAMPLES, 9, 7, 2);
    INDArray labels = shares(1, EXAMPLES, CLASSES);
    INDArray mask = null;
    InputType input = InputType.convolutional(9, 7, 2, format);
    NeuralNetConfiguration.Builder settings = settings().convolutionMode(mode);
    for (Layer layer : layers) {
      boolean isByChannel =
          layer instanceof DepthwiseConvolution2D || layer instanceof SeparableConvolution2D;
      if (isByChannel && ((ConvolutionLayer) layer).hasBias() && tellsBiasesApart) {
        fault = "the updater takes the layer's weights for its bias";
      }
    }
    int ending = below(4);
    if (ending == 0 && isFirst) {
      layers.add(new GlobalPoolingLayer.Builder(pick(PoolingType.values())).build());
      mask =
          kind < 3 && mode == ConvolutionMode.Same
              ? lengthsMask(7).reshape(EXAMPLES, 1, 1, 7)
              : null;
    } else if (ending == 1 && isFirst) {
      features = features.reshape(EXAMPLES, 2 * 9 * 7);
      input = InputType.convolutionalFlat(9, 7, 2);
    }
    if (ending == 2 && isFirst) {
      layers.add(
          new CnnLossLayer.Builder(LossFunction.MCXENT).activation(Activation.SOFTMAX).build());
      Subject subject = list(settings, input, features, labels, null, null);
      subject.batch.setLabels(0, shares(1, subject.usualOutput()[0].shape()));
      return subject;
    }
    layers.add(classifier());
    return list(settings, input, features, labels, mask, null);
  }

  @SuppressWarnings("deprecation")
  private Layer recurrent(RNNFormat format) {
    switch (below(5)) {
      case 0:
        return new SimpleRnn.Builder().nOut(3).activation(smooth()).dataFormat(format).build();
      case 1:
        return new org.deeplearning4j.nn.conf.layers.GravesLSTM.Builder()
            .nOut(3)
            .activation(smooth())
            .dataFormat(format)
            .build();
      case 2:
        return new LSTM.Builder()
            .nOut(3)
            .activation(smooth())
            .gateActivationFunction(Activation.HARDSIGMOID)
            .dataFormat(format)
            .build();
      default:
        return new LSTM.Builder().nOut(3).activation(Activation.TANH).dataFormat(format).build();
    }
  }

  private Subject sequences() {
    int kind = seed % 8;
    RNNFormat format = kind < 3 && oneIn(3) ? RNNFormat.NWC : RNNFormat.NCW;
    boolean isTimeLast = format == RNNFormat.NCW;
    INDArray mask = oneIn(2) ? lengthsMask(STEPS) : null;
    INDArray features =
        isTimeLast ? uniform(-1, 1, EXAMPLES, 4, STEPS) : uniform(-1, 1, EXAMPLES, STEPS, 4);
    InputType input = InputType.recurrent(4, STEPS, format);
    if (isTimeLast && oneIn(3)) {
      layers.add(
          new EmbeddingSequenceLayer.Builder()
              .nIn(6)
              .nOut(4)
              .inputLength(STEPS)
              .hasBias(oneIn(2))
              .build());
      features = indices(6, EXAMPLES, STEPS);
      input = InputType.feedForward(6);
    }
    boolean keepsSteps = kind < 5 && kind != 2;
    if (kind == 0) {
      layers.add(recurrent(format));
    } else if (kind == 1) {
      layers.add(new Bidirectional(pick(Bidirectional.Mode.values()), recurrent(format)));
    } else if (kind == 2) {
      layers.add(new LastTimeStep(recurrent(format)));
    } else if (kind == 3) {
      fault = DOUBLED;
      boolean projects = oneIn(2);
      layers.add(
          new SelfAttentionLayer.Builder()
              .nIn(4)
              .nOut(4)
              .nHeads(projects ? 2 : 1)
              .projectInput(projects)
              .build());
    } else if (kind == 4) {
      layers.add(recurrent(format));
      layers.add(new DenseLayer.Builder().nOut(4).activation(smooth()).build());
      layers.add(recurrent(format));
    } else if (kind == 5) {
      fault = DOUBLED;
      layers.add(
          new LearnedSelfAttentionLayer.Builder()
              .nIn(4)
              .nOut(4)
              .nHeads(2)
              .nQueries(2)
              .projectInput(true)
              .build());
    } else {
      ConvolutionMode mode =
          pick(ConvolutionMode.Same, ConvolutionMode.Truncate, ConvolutionMode.Causal);
      int stride = mode == ConvolutionMode.Causal ? 1 : 1 + below(2);
      layers.add(
          new Convolution1DLayer.Builder(2 + below(2), stride)
              .convolutionMode(mode)
              .nOut(3)
              .activation(smooth())
              .build());
      if (kind == 7) {
        layers.add(
            new Subsampling1DLayer.Builder(
                    pick(SubsamplingLayer.PoolingType.MAX, SubsamplingLayer.PoolingType.AVG), 2, 1)
                .build());
      }
    }
    if (keepsSteps && (!isTimeLast || oneIn(2))) {
      if (isTimeLast && oneIn(4)) {
        layers.add(new SimpleRnn.Builder().nOut(CLASSES).build());
        layers.add(
            new RnnLossLayer.Builder(LossFunction.MCXENT).activation(Activation.SOFTMAX).build());
      } else {
        layers.add(
            new RnnOutputLayer.Builder(LossFunction.MCXENT)
                .nOut(CLASSES)
                .activation(Activation.SOFTMAX)
                .dataFormat(format)
                .build());
      }
      INDArray labels =
          isTimeLast ? shares(1, EXAMPLES, CLASSES, STEPS) : shares(2, EXAMPLES, STEPS, CLASSES);
      return list(settings(), input, features, labels, mask, mask);
    }
    if (kind != 2) {
      layers.add(new GlobalPoolingLayer.Builder(pick(PoolingType.values())).build());
    }
    layers.add(classifier());
    return list(settings(), input, features, shares(1, EXAMPLES, CLASSES), mask, null);
  }

  private Subject graph() {
    GraphBuilder graph = settings().graphBuilder().addInputs("steps", "row");
    graph.setInputTypes(InputType.recurrent(4, STEPS), InputType.feedForward(3));
    graph.addLayer(
        "recurrent", new LSTM.Builder().nOut(4).activation(Activation.TANH).build(), "steps");
    String sequence = "recurrent";
    if (oneIn(2)) {
      fault = DOUBLED;
      sequence = "attention";
      graph.addVertex(
          sequence,
          new AttentionVertex.Builder()
              .nInQueries(4)
              .nInKeys(4)
              .nInValues(4)
              .nOut(4)
              .nHeads(2)
              .projectInput(true)
              .build(),
          "recurrent",
          "steps",
          "recurrent");
    }
    graph.addVertex("last", new LastTimeStepVertex("steps"), sequence);
    graph.addLayer("dense", new DenseLayer.Builder().nOut(4).activation(smooth()).build(), "row");
    String side = "dense";
    if (oneIn(3)) {
      fault = tellsBiasesApart ? "regularization moves frozen weights" : fault;
      side = "frozen";
      graph.addLayer(
          side,
          new FrozenLayerWithBackprop(
              new DenseLayer.Builder().nIn(4).nOut(4).activation(Activation.TANH).build()),
          "dense");
    }
    graph.addVertex(
        "both", new ElementWiseVertex(inTurn(ElementWiseVertex.Op.values())), "last", side);
    graph.addVertex(
        "changed",
        pick(new ScaleVertex(0.5), new ShiftVertex(0.5), new SubsetVertex(1, 2)),
        "both");
    graph.addVertex("merged", new MergeVertex(), "changed", "dense");
    graph.addLayer("class", classifier(), "merged");
    graph.addLayer("value", new OutputLayer.Builder(LossFunction.MSE).nOut(2).build(), "both");
    INDArray[] features = {uniform(-1, 1, EXAMPLES, 4, STEPS), uniform(-1, 1, EXAMPLES, 3)};
    INDArray[] labels = {shares(1, EXAMPLES, CLASSES), uniform(-1, 1, EXAMPLES, 2)};
    INDArray[] masks = oneIn(2) ? new INDArray[] {lengthsMask(STEPS), null} : null;
    return new Subject(
        new ComputationGraph(graph.setOutputs("class", "value").build()),
        new MultiDataSet(features, labels, masks, null));
  }
}
