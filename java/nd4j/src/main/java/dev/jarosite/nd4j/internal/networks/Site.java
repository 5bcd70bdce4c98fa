package dev.jarosite.nd4j.internal.networks;

import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Where in a pass a layer or a vertex is being written. A wrapper hands on a changed copy. */
final class Site {
  final Pass pass;
  final Pass.Share share;
  List<Signal> inputs;

  /** What the names of its weights start with. */
  String prefix = "";

  boolean isFrozen;

  /** Whether an LSTM obeys the mask, which in DL4J it does only within some wrappers. */
  boolean masksSteps;

  /** Whether a rectifier is all that reads its result. */
  boolean mayRectify;

  Site(Pass pass, Pass.Share share, List<Signal> inputs) {
    this.pass = pass;
    this.share = share;
    this.inputs = inputs;
  }

  Site copy() {
    Site copy = new Site(pass, share, inputs);
    copy.prefix = prefix;
    copy.isFrozen = isFrozen;
    copy.masksSteps = masksSteps;
    return copy;
  }

  Site frozen() {
    Site copy = copy();
    copy.isFrozen = true;
    return copy;
  }

  Site taking(Signal input) {
    Site copy = copy();
    copy.inputs = List.of(input);
    return copy;
  }

  Draft draft() {
    return pass.draft;
  }

  Signal input() {
    return inputs.get(0);
  }

  /** Returns whether it drops out, uses the batch's statistics and learns. */
  boolean isTraining() {
    return pass.isTraining && !isFrozen;
  }

  /** Returns the array of a weight, or null if it has none of that name. */
  INDArray array(String name) {
    return share.arrays.get(prefix + name);
  }

  /** Returns a weight that its gradient moves, or null if it has none of that name. */
  Value weight(String name) {
    Value weight = statistic(name);
    if (weight != null && isTraining()) {
      share.learned.put(prefix + name, weight);
    }
    return weight;
  }

  /** Returns a weight that only {@link #lower} moves, or null. */
  Value statistic(String name) {
    INDArray array = array(name);
    return array == null ? null : draft().weight(array);
  }

  /** Gives a statistic what takes the place of its gradient. */
  void lower(String name, Value by) {
    share.directions.put(prefix + name, by.reshaped(array(name).shape()));
  }

  /** Adds the bias along the last axis, if there is one. */
  Value biased(Value x) {
    Value bias = weight("b");
    return bias == null ? x : x.add(bias.reshaped(-1));
  }
}
