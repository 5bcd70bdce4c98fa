package dev.jarosite.nd4j.internal.helpers;

import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.dl4j.Callers;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.AlgoMode;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.BwdDataAlgo;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.BwdFilterAlgo;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.FwdAlgo;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.layers.mkldnn.MKLDNNConvHelper;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.deeplearning4j.util.ConvolutionUtils;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** DL4J's own helper, which calls {@code conv2d} and its gradient, less what that gets wrong. */
public class ConvolutionHelp extends MKLDNNConvHelper {
  private final boolean serves;

  /** Whether the layer's last forward pass had no activation function. */
  private boolean isLinear;

  /** Whether the backward pass that is under way was given sums that were not computed. */
  private boolean hasSkipped;

  protected ConvolutionHelp(Object[] arguments) {
    super((DataType) arguments[0]);
    serves = HelperCalls.serves(arguments) && arguments[0] == DataType.FLOAT;
  }

  @Override
  public boolean checkSupported() {
    return serves;
  }

  @Override
  public INDArray activate(INDArray sums, IActivation function, boolean training) {
    isLinear = function.getClass() == ActivationIdentity.class;
    return super.activate(sums, function, training);
  }

  /**
   * The layer repeats its forward pass within its backward pass, for the slope of its activation
   * function. Without a function it reads only the shape of the result.
   */
  @Override
  public INDArray preOutput(
      INDArray input,
      INDArray weights,
      INDArray bias,
      int[] kernel,
      int[] strides,
      int[] padding,
      AlgoMode mode,
      FwdAlgo algorithm,
      ConvolutionMode convolutionMode,
      int[] dilation,
      CNN2DFormat format,
      LayerWorkspaceMgr workspaces) {
    hasSkipped = false;
    if (convolutionMode == ConvolutionMode.Causal) {
      return null;
    }
    if (isLinear && Callers.includeConvolutionGradient()) {
      int[] plane =
          ConvolutionUtils.getOutputSize(
              input, kernel, strides, padding, convolutionMode, dilation, format);
      long[] shape =
          format == CNN2DFormat.NCHW
              ? new long[] {input.size(0), weights.size(0), plane[0], plane[1]}
              : new long[] {input.size(0), plane[0], plane[1], weights.size(0)};
      hasSkipped = true;
      INDArray zero = workspaces.create(ArrayType.ACTIVATIONS, input.dataType(), 1);
      return Nd4j.create(zero.data(), shape, new long[4], 0, 'c');
    }
    return super.preOutput(
        input,
        weights,
        bias,
        kernel,
        strides,
        padding,
        mode,
        algorithm,
        convolutionMode,
        dilation,
        format,
        workspaces);
  }

  /** The layer forgets the noise of its weights only if it takes the gradient itself. */
  @Override
  public Pair<Gradient, INDArray> backpropGradient(
      INDArray input,
      INDArray weights,
      INDArray bias,
      INDArray delta,
      int[] kernel,
      int[] strides,
      int[] padding,
      INDArray ofBias,
      INDArray ofWeights,
      IActivation function,
      AlgoMode mode,
      BwdFilterAlgo filterAlgorithm,
      BwdDataAlgo dataAlgorithm,
      ConvolutionMode convolutionMode,
      int[] dilation,
      CNN2DFormat format,
      LayerWorkspaceMgr workspaces) {
    if (hasSkipped && function.getClass() != ActivationIdentity.class) {
      // An exception would make the layer go on with the wrong slope.
      throw new AssertionError(
          "conv2d: the activation function changed between the forward and the backward pass");
    }
    boolean isOwn = liesLike(weights, ofWeights) && (bias == null || liesLike(bias, ofBias));
    if (!isOwn || convolutionMode == ConvolutionMode.Causal) {
      return null;
    }
    return super.backpropGradient(
        input,
        weights,
        bias,
        delta,
        kernel,
        strides,
        padding,
        ofBias,
        ofWeights,
        function,
        mode,
        filterAlgorithm,
        dataAlgorithm,
        convolutionMode,
        dilation,
        format,
        workspaces);
  }

  /** A network's own weight is a part of its parameters, just where its gradient is of theirs. */
  private static boolean liesLike(INDArray weight, INDArray gradient) {
    JarositeBuffer own = JarositeBuffer.from(weight.data());
    JarositeBuffer other = JarositeBuffer.from(gradient.data());
    return own.byteOffset() == other.byteOffset()
        && own.memory().size() == other.memory().size()
        && own.memory().size() > weight.length() * own.elementType().width();
  }
}
