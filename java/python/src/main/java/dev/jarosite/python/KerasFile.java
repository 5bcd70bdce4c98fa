package dev.jarosite.python;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.modelimport.keras.Hdf5Archive;
import org.deeplearning4j.nn.modelimport.keras.KerasModelImport;
import org.deeplearning4j.nn.modelimport.keras.exceptions.InvalidKerasConfigurationException;
import org.deeplearning4j.nn.modelimport.keras.exceptions.UnsupportedKerasConfigurationException;
import org.deeplearning4j.nn.modelimport.keras.utils.KerasModelUtils;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A Keras model in an HDF5 file, as DL4J imports it. Its jars are not in the wheel. */
public final class KerasFile extends Model {
  private static final String CONFIGURATION = "model_config";

  private final ComputationGraph network;

  private KerasFile(ComputationGraph network) {
    this.network = network;
  }

  /** Reads a file. */
  public static Model load(String file)
      throws IOException,
          InterruptedException,
          InvalidKerasConfigurationException,
          UnsupportedKerasConfigurationException {
    KerasRehearsal.check(file);
    try {
      return new KerasFile(importNetwork(file));
    } catch (RuntimeException e) {
      throw new IOException("it is damaged, or holds what DL4J cannot import: " + e, e);
    }
  }

  static ComputationGraph importNetwork(String file)
      throws IOException,
          InvalidKerasConfigurationException,
          UnsupportedKerasConfigurationException {
    return isSequential(file)
        ? KerasModelImport.importKerasSequentialModelAndWeights(file, false).toComputationGraph()
        : KerasModelImport.importKerasModelAndWeights(file, false);
  }

  @Override
  List<String> inputs() {
    return network.getConfiguration().getNetworkInputs();
  }

  @Override
  List<String> outputs() {
    return network.getConfiguration().getNetworkOutputs();
  }

  @Override
  int typeCode(String input) {
    return network.getConfiguration().getDataType().toInt();
  }

  @Override
  List<INDArray> run(Map<String, INDArray> feeds, List<String> outputs) {
    if (!feeds.keySet().containsAll(inputs()) || !outputs().containsAll(outputs)) {
      throw new IllegalArgumentException(
          String.format(
              "wanted the inputs %s and outputs among %s, got %s and %s",
              inputs(), outputs(), feeds.keySet(), outputs));
    }
    INDArray[] results = network.output(inputs().stream().map(feeds::get).toArray(INDArray[]::new));
    return outputs.stream()
        .map(name -> results[outputs().indexOf(name)])
        .collect(Collectors.toList());
  }

  private static boolean isSequential(String file) throws IOException {
    try (Hdf5Archive archive = open(file)) {
      if (!archive.hasAttribute(CONFIGURATION)) {
        throw new IOException("wanted a whole model, got a file of weights alone");
      }
      String json = configuration(archive);
      return "Sequential".equals(KerasModelUtils.parseJsonString(json).get("class_name"));
    }
  }

  /** DL4J reads it into ever larger buffers until it parses, which damaged text never does. */
  private static String configuration(Hdf5Archive archive) throws IOException {
    try {
      return archive.readAttributeAsJson(CONFIGURATION);
    } catch (UnsupportedKerasConfigurationException | OutOfMemoryError e) {
      throw new IOException("it is damaged: its " + CONFIGURATION + " is not JSON", e);
    }
  }

  private static Hdf5Archive open(String file) throws IOException {
    try {
      return new Hdf5Archive(file);
    } catch (RuntimeException e) {
      throw new IOException("it is cut, damaged or not an HDF5 file", e);
    }
  }
}
