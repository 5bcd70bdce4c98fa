package dev.jarosite.nd4j.internal.helpers;

import dev.jarosite.internal.Memory;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.JarositeBuffer;
import java.util.Map;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.gradient.DefaultGradient;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.layers.recurrent.FwdPassReturn;
import org.deeplearning4j.nn.layers.recurrent.LSTMHelper;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationSigmoid;
import org.nd4j.linalg.activations.impl.ActivationTanH;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;

/** The LSTM with the usual activations, with one op each way for all time steps. */
public class LstmHelp implements LSTMHelper {
  private static final Op FORWARD = OpTable.named("lstm_forward");
  private static final Op BACKWARD = OpTable.named("lstm_backward");

  /**
   * A forward pass with all that its gradient needs, in [time, batch, features]. The layer asks for
   * the pass again within its backward pass, and gets this one if nothing has changed.
   */
  private static final class Trace extends FwdPassReturn {
    /** Copies of the input and of the two initial states. */
    private final INDArray[] given = new INDArray[3];

    private INDArray[] weights;
    private final long[] versions = new long[3];
    private INDArray hiddens;
    private INDArray memories;
    private INDArray gates;

    private static long versionOf(INDArray weight) {
      return JarositeBuffer.from(weight.data()).memory().version();
    }

    boolean isOf(INDArray[] inputs, INDArray[] others) {
      boolean isSame = weights != null;
      for (int i = 0; i < given.length && isSame; i++) {
        isSame =
            weights[i] == others[i]
                && versions[i] != Memory.UNTRACKED
                && versions[i] == versionOf(others[i])
                && given[i].equalShapes(inputs[i])
                && given[i].distance1(inputs[i]) == 0;
      }
      return isSame;
    }

    void run(INDArray[] inputs, INDArray[] others, INDArray mask) {
      weights = null;
      DataType type = inputs[0].dataType();
      for (int i = 0; i < given.length; i++) {
        given[i] = HelperCalls.reused(given[i], type, inputs[i].shape()).assign(inputs[i]);
        versions[i] = versionOf(others[i]);
      }
      long[] shape = {inputs[0].size(0), inputs[0].size(1), others[1].size(0)};
      hiddens = HelperCalls.reused(hiddens, type, shape);
      memories = HelperCalls.reused(memories, type, shape);
      gates = HelperCalls.reused(gates, type, shape[0], shape[1], 4 * shape[2]);
      lastMemCell = HelperCalls.reused(null, type, shape[1], shape[2]);
      forward(given, others, mask, hiddens, lastMemCell, memories, gates);
      weights = others;
    }
  }

  private final boolean serves;
  private final Trace trace = new Trace();

  protected LstmHelp(Object[] arguments) {
    serves = HelperCalls.serves(arguments);
  }

  @Override
  public boolean checkSupported() {
    return serves;
  }

  @Override
  public boolean checkSupported(IActivation gates, IActivation other, boolean hasPeepholes) {
    return gates.getClass() == ActivationSigmoid.class
        && other.getClass() == ActivationTanH.class
        && !hasPeepholes;
  }

  @Override
  public Map<String, Long> helperMemoryUse() {
    INDArray gates = trace.gates;
    // The hidden values and the memories are each a quarter of the gates.
    return gates == null
        ? Map.of()
        : Map.of(
            "trace", (gates.length() * 3 / 2 + trace.given[0].length()) * gates.dataType().width());
  }

  private static void forward(
      INDArray[] inputs, INDArray[] weights, INDArray mask, INDArray... outputs) {
    HelperCalls.finish(
        HelperCalls.begin(
            FORWARD, inputs[0], weights[0], weights[1], weights[2], mask, inputs[1], inputs[2]),
        outputs);
  }

  private static INDArray timeFirst(INDArray sequence) {
    return sequence.permute(2, 0, 1);
  }

