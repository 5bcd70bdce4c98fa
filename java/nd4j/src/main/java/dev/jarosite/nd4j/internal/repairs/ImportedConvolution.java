package dev.jarosite.nd4j.internal.repairs;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Conv2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Conv3D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.DepthwiseConv2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv3DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.tensorflow.framework.AttrValue;
import org.tensorflow.framework.GraphDef;
import org.tensorflow.framework.NodeDef;

/**
 * Reads a convolution for {@code TFGraphMapper}, and puts ND4J's own op in its place in the graph.
 * Left to read the node themselves, those ops take every padding for {@code VALID}.
 */
public final class ImportedConvolution extends DynamicCustomOp {
  static final List<String> NAMES = List.of("Conv2D", "DepthwiseConv2dNative", "Conv3D");

  /** The op then takes the kernel's size from its weights. */
  private static final long FROM_WEIGHTS = -1;

  /** Called by ND4J. */
  public ImportedConvolution() {}

  @Override
  public void initFromTensorFlow(
      NodeDef node, SameDiff graph, Map<String, AttrValue> attributes, GraphDef whole) {
    Geometry geometry = new Geometry(node, arg(1).getShape());
    INDArray[] none = {};
    DynamicCustomOp op;
    if (geometry.rank == 3) {
      op = new Conv3D(none, none, geometry.volume());
    } else if (node.getOp().equals("Conv2D")) {
      op = new Conv2D(none, none, geometry.plane());
    } else {
      op = new DepthwiseConv2D(none, none, geometry.plane());
    }
    op.setSameDiff(graph);
    op.setOwnName(getOwnName());
    graph.getOps().get(getOwnName()).setOp(op);
  }

  @Override
  public List<DataType> calculateOutputDataTypes(List<DataType> inputs) {
    return inputs.subList(0, 1);
  }

  /** A node's attributes, each with a value for each axis of the plane or the volume. */
  private static final class Geometry {
    final int rank;
    private final NodeDef node;
    private final String format;
    private final PaddingMode mode;
    private final long[] kernel;
    private final long[] strides;
    private final long[] dilations;
    private final long[] padding;

    Geometry(NodeDef node, long[] weights) {
      this.node = node;
      rank = node.getOp().equals("Conv3D") ? 3 : 2;
      String given = attribute("data_format").getS().toStringUtf8();
      format = !given.isEmpty() ? given : rank == 3 ? "NDHWC" : "NHWC";
      boolean isSame = attribute("padding").getS().toStringUtf8().equals("SAME");
      mode = isSame ? PaddingMode.SAME : PaddingMode.VALID;
      kernel = new long[rank];
      Arrays.setAll(kernel, i -> weights != null && weights.length > i ? weights[i] : FROM_WEIGHTS);
      strides = along("strides", 1, 0, 1);
      dilations = along("dilations", 1, 0, 1);
      padding = along("explicit_paddings", 2, 0, 0);
      if (!Arrays.equals(padding, along("explicit_paddings", 2, 1, 0))) {
        throw new IllegalArgumentException(
            node.getOp()
                + " `"
                + node.getName()
                + "`: wanted equal padding on both sides for SameDiff, got "
                + attribute("explicit_paddings").getList().getIList());
      }
    }

    Conv2DConfig plane() {
      return Conv2DConfig.builder()
          .kH(kernel[0])
          .kW(kernel[1])
          .sH(strides[0])
          .sW(strides[1])
          .pH(padding[0])
          .pW(padding[1])
          .dH(dilations[0])
          .dW(dilations[1])
          .paddingMode(mode)
          .dataFormat(format)
          .build();
    }

    Conv3DConfig volume() {
      return Conv3DConfig.builder()
          .kD(kernel[0])
          .kH(kernel[1])
          .kW(kernel[2])
          .sD(strides[0])
          .sH(strides[1])
          .sW(strides[2])
          .dD(dilations[0])
          .dH(dilations[1])
          .dW(dilations[2])
          .paddingMode(mode)
          .dataFormat(format)
          .build();
    }

    private AttrValue attribute(String name) {
      return node.getAttrOrDefault(name, AttrValue.getDefaultInstance());
    }

    /** Reads a list that has so many entries for each axis of the input. */
    private long[] along(String name, int each, int entry, long otherwise) {
      List<Long> all = attribute(name).getList().getIList();
      int first = format.startsWith("NC") ? 2 : 1;
      long[] values = new long[rank];
      Arrays.setAll(values, i -> all.isEmpty() ? otherwise : all.get((first + i) * each + entry));
      return values;
    }
  }
}
