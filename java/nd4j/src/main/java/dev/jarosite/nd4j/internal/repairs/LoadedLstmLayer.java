package dev.jarosite.nd4j.internal.repairs;

import java.util.Iterator;
import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayer;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayerBp;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMLayerConfig;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.LSTMLayerWeights;

/**
 * An {@code lstmLayer} that was read from a file, or copied for a gradient. The superclass looks up
 * its inputs before the loader has set them. This one does when it needs them.
 */
public final class LoadedLstmLayer extends LSTMLayer {
  /** Called by ND4J. */
  public LoadedLstmLayer() {}

  @Override
  public void configureWithSameDiff(SameDiff graph) {
    setSameDiff(graph);
  }

  @Override
  public LSTMLayerWeights getWeights() {
    return LSTMLayerWeights.builder()
        .weights(arg(1))
        .rWeights(arg(2))
        .bias(optional(Extra.BIAS))
        .peepholeWeights(optional(Extra.PEEPHOLES))
        .build();
  }

  @Override
  public List<SDVariable> doDiff(List<SDVariable> ofOutputs) {
    LSTMLayerConfig settings = getConfiguration();
    Iterator<SDVariable> next = ofOutputs.iterator();
    LSTMLayerBp gradient =
        new LSTMLayerBp(
            sameDiff,
            arg(0),
            optional(Extra.MEMORY),
            optional(Extra.HIDDEN),
            optional(Extra.LENGTHS),
            getWeights(),
            settings,
            settings.isRetFullSequence() ? next.next() : null,
            settings.isRetLastH() ? next.next() : null,
            settings.isRetLastC() ? next.next() : null);
    return List.of(gradient.outputVariables());
  }

  /** The inputs after the first three, in the order of the booleans that say which are there. */
  private enum Extra {
    BIAS,
    LENGTHS,
    HIDDEN,
    MEMORY,
    PEEPHOLES
  }

  private SDVariable optional(Extra wanted) {
    int place = 3;
    Iterator<Boolean> isThere = bArguments.iterator();
    for (Extra input : Extra.values()) {
      SDVariable given = isThere.next() ? arg(place++) : null;
      if (input == wanted) {
        return given;
      }
    }
    throw new AssertionError(wanted);
  }
}
