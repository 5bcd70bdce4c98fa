package dev.jarosite.nd4j.internal.networks;

import java.util.Collection;
import java.util.List;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** What DL4J's two kinds of network both have, under no common type. */
interface Network {
  Model model();

  DataType type();

  List<String> inputs();

  /** Each comes after those that it reads. */
  List<Unit> units();

  List<String> outputs();

  BackpropType backpropType();

  /** Returns the forward and the backward length of truncated back-propagation. */
  int[] truncation();

  BaseMultiLayerUpdater<?> updater();

  Collection<TrainingListener> listeners();

  /** Also tells the layers. */
  void setIteration(int iteration);

  void endEpoch();

  void setScore(double score);

  /** Shows listeners the batch and the time that it was waited for. */
  void show(MultiDataSet batch, long waitedMillis);

  void usualFit(MultiDataSet batch);
}
