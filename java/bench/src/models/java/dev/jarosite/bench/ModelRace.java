package dev.jarosite.bench;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import dev.jarosite.DataType;
import dev.jarosite.Model;
import dev.jarosite.Tensor;
import dev.jarosite.examples.SampleFeeds;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Times ONNX models on Jarosite and on ONNX Runtime, which take turns in one JVM. */
final class ModelRace {
  private static final int TURNS = 7;
  private static final long TURN_NANOS = 150_000_000;

  /** Each runtime's threads spin for a while after its turn. */
  private static final long PAUSE_MILLIS = 250;

  private static final double TOLERANCE = 1e-3;

  private final OrtEnvironment peer = OrtEnvironment.getEnvironment();
  private final List<Double> ratios = new ArrayList<>();
  private boolean agrees = true;

  private ModelRace() {}

  /** Takes files, each followed by choices of shapes. With none, it makes its own models. */
  public static void main(String[] args) throws Exception {
    ModelRace race = new ModelRace();
    // This loads our library, as the field above has loaded the peer's.
    Tensor.create(0f).close();
    Table.begin(
        "Models beside ONNX Runtime " + race.peer.getVersion() + ": milliseconds",
        "Model",
        "To the first result",
        "ONNX Runtime",
        "A run",
        "ONNX Runtime",
        "Times as fast",
        "Difference");
    for (int at = 0; at < args.length; ) {
      int start = at++;
      while (at < args.length && args[at].contains("=")) {
        at++;
      }
      race.run(args[start], Path.of(args[start]), List.of(args).subList(start + 1, at));
    }
    if (args.length == 0) {
      race.runMadeModels();
    }
    double logarithm = race.ratios.stream().mapToDouble(Math::log).average().orElseThrow();
    Table.row("Geometric mean", "", "", "", "", Math.exp(logarithm), "");
    System.exit(race.agrees ? 0 : 1);
  }

  private void runMadeModels() throws Exception {
    Path file = Files.createTempFile("bench", ".onnx");
    try {
      for (Map.Entry<String, byte[]> made : MadeModels.all().entrySet()) {
        run(made.getKey(), Files.write(file, made.getValue()), List.of());
      }
    } finally {
      Files.delete(file);
    }
  }

  private void run(String name, Path file, List<String> shapes) throws Exception {
    long start = System.nanoTime();
    try (Model model = Model.load(file)) {
      long loading = System.nanoTime() - start;
      Map<String, Tensor<?>> feeds = new SampleFeeds(model, shapes).make();
      Map<String, OnnxTensor> peerFeeds = forPeer(feeds);
      start = System.nanoTime();
      Map<String, Tensor<?>> results = model.run(feeds);
      double first = millisSince(start - loading);
      start = System.nanoTime();
      try (OrtSession session = peer.createSession(file.toString());
          OrtSession.Result peerResults = session.run(peerFeeds)) {
        double peerFirst = millisSince(start);
        double difference = difference(results, peerResults);
        Callable<AutoCloseable> ours =
            () -> {
              Map<String, Tensor<?>> all = model.run(feeds);
              return () -> all.values().forEach(Tensor::close);
            };
        double[][] turns = new double[3][TURNS];
        for (int turn = 0; turn < TURNS; turn++) {
          turns[0][turn] = millisOfOneRun(ours);
          turns[1][turn] = millisOfOneRun(() -> session.run(peerFeeds));
          turns[2][turn] = turns[1][turn] / turns[0][turn];
        }
        ratios.add(median(turns[2]));
        agrees &= difference <= TOLERANCE;
        Table.row(
            name,
            first,
            peerFirst,
            median(turns[0]),
            median(turns[1]),
            median(turns[2]),
            String.format("%.0e", difference));
      }
      peerFeeds.values().forEach(OnnxTensor::close);
    }
  }

  private Map<String, OnnxTensor> forPeer(Map<String, Tensor<?>> feeds) throws OrtException {
    Map<String, OnnxTensor> copies = new HashMap<>();
    for (Map.Entry<String, Tensor<?>> feed : feeds.entrySet()) {
      Tensor<?> own = feed.getValue();
      OnnxJavaType type = OnnxJavaType.valueOf(own.dataType().name());
      copies.put(feed.getKey(), OnnxTensor.createTensor(peer, bytesOf(own), own.shape(), type));
    }
    return copies;
  }

  private static ByteBuffer bytesOf(Tensor<?> tensor) {
    ByteBuffer bytes = ByteBuffer.allocateDirect(tensor.numBytes()).order(ByteOrder.nativeOrder());
    tensor.writeTo(bytes);
    return bytes.flip();
  }

  /** Relative, in the Euclidean norm of the outputs that are floats. NaN if none is. */
  private static double difference(Map<String, Tensor<?>> results, OrtSession.Result wanted) {
    double errors = 0;
    double squares = 0;
    for (Map.Entry<String, Tensor<?>> result : results.entrySet()) {
      Object theirs = wanted.get(result.getKey()).orElseThrow();
      if (result.getValue().dataType() == DataType.FLOAT && theirs instanceof OnnxTensor) {
        FloatBuffer got = bytesOf(result.getValue()).asFloatBuffer();
        for (FloatBuffer all = ((OnnxTensor) theirs).getFloatBuffer(); all.hasRemaining(); ) {
          double value = all.get();
          errors += Math.pow(got.get() - value, 2);
          squares += value * value;
        }
      }
    }
    return Math.sqrt(errors / squares);
  }

  private static double millisOfOneRun(Callable<? extends AutoCloseable> run) throws Exception {
    Thread.sleep(PAUSE_MILLIS);
    List<Double> times = new ArrayList<>();
    for (long end = System.nanoTime() + TURN_NANOS; System.nanoTime() < end; ) {
      long start = System.nanoTime();
      run.call().close();
      times.add(millisSince(start));
    }
    return median(times.stream().mapToDouble(Double::doubleValue).toArray());
  }

  private static double millisSince(long start) {
    return (double) (System.nanoTime() - start) / 1e6;
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }
}
