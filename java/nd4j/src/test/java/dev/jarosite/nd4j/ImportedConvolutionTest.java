package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.jarosite.Graph;
import dev.jarosite.OperationBuilder;
import dev.jarosite.Output;
import dev.jarosite.Session;
import java.io.ByteArrayInputStream;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.imports.graphmapper.tf.TFGraphMapper;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** {@code TFGraphMapper} against the graph API, which is itself compared with TensorFlow. */
class ImportedConvolutionTest {
  @ParameterizedTest
  @CsvSource({
    "Conv2D, NHWC, SAME, 1 1 1 1, 1 1 1 1,",
    "Conv2D, NHWC, SAME, 1 2 3 1, 1 1 1 1,",
    "Conv2D, NCHW, SAME, 1 1 1 1, 1 1 2 1,",
    "Conv2D, NCHW, VALID, 1 1 1 2, 1 1 1 1,",
    "Conv2D, NHWC, EXPLICIT, 1 1 1 1, 1 1 1 1, 0 0 2 2 1 1 0 0",
    "DepthwiseConv2dNative, NHWC, SAME, 1 2 2 1, 1 1 1 1,",
    "DepthwiseConv2dNative, NCHW, VALID, 1 1 1 1, 1 1 1 2,",
    "Conv3D, NDHWC, SAME, 1 1 2 3 1, 1 1 1 1 1,",
    "Conv3D, NCDHW, VALID, 1 1 1 1 1, 1 1 2 1 1,",
  })
  void readsEveryAttribute(
      String op, String format, String padding, String strides, String dilations, String sides)
      throws Exception {
    try (Graph graph = convolution(op, format, padding, strides, dilations, sides);
        Session session = new Session(graph)) {
      INDArray wanted = Nd4jTensors.toArray(session.runner().fetch("y").run().get(0));
      SameDiff imported = TFGraphMapper.importGraph(new ByteArrayInputStream(graph.toGraphDef()));
      SameDiff saved = SameDiff.fromFlatBuffers(imported.asFlatBuffers(true));
      assertEquals(wanted, imported.outputSingle(Map.of(), "y"));
      assertEquals(wanted, saved.outputSingle(Map.of(), "y"));
    }
  }

  @Test
  void refusesPaddingThatSameDiffCannotSay() {
    try (Graph graph =
        convolution("Conv2D", "NHWC", "EXPLICIT", "1 1 1 1", "1 1 1 1", "0 0 1 0 0 0 0 0")) {
      ByteArrayInputStream bytes = new ByteArrayInputStream(graph.toGraphDef());
      assertThrows(IllegalArgumentException.class, () -> TFGraphMapper.importGraph(bytes));
    }
  }

  private static Graph convolution(
      String op, String format, String padding, String strides, String dilations, String sides) {
    Graph graph = new Graph();
    boolean isVolume = format.length() == 5;
    OperationBuilder node =
        graph
            .opBuilder(op, "y")
            .addInput(constant(graph, "x", isVolume ? "1 5 5 5 5" : "1 5 5 5"))
            .addInput(constant(graph, "w", isVolume ? "2 3 2 5 2" : "2 3 5 2"))
            .setAttr("data_format", format)
            .setAttr("padding", padding)
            .setAttr("strides", numbers(strides))
            .setAttr("dilations", numbers(dilations));
    (sides == null ? node : node.setAttr("explicit_paddings", numbers(sides))).build();
    return graph;
  }

  /** Small whole numbers, whose sums are exact in any order. */
  private static Output<?> constant(Graph graph, String name, String shape) {
    long count = Arrays.stream(numbers(shape)).reduce(1, Math::multiplyExact);
    INDArray values = Nd4j.arange(count).fmod(7).reshape(numbers(shape));
    return graph
        .opBuilder("Const", name)
        .setAttr("dtype", dev.jarosite.DataType.FLOAT)
        .setAttr("value", Nd4jTensors.toTensor(values))
        .build()
        .output(0);
  }

  private static long[] numbers(String words) {
    return Arrays.stream(words.split(" ")).mapToLong(Long::parseLong).toArray();
  }
}
