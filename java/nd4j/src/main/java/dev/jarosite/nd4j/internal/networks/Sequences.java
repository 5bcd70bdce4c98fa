package dev.jarosite.nd4j.internal.networks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.AbstractLSTM;
import org.deeplearning4j.nn.conf.layers.BaseRecurrentLayer;
import org.deeplearning4j.nn.conf.layers.GravesLSTM;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LearnedSelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.SelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.nd4j.linalg.activations.IActivation;

/** Recurrent layers, their wrappers, and attention. */
final class Sequences {
  private Sequences() {}

  static void addTo(Table<Site, Signal> rules) {
    rules.put(LSTM.class, (own, site) -> lstm(own, own.getGateActivationFn(), site));
    rules.put(GravesLSTM.class, (own, site) -> lstm(own, own.getGateActivationFn(), site));
    rules.put(
        SimpleRnn.class,
        (own, site) -> recurrence(own, site, "masked_rnn", true, own.getActivationFn()));
    rules.put(Bidirectional.class, Sequences::bidirectional);
    rules.put(LastTimeStep.class, Sequences::lastStep);
    rules.put(
        SelfAttentionLayer.class,
        (own, site) -> {
          Signal x = site.input();
          return x.with(attended(site, x.ofRank(3), x.value, x.value, x.mask));
        });
    rules.put(LearnedSelfAttentionLayer.class, Sequences::learnedAttention);
  }

  private static Signal lstm(AbstractLSTM layer, IActivation gates, Site site) {
    return recurrence(layer, site, "masked_lstm", site.masksSteps, gates, layer.getActivationFn());
  }

  /** The cell has as many states as activations. */
  private static Signal recurrence(
      BaseRecurrentLayer layer, Site site, String op, boolean obeysMask, IActivation... functions) {
    Signal x = Dropouts.input(layer, site);
    Value mask = obeysMask && x.mask != null ? x.mask.permuted(1, 0) : site.draft().number(1);
    Value steps = Signal.timeFirst(x.ofRank(3), layer.getRnnDataFormat());
    List<Value> operands =
        new ArrayList<>(
            List.of(steps, site.weight("W"), site.weight("RW"), site.weight("b"), mask));
    operands.addAll(List.of(site.pass.firstState(functions.length)));
    double[][] codes = Arrays.stream(functions).map(Activations::code).toArray(double[][]::new);
    Value[] results =
        site.draft()
            .op(op, operands.toArray(new Value[0]))
            .integers(Arrays.stream(codes).mapToLong(code -> (long) code[0]).toArray())
            .floats(
                Arrays.stream(codes).flatMapToDouble(code -> Arrays.stream(code).skip(1)).toArray())
            .results(1 + functions.length);
    site.pass.lastStates.addAll(List.of(results).subList(1, results.length));
    return x.with(Signal.batchFirst(results[0], layer.getRnnDataFormat()));
  }

  private static int timeAxis(Layer layer) {
    if (layer instanceof BaseRecurrentLayer) {
      return ((BaseRecurrentLayer) layer).getRnnDataFormat() == RNNFormat.NWC ? 1 : 2;
    }
    List<Layer> inner = Layers.within(layer);
    return inner.isEmpty() ? 2 : timeAxis(inner.get(0));
  }

  private static Signal bidirectional(Bidirectional layer, Site site) {
    Signal x = site.input();
    int time = timeAxis(layer);
    Signal reversed = x.with(x.ofRank(3).apply("reverse", time));
    Site forward = site.copy();
    Site backward =
        site.taking(x.mask == null ? reversed : reversed.withMask(x.mask.apply("reverse", 1)));
    forward.prefix += "f";
    backward.prefix += "b";
    Signal there = Layers.RULES.apply(layer.getFwd(), forward);
    Value back = Layers.RULES.apply(layer.getBwd(), backward).value;
    back = there.rank == 3 ? back.apply("reverse", time) : back;
    switch (layer.getMode()) {
      case ADD:
        return there.with(there.value.add(back));
      case MUL:
        return there.with(there.value.mul(back));
      case AVERAGE:
        return there.with(there.value.add(back).mul(0.5));
      default:
        int features = there.rank == 3 ? 3 - time : 1;
        return there.with(site.draft().op("concat", there.value, back).integers(features).result());
    }
  }

  private static Signal lastStep(LastTimeStep layer, Site site) {
    Site inner = site.copy();
    inner.masksSteps = true;
    Value sequence = Layers.RULES.apply(layer.getUnderlying(), inner).ofRank(3);
    return lastStep(sequence, timeAxis(layer), site.input().mask);
  }

  /** Returns each example's last step, or the last that its mask keeps. */
  static Signal lastStep(Value sequence, int time, Value mask) {
    if (mask == null) {
      Value last = sequence.apply("reverse", time).apply("sliced", time, 0, 1, 1);
      return new Signal(last.apply("squeeze", time), 2, null, null);
    }
    Value kept = mask.apply("abs").apply("sign").apply("reverse", 1);
    Value isLast = kept.apply("ismax", 1).apply("reverse", 1).apply("expand_dims", 3 - time);
    return new Signal(sequence.mul(isLast).sum(time), 2, null, null);
  }

  private static Signal learnedAttention(LearnedSelfAttentionLayer layer, Site site) {
    Signal x = site.input();
    Value learned = site.weight("Q");
    Value shape =
        site.draft().op("stack", x.value.size(0), learned.size(1), learned.size(2)).result();
    Value queries = learned.with("broadcast_to", shape);
    return new Signal(attended(site, queries, x.ofRank(3), x.value, x.mask), 3, null, null);
  }

  /** Projects the three if the layer has weights for that. The mask may be null. */
  static Value attended(Site site, Value queries, Value keys, Value values, Value mask) {
    List<Value> operands = new ArrayList<>(List.of(queries, keys, values));
    boolean projects = site.array("Wq") != null;
    if (projects) {
      List.of("Wq", "Wk", "Wv", "Wo").forEach(name -> operands.add(site.weight(name)));
    }
    if (mask != null) {
      operands.add(mask);
    }
    String op = projects ? "multi_head_dot_product_attention" : "dot_product_attention";
    return site.draft().op(op, operands.toArray(new Value[0])).integers(1, 0).result();
  }
}
