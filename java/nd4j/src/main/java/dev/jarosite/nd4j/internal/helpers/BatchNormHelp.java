package dev.jarosite.nd4j.internal.helpers;

import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import java.util.Map;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.gradient.DefaultGradient;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.layers.normalization.BatchNormalizationHelper;
import org.deeplearning4j.nn.params.BatchNormalizationParamInitializer;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Batch norm, with one op each way. */
public class BatchNormHelp implements BatchNormalizationHelper {
  private static final Op BY_BATCH = OpTable.named("normalized_by_batch");
  private static final Op BY_GIVEN = OpTable.named("batchnorm");
  private static final Op GRADIENT = OpTable.named("normalized_by_batch_gradient");

  private final boolean serves;

  /** Those that the last forward pass used. */
  private INDArray mean;

  private INDArray variance;
  private boolean areOfBatch;
  private int forwardAxis;

  /** The layer moves its running statistics towards these after a backward pass. */
  private INDArray batchMean;

  private INDArray batchVariance;

  protected BatchNormHelp(Object[] arguments) {
    serves = HelperCalls.serves(arguments);
  }

  @Override
  public boolean checkSupported() {
    return serves;
  }

  @Override
  public boolean checkSupported(double epsilon, boolean isLocked) {
    return serves && !isLocked;
  }

  @Override
  public Map<String, Long> helperMemoryUse() {
    return Map.of();
  }

  @Override
  public INDArray getMeanCache(DataType type) {
    return batchMean;
  }

  @Override
  public INDArray getVarCache(DataType type) {
    return batchVariance;
  }

  /** Vectors arrive as images of one pixel, and in the forward pass always with channels first. */
  private static int channelAxis(INDArray x, INDArray gain, CNN2DFormat format) {
    return format == CNN2DFormat.NHWC && x.size(3) == gain.length() ? 3 : 1;
  }

  @Override
  public INDArray preOutput(
      INDArray x,
      boolean training,
      long[] shape,
      INDArray gain,
      INDArray offset,
      INDArray runningMean,
      INDArray runningVariance,
      double decay,
      double epsilon,
      CNN2DFormat format,
      LayerWorkspaceMgr workspaces) {
    if (x.rank() != 4 || x.isEmpty()) {
      return null;
    }
    int axis = channelAxis(x, gain, format);
    INDArray y =
        workspaces.createUninitialized(ArrayType.ACTIVATIONS, x.dataType(), x.shape(), 'c');
    mean = HelperCalls.reused(mean, x.dataType(), gain.length());
    variance = HelperCalls.reused(variance, x.dataType(), gain.length());
    areOfBatch = training;
    forwardAxis = axis;
    batchMean = mean;
    batchVariance = variance;
    if (training) {
      HelperCalls.finish(
          HelperCalls.begin(BY_BATCH, x, gain, offset).integer(axis).floating(epsilon).bool(false),
          y,
          mean,
          variance);
    } else {
      mean.assign(runningMean.reshape(mean.shape()));
      variance.assign(runningVariance.reshape(mean.shape()));
      normalize(x, mean, gain, offset, axis, epsilon, y);
    }
    return y;
  }

  private void normalize(
      INDArray x,
      INDArray centre,
      INDArray gain,
      INDArray offset,
      int axis,
      double epsilon,
      INDArray y) {
    HelperCalls.finish(
        HelperCalls.begin(BY_GIVEN, x, centre, variance, gain, offset)
            .integer(1)
            .integer(1)
            .integer(axis)
            .floating(epsilon),
        y);
  }

  @Override
  public Pair<Gradient, INDArray> backpropGradient(
      INDArray x,
      INDArray ofOutput,
      long[] shape,
      INDArray gain,
      INDArray offset,
      INDArray ofGain,
      INDArray ofOffset,
      double epsilon,
      CNN2DFormat format,
      LayerWorkspaceMgr workspaces) {
    if (x.rank() != 4 || mean == null) {
      return null;
    }
    int axis = channelAxis(x, gain, format);
    INDArray ofInput =
        workspaces.createUninitialized(ArrayType.ACTIVATION_GRAD, x.dataType(), x.shape(), 'c');
    HelperCalls.finish(
        HelperCalls.begin(GRADIENT, x, ofOutput, gain, mean, variance)
            .integer(axis)
            .floating(epsilon),
        ofInput,
        ofGain,
        ofOffset);
    if (!areOfBatch) {
      // The running statistics do not depend on the input, though DL4J's own rule has them do so.
      INDArray zeros = Nd4j.zerosLike(mean);
      normalize(ofOutput, zeros, gain, zeros, axis, epsilon, ofInput);
      int[] others = IntStream.range(0, 4).filter(own -> own != axis).toArray();
      batchMean = x.mean(others).detach();
      batchVariance = x.var(false, others).detach();
    }
    Gradient gradient = new DefaultGradient();
    gradient.setGradientFor(BatchNormalizationParamInitializer.GAMMA, ofGain);
    gradient.setGradientFor(BatchNormalizationParamInitializer.BETA, ofOffset);
    // The layer takes the gradient of vectors as it gave them in the forward pass.
    return new Pair<>(gradient, axis == forwardAxis ? ofInput : ofInput.permute(0, 3, 1, 2));
  }
}
