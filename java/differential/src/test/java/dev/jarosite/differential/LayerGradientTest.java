package dev.jarosite.differential;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.Set;
import java.util.stream.Stream;
import org.deeplearning4j.gradientcheck.GradientCheckUtil;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.NoOp;

/** Puts each layer through DL4J's own check against finite differences. */
class LayerGradientTest {
  @TestFactory
  Stream<DynamicTest> layers() {
    return Networks.all().stream()
        .map(spec -> dynamicTest(spec.name, () -> assertTrue(passes(spec), spec.name)));
  }

  static boolean passes(Networks.Network spec) {
    MultiLayerNetwork network = spec.build(DataType.DOUBLE, new NoOp());
    DataSet data = spec.data(new Inputs(Layout.C), network);
    return GradientCheckUtil.checkGradients(
        new GradientCheckUtil.MLNConfig()
            .net(network)
            .input(data.getFeatures())
            .labels(data.getLabels())
            .subset(true)
            .maxPerParam(12)
            // These are running averages, whose "gradients" are their updates, and frozen weights.
            .excludeParams(
                spec.name.equals("frozen")
                    ? Set.of("0_W", "0_b")
                    : Set.of("1_mean", "1_var", "1_log10stdev"))
            // The same seed gives dropout the same mask on every pass.
            .callEachIter(unused -> Nd4j.getRandom().setSeed(1)));
  }
}
