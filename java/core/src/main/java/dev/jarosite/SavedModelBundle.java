package dev.jarosite;

import dev.jarosite.internal.NativeOps;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/**
 * A SavedModel as a {@link Graph}, and a {@link Session} that has its variables and tables. To run
 * a signature by the names of its inputs and outputs, {@link Model} is simpler.
 *
 * <p>The graph has the body of each function where that is called. It leaves out the operations
 * that Jarosite cannot run, such as those that save a checkpoint; no signature may need one.
 */
public final class SavedModelBundle implements AutoCloseable {
  private final byte[] metaGraphDef;
  private final Graph graph;
  private final Session session;

  private SavedModelBundle(String folder, String[] tags) {
    long[] handles = new long[2];
    try {
      metaGraphDef =
          NativeOps.bundleLoad(Path.of(folder).toAbsolutePath().toString(), tags, handles);
    } catch (IllegalArgumentException | TensorFlowException refusal) {
      throw new TensorFlowException("cannot load " + folder + ": " + refusal.getMessage(), refusal);
    }
    graph = new Graph(handles[0]);
    session = Session.adopting(graph, handles[1]);
  }

  /**
   * Loads the graph that has exactly these tags, which for most models is the one tag {@code
   * "serve"}.
   *
   * @throws TensorFlowException if the folder cannot be read, is damaged, has no such graph, or
   *     uses ops that Jarosite lacks. The message says which.
   */
  public static SavedModelBundle load(String exportDir, String... tags) {
    return loader(exportDir).withTags(tags).load();
  }

  /** Starts the description of a load. */
  public static Loader loader(String exportDir) {
    return new Loader(exportDir);
  }

  /** Returns the serialized MetaGraphDef, which holds the signatures. */
  public byte[] metaGraphDef() {
    return metaGraphDef.clone();
  }

  public Graph graph() {
    return graph;
  }

  public Session session() {
    return session;
  }

  /** Closes the session and the graph. */
  @Override
  public void close() {
    session.close();
    graph.close();
  }

  /** What to load. */
  public static final class Loader {
    private final String folder;
    private String[] tags = {};

    private Loader(String folder) {
      this.folder = Objects.requireNonNull(folder, "exportDir");
    }

    public Loader withTags(String... tags) {
      this.tags = List.of(tags).toArray(new String[0]);
      return this;
    }

    /** Takes null or a serialized ConfigProto, which must be well formed and has no effect. */
    public Loader withConfigProto(byte[] config) {
      Protobuf.checkWellFormed(config, "a ConfigProto");
      return this;
    }

    /** Takes null or serialized RunOptions, which must be well formed and have no effect. */
    public Loader withRunOptions(byte[] options) {
      Protobuf.checkWellFormed(options, "RunOptions");
      return this;
    }

    /** See {@link SavedModelBundle#load}. */
    public SavedModelBundle load() {
      return new SavedModelBundle(folder, tags);
    }
  }
}
