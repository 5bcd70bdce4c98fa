package dev.jarosite.differential;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.autodiff.listeners.checkpoint.CheckpointListener;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.common.util.SerializationUtils;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.serde.binary.BinarySerde;

/**
 * File formats. Each backend writes a file, and must find in the other's what that one put there.
 */
final class FileCases {
  private static final String LARGE_INTEGERS = "i64[2]=9007199254740993,-1";

  /** Writes a file, and returns what a reader must find in it. */
  private interface Writer {
    Object write(Inputs in, File file) throws Exception;
  }

  private interface ArrayWriter {
    void write(INDArray array, File file) throws IOException;
  }

  private interface Reader {
    Object read(File file) throws Exception;
  }

  private final Path folder;
  private final List<Case> cases = new ArrayList<>();
  private final Map<File, Writer> ourFiles = new LinkedHashMap<>();

  private FileCases(Path folder) {
    this.folder = folder;
    List<String> specs = new ArrayList<>(List.of("f32[]", "f64[5]", LARGE_INTEGERS));
    Inputs.ALL.forEach(type -> specs.add(type + "[2,3,4]"));
    for (String spec : specs) {
      addArray("Nd4j.write", spec, Nd4j::saveBinary, Nd4j::readBinary);
      // Stock's BinarySerde garbles these types, and rounds integers through double.
      if (!spec.matches("(bf16|u16|u32|u64|bool).*") && !spec.equals(LARGE_INTEGERS)) {
        addArray("BinarySerde", spec, BinarySerde::writeArrayToDisk, BinarySerde::readFromDisk);
      }
      addArray(
          "Java serialization",
          spec,
          SerializationUtils::saveObject,
          SerializationUtils::readObject);
    }
    for (String spec : List.of("f32[2,3]", "f64[5]", "i32[2,3]", "i64[2,3]")) {
      addArray("npy", spec, Nd4j::writeAsNumpy, Nd4j::createFromNpyFile);
    }
    add("DataSet", FileCases::writeDataSet, FileCases::readDataSet);
    addGraph("SameDiff", GraphCases::classifier, "scores", GraphCases::feed);
    addGraph("SameDiff with a loop", GraphCases::loop, "out", in -> Map.of());
    add(
        "SameDiff's checkpoint",
        FileCases::writeCheckpoint,
        file -> prediction(SameDiff.load(file, false)));
    add(
        "ModelSerializer",
        FileCases::writeModel,
        file -> contents(ModelSerializer.restoreMultiLayerNetwork(file)));
  }

  static List<Case> all(Path folder) {
    return new FileCases(folder).cases;
  }

  /** Writes the files that stock will read, so it comes before the suite. */
  static void writeOurs(Path folder) throws Exception {
    for (Map.Entry<File, Writer> entry : new FileCases(folder).ourFiles.entrySet()) {
      entry.getValue().write(new Inputs(Layout.C), entry.getKey());
    }
  }

  private void addArray(String format, String spec, ArrayWriter writer, Reader reader) {
    for (Layout layout : Layout.values()) {
      // Stock writes its raw buffer to a .npy file, under a header that always says c order.
      if (format.equals("npy") && layout != Layout.C) {
        continue;
      }
      add(
          format + " " + spec + " " + layout,
          (in, file) -> {
            INDArray array = new Inputs(layout).of(spec);
            writer.write(array, file);
            return array;
          },
          reader);
    }
  }

  private void addGraph(
      String name,
      Function<Inputs, SameDiff> build,
      String output,
      Function<Inputs, Map<String, INDArray>> feed) {
    Function<SameDiff, Object> run =
        graph -> graph.outputSingle(feed.apply(new Inputs(Layout.C)), output);
    add(
        name,
        (in, file) -> {
          SameDiff graph = build.apply(in);
          graph.save(file, true);
          return run.apply(graph);
        },
        file -> run.apply(SameDiff.load(file, true)));
  }

