package dev.jarosite.horn;

import dev.jarosite.horn.internal.AtomicFile;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * A network with its weights, which never change. It is thread-safe.
 *
 * <p>It is serializable so that Spark can send it. To store one, use {@link HornJob#setModelPath}.
 */
public class LayeredNeuralNetwork implements Serializable {
  private static final long serialVersionUID = 1;

  /** A batch is predicted in parts of about so many values a layer, which bounds native memory. */
  private static final int VALUES_AT_ONCE = 1 << 20;

  final Topology topology;
  final float[] weights;
  private transient Predictor predictor;

  LayeredNeuralNetwork(Topology topology, float[] weights) {
    this.topology = topology;
    this.weights = weights;
  }

  static LayeredNeuralNetwork of(Topology topology, float[] weights) {
    return topology.recurrent
        ? new RecurrentLayeredNeuralNetwork(topology, weights)
        : new LayeredNeuralNetwork(topology, weights);
  }

  /**
   * Reads a model that a job saved. Its neuron classes must be on the class path.
   *
   * @throws IOException if the file is cut, damaged or of a later format; the message says which
   */
  public static LayeredNeuralNetwork load(Path model) throws IOException {
    return ModelFile.read(new AtomicFile(model)).network();
  }

  /** Returns the number of layers, the input layer included. */
  public final int getLayerCount() {
    return topology.last() + 1;
  }

  /** Returns the number of units of a layer, without the bias. The input layer is 0. */
  public final int getLayerSize(int layer) {
    return topology.units(checkLayer(layer, topology.last()));
  }

  /**
   * Returns a copy of the weights from a layer to the next. It has a row for each unit of the next:
   * its bias, its weights from {@code layer}, and if it is recurrent those from its own layer.
   */
  public final float[][] getWeightsByLayer(int layer) {
    int index = checkLayer(layer, topology.last() - 1) + 1;
    float[][] matrix = new float[topology.units(index)][topology.senders(index)];
    int at = topology.start(index);
    for (int sender = 0; sender < topology.senders(index); sender++) {
      for (float[] row : matrix) {
        row[sender] = weights[at++];
      }
    }
    return matrix;
  }

  /**
   * Predicts one example. In a recurrent network, the features of all time steps lie end to end,
   * and so do the outputs.
   */
  public final float[] getOutput(float[] features) {
    return getOutput(new float[][] {features})[0];
  }

  /** Predicts a batch, which is much faster than predicting its rows one by one. */
  public final float[][] getOutput(float[][] rows) {
    for (int i = 0; i < rows.length; i++) {
      if (rows[i].length != topology.featureCount()) {
        throw new IllegalArgumentException(
            String.format(
                "getOutput: wanted %d features, got %d in the row at index %d",
                topology.featureCount(), rows[i].length, i));
      }
    }
    float[][] outputs = new float[rows.length][];
    int most = Math.max(1, VALUES_AT_ONCE / topology.widest());
    for (int start = 0; start < rows.length; start += most) {
      float[][] part = Arrays.copyOfRange(rows, start, start + Math.min(most, rows.length - start));
      System.arraycopy(predictor().predict(part), 0, outputs, start, part.length);
    }
    return outputs;
  }

  @Override
  public String toString() {
    return "network of " + topology.describeLayers();
  }

  private synchronized Predictor predictor() {
    if (predictor == null) {
      predictor =
          topology.isBuiltIn()
              ? new GraphPredictor(topology, weights)
              : NeuronNetwork.predictor(topology, weights);
    }
    return predictor;
  }

  private static int checkLayer(int layer, int last) {
    if (layer < 0 || layer > last) {
      throw new IndexOutOfBoundsException("wanted a layer from 0 to " + last + ", got " + layer);
    }
    return layer;
  }
}
