package dev.jarosite.nd4j.internal.networks;

import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.training.UpdateRule;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.nn.updater.UpdaterBlock;
import org.deeplearning4j.nn.updater.UpdaterBlock.ParamState;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.IUpdater;

/** Finds each weight's part of a network's updater, which works on runs of the flat parameters. */
final class UpdaterStates {
  /** One weight's part. Its states are vectors in the order of the weight's memory. */
  static final class Part {
    final IUpdater updater;
    final List<INDArray> states = new ArrayList<>();

    private Part(GradientUpdater<?> whole, long start, long length) {
      updater = whole.getConfig();
      for (INDArray state : UpdateRule.statesOf(whole)) {
        states.add(state.reshape(state.length()).get(NDArrayIndex.interval(start, start + length)));
      }
    }
  }

  final BaseMultiLayerUpdater<?> updater;
  private final JarositeBuffer parameters;
  private final IdentityHashMap<INDArray, Part> parts = new IdentityHashMap<>();

  UpdaterStates(BaseMultiLayerUpdater<?> updater) {
    this.updater = updater;
    this.parameters = JarositeBuffer.from(updater.getNetwork().params().data());
  }

  Part of(Unit unit, String name, INDArray weight) {
    return parts.computeIfAbsent(weight, absent -> find(unit, name, weight));
  }

  /**
   * The updater lists the weights of a few layers in another order than that of their memory. Where
   * one block has the whole layer, a weight's state lies as the weight does, and otherwise as
   * listed.
   */
  private Part find(Unit unit, String name, INDArray weight) {
    JarositeBuffer buffer = JarositeBuffer.from(weight.data());
    for (UpdaterBlock block : updater.getUpdaterBlocks()) {
      List<ParamState> own = new ArrayList<>(block.getLayersAndVariablesInBlock());
      own.removeIf(listed -> listed.getLayer() != unit.trainable);
      for (ParamState listed : own) {
        if (listed.getParamName().equals(name)) {
          boolean followsMemory =
              own.size() == unit.trainable.paramTable(false).size()
                  && buffer.memory() == parameters.memory();
          long start =
              followsMemory
                  ? (buffer.byteOffset() - parameters.byteOffset()) / buffer.elementType().width()
                  : listed.getParamOffsetStart();
          return new Part(
              block.getGradientUpdater(), start - block.getParamOffsetStart(), weight.length());
        }
      }
    }
    throw new IllegalStateException(
        "Trainer: wanted an updater for '"
            + name
            + "' of "
            + unit.label()
            + ", got that of another network");
  }
}
