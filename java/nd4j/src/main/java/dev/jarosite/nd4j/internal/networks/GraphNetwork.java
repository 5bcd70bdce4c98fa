package dev.jarosite.nd4j.internal.networks;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.InputPreProcessor;
import org.deeplearning4j.nn.conf.graph.FrozenVertex;
import org.deeplearning4j.nn.conf.graph.LayerVertex;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.graph.vertex.GraphVertex;
import org.deeplearning4j.nn.layers.FrozenLayer;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** A {@link ComputationGraph}. */
final class GraphNetwork implements Network {
  private final ComputationGraph network;

  GraphNetwork(ComputationGraph network) {
    this.network = network;
    network.init();
  }

  private ComputationGraphConfiguration configuration() {
    return network.getConfiguration();
  }

  @Override
  public Model model() {
    return network;
  }

  @Override
  public DataType type() {
    return configuration().getDataType();
  }

  @Override
  public List<String> inputs() {
    return configuration().getNetworkInputs();
  }

  @Override
  public List<Unit> units() {
    List<Unit> units = new ArrayList<>();
    for (int index : network.topologicalSortOrder()) {
      GraphVertex vertex = network.getVertices()[index];
      if (!vertex.isInputVertex()) {
        units.add(unitOf(vertex));
      }
    }
    return units;
  }

  private Unit unitOf(GraphVertex vertex) {
    String name = vertex.getVertexName();
    Object setting = configuration().getVertices().get(name);
    boolean isFrozen = vertex.hasLayer() && vertex.getLayer() instanceof FrozenLayer;
    if (setting instanceof FrozenVertex) {
      setting = ((FrozenVertex) setting).getUnderlying();
      isFrozen = true;
    }
    InputPreProcessor preprocessor = null;
    if (setting.getClass() == LayerVertex.class) {
      preprocessor = ((LayerVertex) setting).getPreProcessor();
      setting = ((LayerVertex) setting).getLayerConf().getLayer();
    }
    List<String> inputs = configuration().getVertexInputs().get(name);
    return new Unit(name, inputs, preprocessor, setting, vertex, isFrozen);
  }

  @Override
  public List<String> outputs() {
    return configuration().getNetworkOutputs();
  }

  @Override
  public BackpropType backpropType() {
    return configuration().getBackpropType();
  }

  @Override
  public int[] truncation() {
    return new int[] {configuration().getTbpttFwdLength(), configuration().getTbpttBackLength()};
  }

  @Override
  public BaseMultiLayerUpdater<?> updater() {
    return network.getUpdater();
  }

  @Override
  public Collection<TrainingListener> listeners() {
    return network.getListeners();
  }

  @Override
  public void setIteration(int iteration) {
    configuration().setIterationCount(iteration);
    for (Layer layer : network.getLayers()) {
      layer.setIterationCount(iteration);
    }
  }

  @Override
  public void endEpoch() {
    network.incrementEpochCount();
  }

  @Override
  public void setScore(double score) {
    network.setScore(score);
  }

  @Override
  public void show(MultiDataSet batch, long waitedMillis) {
    network.setInputs(batch.getFeatures().clone());
    network.setLabels(batch.getLabels().clone());
    network.setLastEtlTime(waitedMillis);
  }

  @Override
  public void usualFit(MultiDataSet batch) {
    network.fit(batch);
  }
}