  /** The layer's own gradient ignores a mask, and is left to do so. */
  @Override
  public FwdPassReturn activate(
      Layer layer,
      NeuralNetConfiguration settings,
      IActivation gates,
      INDArray input,
      INDArray recurrent,
      INDArray inputWeights,
      INDArray bias,
      boolean training,
      INDArray hidden,
      INDArray memory,
      boolean forGradient,
      boolean forwards,
      String weightsKey,
      INDArray mask,
      boolean hasPeepholes,
      LayerWorkspaceMgr workspaces) {
    IActivation other = ((BaseLayer) settings.getLayer()).getActivationFn();
    if (!checkSupported(gates, other, hasPeepholes)
        || !forwards
        || input.rank() != 3
        || (forGradient && mask != null)) {
      return null;
    }
    INDArray[] inputs = {timeFirst(input), hidden, memory};
    INDArray[] weights = {inputWeights, recurrent, bias};
    INDArray steps = mask == null ? Nd4j.scalar(input.dataType(), 1) : mask.transpose();
    if (forGradient) {
      if (!trace.isOf(inputs, weights)) {
        trace.run(inputs, weights, steps);
      }
      trace.fwdPassOutput = trace.hiddens.permute(1, 2, 0);
      trace.lastAct = lastOf(trace.hiddens);
      return trace;
    }
    FwdPassReturn result = new FwdPassReturn();
    long[] shape = {input.size(0), recurrent.size(0), input.size(2)};
    result.fwdPassOutput =
        workspaces.createUninitialized(ArrayType.ACTIVATIONS, input.dataType(), shape, 'f');
    result.lastMemCell = HelperCalls.reused(null, input.dataType(), shape[0], shape[1]);
    INDArray hiddens = timeFirst(result.fwdPassOutput);
    if (training && mask == null) {
      trace.run(inputs, weights, steps);
      hiddens.assign(trace.hiddens);
      result.lastMemCell.assign(trace.lastMemCell);
    } else {
      forward(inputs, weights, steps, hiddens, result.lastMemCell);
    }
    result.lastAct = lastOf(hiddens);
    return result;
  }

  private static INDArray lastOf(INDArray steps) {
    INDArray last = HelperCalls.reused(null, steps.dataType(), steps.size(1), steps.size(2));
    return last.assign(steps.get(NDArrayIndex.point(steps.size(0) - 1)));
  }

  private static INDArray from(long first, INDArray steps) {
    return first == 0 ? steps : steps.get(NDArrayIndex.interval(first, steps.size(0)));
  }

  @Override
  public Pair<Gradient, INDArray> backpropGradient(
      NeuralNetConfiguration settings,
      IActivation gates,
      INDArray input,
      INDArray recurrent,
      INDArray inputWeights,
      INDArray ofOutput,
      boolean isTruncated,
      int length,
      FwdPassReturn pass,
      boolean forwards,
      String weightsKey,
      String recurrentKey,
      String biasKey,
      Map<String, INDArray> views,
      INDArray mask,
      boolean hasPeepholes,
      LayerWorkspaceMgr workspaces) {
    if (pass != trace) {
      return null;
    }
    long first = isTruncated ? Math.max(0, input.size(2) - length) : 0;
    INDArray ofInput =
        workspaces.create(ArrayType.ACTIVATION_GRAD, input.dataType(), input.shape(), 'f');
    INDArray before =
        first == 0 ? trace.given[1] : trace.hiddens.get(NDArrayIndex.point(first - 1));
    INDArray[] inputs = {
      from(first, trace.given[0]),
      inputWeights,
      recurrent,
      before,
      from(first, trace.hiddens),
      from(first, trace.memories),
      from(first, trace.gates),
      from(first, timeFirst(ofOutput))
    };
    INDArray[] outputs = {
      from(first, timeFirst(ofInput)),
      views.get(weightsKey),
      views.get(recurrentKey),
      views.get(biasKey)
    };
    HelperCalls.finish(HelperCalls.begin(BACKWARD, inputs), outputs);
    Gradient gradient = new DefaultGradient();
    for (String key : new String[] {weightsKey, recurrentKey, biasKey}) {
      gradient.setGradientFor(key, views.get(key));
    }
    return new Pair<>(gradient, ofInput);
  }
}
