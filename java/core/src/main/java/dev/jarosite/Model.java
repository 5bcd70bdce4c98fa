package dev.jarosite;

import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.GraphCalls;
import dev.jarosite.internal.Handle;
import dev.jarosite.internal.NativeOps;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;

/**
 * A trained model that is ready to run: an ONNX file, a SavedModel, or a frozen GraphDef.
 *
 * <p>A model is thread-safe, and all threads share its weights. It is freed by {@link #close}, or
 * else after it has been collected.
 */
public final class Model implements AutoCloseable {
  private final Handle handle;
  private final Ends inputs;
  private final Ends outputs;

  private Model(long made) {
    handle = new Handle(made, "the model has been closed");
    inputs = new Ends("input", handle.get(model -> NativeOps.modelEnds(model, true)));
    outputs = new Ends("output", handle.get(model -> NativeOps.modelEnds(model, false)));
  }

  /**
   * Loads an ONNX file, with any external data beside it, or the folder of a SavedModel.
   *
   * @throws IOException if the file cannot be read, is damaged or of another kind, or uses ops that
   *     Jarosite lacks. The message says which.
   */
  public static Model load(Path path) throws IOException {
    return load(path, List.of(), List.of());
  }

  /**
   * Loads one signature of a SavedModel. Without a name, that is {@code "serving_default"} or the
   * only one.
   */
  public static Model load(Path folder, String signature) throws IOException {
    Objects.requireNonNull(signature, "signature");
    if (!folder.getFileSystem().equals(FileSystems.getDefault())) {
      throw new IOException("wanted a folder of the default file system, got " + folder.toUri());
    }
    if (Files.notExists(folder)) {
      throw new NoSuchFileException(folder.toString());
    }
    String absolute = folder.toAbsolutePath().toString();
    return open(folder.toString(), () -> NativeOps.modelLoadSignature(absolute, signature));
  }

  /** Loads a frozen GraphDef. Each name is {@code "operation"} or {@code "operation:index"}. */
  public static Model load(Path path, List<String> inputs, List<String> outputs)
      throws IOException {
    if (!path.getFileSystem().equals(FileSystems.getDefault())) {
      return load(Files.readAllBytes(path), inputs, outputs);
    }
    if (Files.notExists(path)) {
      throw new NoSuchFileException(path.toString());
    }
    String absolute = path.toAbsolutePath().toString();
    return open(
        path.toString(), () -> NativeOps.modelLoad(absolute, array(inputs), array(outputs)));
  }

  /** Loads an ONNX model without external data, such as one that is a resource in a jar. */
  public static Model load(byte[] bytes) throws IOException {
    return load(bytes, List.of(), List.of());
  }

  /** Loads a frozen GraphDef from its bytes. */
  public static Model load(byte[] bytes, List<String> inputs, List<String> outputs)
      throws IOException {
    Objects.requireNonNull(bytes, "bytes");
    return open("the model", () -> NativeOps.modelRead(bytes, array(inputs), array(outputs)));
  }

  private static String[] array(List<String> names) {
    return List.copyOf(names).toArray(new String[0]);
  }

  private static Model open(String source, LongSupplier engine) throws IOException {
    try {
      return new Model(engine.getAsLong());
    } catch (IllegalArgumentException | TensorFlowException refusal) {
      throw new IOException("cannot load " + source + ": " + refusal.getMessage(), refusal);
    }
  }

  /** Returns what the model takes, in its own order. */
  public Map<String, TensorSpec> inputs() {
    return inputs.specs;
  }

  /** Returns what the model gives, in its own order. */
  public Map<String, TensorSpec> outputs() {
    return outputs.specs;
  }

  /**
   * Runs the model, and returns a new tensor for each output, in order. No input is kept.
   *
   * @throws IllegalArgumentException if an input is missing, unknown or unfit, or an op refuses
   * @throws IllegalStateException if an input or the model has been closed
   */
  public Map<String, Tensor<?>> run(Map<String, ? extends Tensor<?>> feeds) {
    return run(feeds, outputs().keySet());
  }

  /** Runs only what some outputs need. An input that they do not need may be left out. */
  public Map<String, Tensor<?>> run(
      Map<String, ? extends Tensor<?>> feeds, Collection<String> wanted) {
    Request request = new Request(feeds, wanted);
    List<DenseArray> arrays = request.run(false).arrays;
    Map<String, Tensor<?>> results = new LinkedHashMap<>();
    for (String name : request.wanted) {
      results.put(name, Tensor.owning(arrays.get(results.size())));
    }
    return results;
  }

  /**
   * Runs the model, and returns what each node cost, slowest first. Nodes that were folded away are
   * absent, and those that were fused count as one.
   */
  public List<NodeCost> profile(Map<String, ? extends Tensor<?>> feeds) {
    GraphCalls.Results results = new Request(feeds, outputs().keySet()).run(true);
    results.arrays.forEach(array -> array.memory().close());
    List<NodeCost> costs = new ArrayList<>();
    for (int at = 0; at < results.costs.length; at += 3) {
      int origin = (int) results.costs[at];
      String[] node = handle.get(model -> NativeOps.modelNode(model, origin));
      costs.add(new NodeCost(node[1], node[0], results.costs[at + 1], results.costs[at + 2]));
    }
    costs.sort(Comparator.comparingLong(NodeCost::nanos).reversed());
    return Collections.unmodifiableList(costs);
  }

  /**
   * Returns the model as it is compiled for such inputs, a line for each node. The text is for
   * people, and may change between releases.
   */
  public String listing(Map<String, ? extends Tensor<?>> feeds) {
    Request request = new Request(feeds, outputs().keySet());
    return handle.get(
        model -> GraphCalls.modelListing(model, request.values, request.fed, request.fetched));
  }

  /** Frees the model, once the runs under way have ended. Tensors that it gave stay valid. */
  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "Model from " + inputs() + " to " + outputs();
  }

  /** The inputs or the outputs. */
  private static final class Ends {
    final String kind;
    final Map<String, TensorSpec> specs;
    final Map<String, Integer> places = new HashMap<>();

    Ends(String kind, String[] fields) {
      List<Map.Entry<String, TensorSpec>> all = TensorSpec.readAll(fields);
      for (int place = 0; place < all.size(); place++) {
        places.putIfAbsent(all.get(place).getKey(), place);
      }
      this.kind = kind;
      this.specs = TensorSpec.byName(all);
    }

    int placeOf(String name) {
      Integer place = places.get(name);
      if (place == null) {
        throw new IllegalArgumentException(
            "wanted an " + kind + " among " + specs.keySet() + ", got `" + name + "`");
      }
      return place;
    }
  }

  /** What a call takes and gives, by the places of those in the model. */
  private final class Request {
    final List<DenseArray> values = new ArrayList<>();
    final Collection<String> wanted;
    final int[] fed;
    final int[] fetched;

    Request(Map<String, ? extends Tensor<?>> feeds, Collection<String> names) {
      fed = new int[feeds.size()];
      feeds.forEach(
          (name, value) -> {
            fed[values.size()] = inputs.placeOf(name);
            values.add(Objects.requireNonNull(value, name).array());
          });
      wanted = new LinkedHashSet<>(names);
      fetched = wanted.stream().mapToInt(outputs::placeOf).toArray();
    }

    GraphCalls.Results run(boolean profile) {
      return handle.get(model -> GraphCalls.modelRun(model, values, fed, fetched, profile));
    }
  }
}
