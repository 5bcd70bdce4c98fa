package dev.jarosite.nd4j.internal.networks;

import java.util.function.BinaryOperator;
import org.deeplearning4j.nn.conf.graph.AttentionVertex;
import org.deeplearning4j.nn.conf.graph.ElementWiseVertex;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.graph.PreprocessorVertex;
import org.deeplearning4j.nn.conf.graph.ScaleVertex;
import org.deeplearning4j.nn.conf.graph.ShiftVertex;
import org.deeplearning4j.nn.conf.graph.SubsetVertex;
import org.deeplearning4j.nn.conf.graph.rnn.LastTimeStepVertex;

/** The vertices of a computation graph that are no layers. */
final class Vertices {
  static final Table<Site, Signal> RULES = new Table<>();

  static {
    RULES.put(MergeVertex.class, Vertices::merge);
    RULES.put(ElementWiseVertex.class, (own, site) -> joined(site, elementwise(own, site)));
    RULES.put(
        ScaleVertex.class,
        (own, site) -> site.input().with(site.input().value.mul(own.getScaleFactor())));
    RULES.put(
        ShiftVertex.class,
        (own, site) -> site.input().with(site.input().value.add(own.getShiftFactor())));
    RULES.put(
        SubsetVertex.class,
        (own, site) ->
            site.input()
                .with(
                    site.input()
                        .value
                        .apply("sliced", 1, own.getFrom(), own.getTo() - own.getFrom() + 1, 1)));
    RULES.put(
        PreprocessorVertex.class,
        (own, site) -> Preprocessors.RULES.apply(own.getPreProcessor(), site));
    RULES.put(
        LastTimeStepVertex.class,
        (own, site) ->
            Sequences.lastStep(
                site.input().ofRank(3),
                2,
                site.pass.signals.get(own.getMaskArrayInputName()).mask));
    RULES.put(AttentionVertex.class, (own, site) -> attention(site));
  }

  private Vertices() {}

  /** The result has a mask only if all inputs do, and then keeps what any of them keeps. */
  private static Signal joined(Site site, Value value) {
    Signal first = site.input().with(value);
    if (site.inputs.stream().anyMatch(input -> input.mask == null)) {
      return first.withMask(null);
    }
    Value mask = first.mask;
    for (Signal other : site.inputs.subList(1, site.inputs.size())) {
      mask = mask.with("or", other.mask).floats();
    }
    return first.withMask(mask);
  }

  private static Signal merge(MergeVertex vertex, Site site) {
    Value[] parts = site.inputs.stream().map(input -> input.value).toArray(Value[]::new);
    return joined(site, site.draft().op("concat", parts).integers(vertex.getMergeAxis()).result());
  }

  private static Value elementwise(ElementWiseVertex vertex, Site site) {
    switch (vertex.getOp()) {
      case Add:
        return folded(site, Value::add);
      case Average:
        return folded(site, Value::add).with("divide", site.inputs.size());
      case Subtract:
        return folded(site, Value::sub);
      case Product:
        return folded(site, Value::mul);
      default:
        return folded(site, (x, y) -> x.with("maximum", y));
    }
  }

  private static Value folded(Site site, BinaryOperator<Value> step) {
    return site.inputs.stream().map(input -> input.value).reduce(step).orElseThrow();
  }

  private static Signal attention(Site site) {
    Signal queries = site.input();
    Signal keys = site.inputs.get(1);
    Signal values = site.inputs.get(2);
    Value mask = keys.mask == null ? values.mask : keys.mask;
    if (keys.mask != null && values.mask != null) {
      mask = mask.with("minimum", values.mask);
    }
    Value y = Sequences.attended(site, queries.ofRank(3), keys.ofRank(3), values.ofRank(3), mask);
    return queries.with(queries.mask == null ? y : y.mul(queries.mask.apply("expand_dims", 1)));
  }
}
