package dev.jarosite.nd4j.internal.samediff;

import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import org.nd4j.linalg.api.ops.DynamicCustomOp;

/** An op that ND4J's lists lack, in a graph of gradients. */
abstract class AddedOp extends DynamicCustomOp {
  AddedOp(String name, SameDiff graph, List<SDVariable> inputs) {
    super(name, graph, inputs.toArray(new SDVariable[0]));
  }

  @Override
  public final CustomOpDescriptor getDescriptor() {
    return CustomOpDescriptor.builder()
        .numInputs(-1)
        .numOutputs(getNumOutputs())
        .numIArgs(-1)
        .numTArgs(-1)
        .build();
  }

  @Override
  public final Map<String, Object> propertiesForFunction() {
    return Map.of();
  }
}
