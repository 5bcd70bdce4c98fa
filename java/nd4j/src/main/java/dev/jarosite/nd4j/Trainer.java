package dev.jarosite.nd4j;

import dev.jarosite.nd4j.internal.networks.NetworkFitter;
import dev.jarosite.nd4j.internal.training.Fitter;
import dev.jarosite.nd4j.internal.training.GraphFitter;
import java.util.Objects;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.adapter.MultiDataSetIteratorAdapter;
import org.nd4j.linalg.dataset.api.DataSet;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

/**
 * Trains a model with each step as one compiled graph: forward pass, gradients and update.
 *
 * <p>It changes the model's own weights, updater state and counters, and reads its settings in
 * every step. So its calls may be mixed freely with the model's. A step that fails changes nothing.
 * Calls from several threads take turns. See {@code docs/trainer.md}.
 */
public final class Trainer {
  private final Fitter fitter;

  private Trainer(Fitter fitter) {
    this.fitter = fitter;
  }

  /**
   * Returns a trainer of a graph, which needs a training configuration and a loss.
   *
   * @throws UnsupportedOperationException naming each op, setting or listener that is not covered
   */
  public static Trainer forGraph(SameDiff graph) {
    return new Trainer(new GraphFitter(Objects.requireNonNull(graph, "graph")));
  }

  /**
   * Returns a trainer of a network, which is initialized if it was not.
   *
   * @throws UnsupportedOperationException naming each layer or setting that is not covered
   */
  public static Trainer forNetwork(MultiLayerNetwork network) {
    return new Trainer(NetworkFitter.of(Objects.requireNonNull(network, "network")));
  }

  /** As {@link #forNetwork(MultiLayerNetwork)}. */
  public static Trainer forNetwork(ComputationGraph network) {
    return new Trainer(NetworkFitter.of(Objects.requireNonNull(network, "network")));
  }

  /** Takes one step, or one for each segment in truncated back-propagation. */
  public void fit(DataSet batch) {
    fit(batch.toMultiDataSet());
  }

  /** As {@link #fit(DataSet)}. */
  public void fit(MultiDataSet batch) {
    fitter.fit(batch);
  }

  /** Trains for one epoch. */
  public void fit(DataSetIterator batches) {
    fit(batches, 1);
  }

  /** Trains for one epoch. */
  public void fit(MultiDataSetIterator batches) {
    fit(batches, 1);
  }

  /** Trains for so many epochs. An iterator that is at its end is reset first. */
  public void fit(DataSetIterator batches, int epochs) {
    fit(new MultiDataSetIteratorAdapter(batches), epochs);
  }

  /** As {@link #fit(DataSetIterator, int)}. */
  public void fit(MultiDataSetIterator batches, int epochs) {
    if (epochs < 1) {
      throw new IllegalArgumentException("fit: wanted at least 1 epoch, got " + epochs);
    }
    if (epochs > 1 && !batches.resetSupported()) {
      throw new IllegalArgumentException(
          "fit: wanted an iterator that can be reset for " + epochs + " epochs, got none such");
    }
    fitter.fit(batches, epochs);
  }

  /** Returns the loss in the last step, before its update, or NaN if there was none. */
  public double score() {
    return fitter.score();
  }

  /** Returns the prediction of a model that has one input and one output. */
  public INDArray output(INDArray features) {
    INDArray[] outputs = output(new INDArray[] {features}, null);
    if (outputs.length != 1) {
      throw new IllegalArgumentException(
          "output: wanted a model with 1 output, got one with " + outputs.length);
    }
    return outputs[0];
  }

  /**
   * Returns the model's predictions. The masks, or any of them, may be null.
   *
   * <p>Those of a graph are its {@link SameDiff#outputs}. If it names none, they are the last
   * values that follow from the features and need no label.
   */
  public INDArray[] output(INDArray[] features, INDArray[] masks) {
    return fitter.output(features, masks);
  }
}
