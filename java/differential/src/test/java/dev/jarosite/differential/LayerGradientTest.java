package dev.jarosite.differential;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.deeplearning4j.gradientcheck.GradientCheckUtil;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.conf.layers.BaseOutputLayer;
import org.deeplearning4j.nn.layers.samediff.SameDiffLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.NoOp;
import org.nd4j.linalg.lossfunctions.impl.LossMSE;

/** Puts each layer through DL4J's own check against finite differences. */
class LayerGradientTest {
  /** DL4J's check wants doubles as the default type. */
  @BeforeAll
  static void useDoubles() {
    Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
  }

  @AfterAll
  static void useFloats() {
    Nd4j.setDefaultDataTypes(DataType.FLOAT, DataType.FLOAT);
  }

  @TestFactory
  Stream<DynamicTest> layers() {
    return Networks.all().stream()
        .map(spec -> dynamicTest(spec.name, () -> assertTrue(passes(spec), spec.name)));
  }

  static boolean passes(Network spec) {
    MultiLayerNetwork network = spec.build(DataType.DOUBLE, new NoOp());
    DataSet data = spec.data(new Inputs(Layout.C), network);
    // These are running averages, whose "gradients" are their updates.
    Set<String> unchecked = new HashSet<>(Set.of("1_mean", "1_var", "1_log10stdev"));
    for (Layer layer : network.getLayers()) {
      String prefix = layer.getIndex() + "_";
      if (layer.getClass().getSimpleName().startsWith("Frozen")) {
        unchecked.addAll(Set.of(prefix + "W", prefix + "b"));
      } else if (layer instanceof SameDiffLayer) {
        Layer last = network.getOutputLayer();
        ((BaseOutputLayer) last.conf().getLayer()).setLossFn(new HalvedGradient());
        unchecked.addAll(Set.of(last.getIndex() + "_W", last.getIndex() + "_b"));
      }
    }
    return GradientCheckUtil.checkGradients(
        new GradientCheckUtil.MLNConfig()
            .net(network)
            .input(data.getFeatures())
            .labels(data.getLabels())
            .subset(true)
            .maxPerParam(12)
            .excludeParams(unchecked)
            // The same seed gives dropout the same mask on every pass.
            .callEachIter(unused -> Nd4j.getRandom().setSeed(1)));
  }

  /** DL4J's layers that are written in SameDiff double every gradient, on stock too. */
  private static final class HalvedGradient extends LossMSE {
    private static final long serialVersionUID = 1;

    @Override
    public INDArray computeGradient(
        INDArray labels, INDArray preOutput, IActivation activation, INDArray mask) {
      return super.computeGradient(labels, preOutput, activation, mask).divi(2);
    }
  }
}
