package dev.jarosite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.datasets.iterator.ExistingDataSetIterator;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.BaseListener;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.listeners.Loss;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.learning.config.Adam;

/** SameDiff's graphs. */
final class GraphCases {
  private GraphCases() {}

  static List<Case> all() {
    return List.of(
        Case.same("output", in -> classifier(in).outputSingle(feed(in), "scores")),
        Case.same("gradients", GraphCases::gradients),
        Case.same("fit with a listener", GraphCases::fit).within(3e-4),
        Case.same("loop", in -> loop(in).outputSingle(Map.of(), "out")),
        Case.same("condition", GraphCases::condition),
        Case.same("tensor array", GraphCases::tensorArray));
  }

  /** Has custom, legacy and shape ops. Its output is {@code scores}. */
  static SameDiff classifier(Inputs in) {
    SameDiff graph = SameDiff.create();
    SDVariable x = graph.placeHolder("x", DataType.FLOAT, -1, 1, 4, 4);
    SDVariable labels = graph.placeHolder("labels", DataType.FLOAT, -1, 2);
    Conv2DConfig window = Conv2DConfig.builder().kH(2).kW(2).build();
    SDVariable features =
        graph.cnn.conv2d(x, graph.var("kernel", in.of("f32[2,2,1,2]").dup()), window);
    SDVariable hidden = graph.math.tanh(features).reshape(-1, 18);
    SDVariable logits = hidden.mmul(graph.var("weights", in.of("f32[18,2]~-1..1").dup())).add(0.5);
    graph.nn.softmax("scores", logits, 1);
    graph.loss.softmaxCrossEntropy("loss", labels, logits, null).markAsLoss();
    return graph;
  }

  static Map<String, INDArray> feed(Inputs in) {
    return Map.of("x", in.of("f32[3,1,4,4]"), "labels", in.of("f32[3,2]=1,0,0,1,1,0"));
  }

  /** Squares and halves five times. Its output is {@code out}. */
  static SameDiff loop(Inputs in) {
    SameDiff graph = SameDiff.create();
    SDVariable[] start = {graph.constant(0f), graph.constant(in.of("f32[3]").dup())};
    SDVariable[] end =
        graph.whileLoop(
            start,
            (inner, state) -> state[0].lt(5),
            (inner, state) -> new SDVariable[] {state[0].add(1), state[1].mul(state[1]).div(2)});
    graph.identity("out", end[1]);
    return graph;
  }

  private static Object gradients(Inputs in) {
    Map<String, INDArray> gradients =
        classifier(in).calculateGradients(feed(in), "kernel", "weights");
    return List.of(gradients.get("kernel"), gradients.get("weights"));
  }

  private static Object fit(Inputs in) {
    SameDiff graph = classifier(in);
    graph.setTrainingConfig(
        TrainingConfig.builder()
            .updater(new Adam(0.01))
            .l2(1e-3)
            .dataSetFeatureMapping("x")
            .dataSetLabelMapping("labels")
            .build());
    List<Double> losses = new ArrayList<>();
    Listener listener =
        new BaseListener() {
          @Override
          public boolean isActive(Operation operation) {
            return true;
          }

          @Override
          public void iterationDone(SameDiff trained, At at, MultiDataSet data, Loss loss) {
            losses.add(loss.totalLoss());
          }
        };
    Map<String, INDArray> feed = feed(in);
    graph.fit(
        new ExistingDataSetIterator(List.of(new DataSet(feed.get("x"), feed.get("labels")))),
        3,
        listener);
    return List.of(losses, graph.getArrForVarName("kernel"), graph.getArrForVarName("weights"));
  }

  private static Object condition(Inputs in) {
    SameDiff graph = SameDiff.create();
    SDVariable x = graph.placeHolder("x", DataType.FLOAT, 3);
    SDVariable out = graph.ifCond(inner -> x.sum().gt(0), inner -> x.mul(2), inner -> x.neg());
    return List.of(
        out.eval(Map.of("x", in.of("f32[3]~1..2"))), out.eval(Map.of("x", in.of("f32[3]~-2..-1"))));
  }

  private static Object tensorArray(Inputs in) {
    SameDiff graph = SameDiff.create();
    TensorArray list = graph.tensorArray(DataType.FLOAT);
    SDVariable first =
        list.write(graph.var(in.of("f32[2,2]").dup()), 0, graph.var(in.of("f32[2,2]").dup()));
    return list.stack(list.write(first, 1, graph.var(in.of("f32[2,2]").dup()))).eval();
  }
}