  private void add(String name, Writer writer, Reader reader) {
    File ours = folder.resolve(cases.size() + ".ours").toFile();
    File stocks = folder.resolve(cases.size() + ".stock").toFile();
    ourFiles.put(ours, writer);
    cases.add(
        Case.equivalent(
            name + ", read by stock", in -> writer.write(in, ours), in -> reader.read(ours)));
    cases.add(
        Case.equivalent(
            name + ", written by stock",
            in -> reader.read(stocks),
            in -> writer.write(in, stocks)));
  }

  private static Object writeDataSet(Inputs in, File file) {
    DataSet data =
        new DataSet(in.of("f32[2,3,4]"), in.of("f32[2,5,4]"), in.of("f32[2,4]"), in.of("f32[2,4]"));
    data.save(file);
    return contents(data);
  }

  private static Object readDataSet(File file) {
    DataSet data = new DataSet();
    data.load(file);
    return contents(data);
  }

  /** The listener saves the graph of gradients, which here has ops that stock lacks. */
  private static Object writeCheckpoint(Inputs in, File file) throws IOException {
    SameDiff graph = SameDiff.create();
    SDVariable hidden = graph.placeHolder("x", DataType.DOUBLE, -1, 3);
    for (int layer = 0; layer < 4; layer++) {
      SDVariable weights = graph.var("w" + layer, in.of("f64[3,3]"));
      hidden = graph.math().tanh("h" + layer, hidden.mmul(weights));
    }
    SDVariable labels = graph.placeHolder("y", DataType.DOUBLE, -1, 3);
    graph.loss().softmaxCrossEntropy("loss", labels, hidden, null);
    graph.setTrainingConfig(
        TrainingConfig.builder()
            .updater(new Sgd(0.1))
            .dataSetFeatureMapping("x")
            .dataSetLabelMapping("y")
            .build());
    File folder = Files.createTempDirectory(file.toPath().getParent(), "checkpoints").toFile();
    CheckpointListener listener = CheckpointListener.builder(folder).saveEveryEpoch().build();
    graph.fit(new SingletonMultiDataSetIterator(batch()), 1, listener);
    Files.copy(
        listener.getFileForCheckpoint(0).toPath(),
        file.toPath(),
        StandardCopyOption.REPLACE_EXISTING);
    return prediction(graph);
  }

  private static MultiDataSet batch() {
    Inputs in = new Inputs(Layout.C);
    return new DataSet(in.of("f64[2,3]"), in.of("f64[2,3]=1,0,0,0,0,1")).toMultiDataSet();
  }

  private static Object prediction(SameDiff graph) {
    return graph.outputSingle(Map.of("x", batch().getFeatures(0)), "h3");
  }

  private static Object writeModel(Inputs in, File file) throws IOException {
    MultiLayerConfiguration configuration =
        new NeuralNetConfiguration.Builder()
            .seed(1)
            .updater(new Adam(0.01))
            .list()
            .layer(new ConvolutionLayer.Builder(3, 3).nOut(2).activation(Activation.TANH).build())
            .layer(new SubsamplingLayer.Builder().kernelSize(2, 2).stride(2, 2).build())
            .layer(new BatchNormalization())
            .layer(new OutputLayer.Builder().nOut(2).activation(Activation.SOFTMAX).build())
            .setInputType(InputType.convolutional(6, 6, 1))
            .build();
    MultiLayerNetwork network = new MultiLayerNetwork(configuration);
    network.init();
    network.fit(in.of("f32[4,1,6,6]"), in.of("f32[4,2]=1,0,0,1,0,1,1,0"));
    ModelSerializer.writeModel(network, file, true);
    return contents(network);
  }

  private static Object contents(DataSet data) {
    return List.of(
        data.getFeatures(),
        data.getLabels(),
        data.getFeaturesMaskArray(),
        data.getLabelsMaskArray());
  }

  private static Object contents(MultiLayerNetwork network) {
    INDArray output = network.output(new Inputs(Layout.C).of("f32[3,1,6,6]"));
    return List.of(
        network.params().ravel(), network.getUpdater().getStateViewArray().ravel(), output);
  }
}
