package dev.jarosite.nd4j.internal.networks;

import dev.jarosite.nd4j.internal.training.Batches;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.optimize.solvers.BaseOptimizer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** A network's forward pass on one batch, as steps of a program. */
final class Pass {
  /** One unit's part in it. */
  static final class Share {
    final Unit unit;
    final Map<String, INDArray> arrays;

    /** The weights whose gradients are wanted. */
    final Map<String, Value> learned = new LinkedHashMap<>();

    /** What the updater gets for each weight that moves. */
    final Map<String, Value> directions = new LinkedHashMap<>();

    /** For an output layer in training: its labels and their mask, which may be null. */
    INDArray labels;

    INDArray labelMask;

    /** For such a layer: the sum of its loss, and what the score is that sum over. */
    Value loss;

    double divisor;

    private Share(Unit unit) {
      this.unit = unit;
      this.arrays = unit.trainable.numParams() == 0 ? Map.of() : unit.trainable.paramTable(false);
    }
  }

  final Draft draft;
  final boolean isTraining;
  final int iteration;
  final int epoch;
  final boolean isMiniBatch;
  final List<Share> shares = new ArrayList<>();

  /** The network's inputs and each unit's result, by name. */
  final Map<String, Signal> signals = new HashMap<>();

  /** The states that recurrent layers end in, in the order that they ask for their first. */
  final List<Value> lastStates = new ArrayList<>();

  private final List<INDArray> firstStates;
  private final Value firstInput;

  /** A batch without labels is for prediction. An empty list of states stands for zeros. */
  Pass(Network network, List<Unit> units, MultiDataSet batch, List<INDArray> firstStates) {
    this.draft = new Draft(network.type());
    this.isTraining = batch.getLabels() != null;
    this.iteration = BaseOptimizer.getIterationCount(network.model());
    this.epoch = BaseOptimizer.getEpochCount(network.model());
    this.isMiniBatch = network.model().conf().isMiniBatch();
    this.firstStates = firstStates;
    draft.label = "the features";
    for (String name : network.inputs()) {
      int place = signals.size();
      INDArray features = batch.getFeatures(place);
      INDArray mask = Batches.mask(batch.getFeaturesMaskArrays(), place);
      Signal plain = new Signal(draft.feed(features), features.rank(), null, null);
      signals.put(
          name,
          mask == null
              ? plain
              : new Signal(plain.value, plain.rank, draft.feed(mask).floats(), mask.shape()));
    }
    firstInput = signals.get(network.inputs().get(0)).value;
    Map<String, String> rectified = rectifiersOfBatchNorm(units, network.outputs());
    for (Unit unit : units) {
      Share share = new Share(unit);
      shares.add(share);
      int place = isTraining ? network.outputs().indexOf(unit.name) : -1;
      if (place >= 0) {
        share.labels = batch.getLabels(place);
        share.labelMask = Batches.mask(batch.getLabelsMaskArrays(), place);
      }
      String source = rectified.get(unit.name);
      signals.put(
          unit.name,
          source != null ? signals.get(source) : write(share, rectified.containsValue(unit.name)));
    }
  }

  /** Maps each rectifier that is the only reader of a batch norm to that, which does its work. */
  private static Map<String, String> rectifiersOfBatchNorm(List<Unit> units, List<String> outputs) {
    Map<String, Integer> reads = new HashMap<>();
    outputs.forEach(name -> reads.put(name, 1));
    units.forEach(unit -> unit.inputs.forEach(name -> reads.merge(name, 1, Integer::sum)));
    Map<String, Object> settings = new HashMap<>();
    Map<String, String> pairs = new HashMap<>();
    for (Unit unit : units) {
      settings.put(unit.name, unit.setting);
      String source = unit.inputs.get(0);
      if (unit.setting instanceof ActivationLayer
          && unit.preprocessor == null
          && !unit.isFrozen
          && Activations.isRectifier(((ActivationLayer) unit.setting).getActivationFn())
          && settings.get(source) instanceof BatchNormalization
          && reads.get(source) == 1) {
        pairs.put(unit.name, source);
      }
    }
    return pairs;
  }

  private Signal write(Share share, boolean mayRectify) {
    Unit unit = share.unit;
    draft.label = unit.label();
    Site site =
        new Site(this, share, unit.inputs.stream().map(signals::get).collect(Collectors.toList()));
    if (!Layers.takesIndices(unit.setting)) {
      site.inputs.replaceAll(this::inFloats);
    }
    if (unit.preprocessor != null) {
      site = site.taking(Preprocessors.RULES.apply(unit.preprocessor, site));
    }
    site.isFrozen = unit.isFrozen;
    site.mayRectify = mayRectify;
    Signal result =
        (unit.setting instanceof Layer ? Layers.RULES : Vertices.RULES).apply(unit.setting, site);
    return unit.isFrozen ? result.with(result.value.constant()) : result;
  }

  /** Features stay as they came until here, since floats cannot hold every index. */
  private Signal inFloats(Signal signal) {
    return signal.value.source == Value.Source.INPUT ? signal.with(signal.value.floats()) : signal;
  }

  /** Returns the number of examples. */
  Value examples() {
    return firstInput.size(0);
  }

  /** Returns the state of so many parts that the next recurrent layer starts from. */
  Value[] firstState(int parts) {
    Value[] state = new Value[parts];
    for (int i = 0; i < parts; i++) {
      state[i] =
          firstStates.isEmpty()
              ? draft.number(0)
              : draft.feed(firstStates.get(lastStates.size() + i));
    }
    return state;
  }
}
