package dev.jarosite.nd4j.internal.networks;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.layers.FrozenLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** A {@link MultiLayerNetwork}. Its layers go by their numbers. */
final class ListNetwork implements Network {
  private static final List<String> INPUTS = List.of("input");

  private final MultiLayerNetwork network;

  ListNetwork(MultiLayerNetwork network) {
    this.network = network;
    network.init();
  }

  private MultiLayerConfiguration configuration() {
    return network.getLayerWiseConfigurations();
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
    return INPUTS;
  }

  @Override
  public List<Unit> units() {
    List<Unit> units = new ArrayList<>();
    for (Layer layer : network.getLayers()) {
      int index = units.size();
      units.add(
          new Unit(
              Integer.toString(index),
              index == 0 ? INPUTS : List.of(units.get(index - 1).name),
              configuration().getInputPreProcess(index),
              configuration().getConf(index).getLayer(),
              layer,
              layer instanceof FrozenLayer));
    }
    return units;
  }

  @Override
  public List<String> outputs() {
    return List.of(Integer.toString(network.getnLayers() - 1));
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
    return (BaseMultiLayerUpdater<?>) network.getUpdater();
  }

  @Override
  public Collection<TrainingListener> listeners() {
    return network.getListeners();
  }

  @Override
  public void setIteration(int iteration) {
    network.setIterationCount(iteration);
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
    network.setInput(batch.getFeatures(0));
    network.setLabels(batch.getLabels(0));
    network.setLastEtlTime(waitedMillis);
  }

  @Override
  public void usualFit(MultiDataSet batch) {
    network.fit(
        batch.getFeatures(0),
        batch.getLabels(0),
        batch.getFeaturesMaskArray(0),
        batch.getLabelsMaskArray(0));
  }
}
