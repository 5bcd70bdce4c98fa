package dev.jarosite.internal;

import java.nio.ByteBuffer;

/**
 * Every native method. Those that take addresses trust them, so they stay inside this package,
 * behind classes that pin memory and check bounds. See {@code docs/native-interface.md}.
 */
public final class NativeOps {
  static {
    Loader.load();
  }

  private NativeOps() {}

  /** Returns the library's version, which must be the jar's. */
  public static native String version();

  /** Returns the target, the compiler and the SIMD level in use, as one line for people. */
  public static native String buildInfo();

  /** Returns how many threads one large op may use, the caller's included. */
  public static native int threads();

  /** Sets how many threads one large op may use. */
  public static native void setThreads(int count);

  /** Returns the bytes in use, kernels' temporaries included. */
  public static native long liveBytes();

  /** Returns the highest value that {@link #liveBytes} has had. */
  public static native long peakBytes();

  /** Returns the freed bytes that are kept for reuse. */
  public static native long pooledBytes();

  /** Gives free pages back to the system, until about so many bytes are kept. */
  public static native void trim(long keptBytes);

  /** Gives back all that is kept for reuse, by the engine and by the system's allocator. */
  static native void releaseIdle();

  /** Makes the engine refuse what would take {@link #liveBytes} past so many. */
  static native void setLimit(long bytes);

  /** Returns a block aligned to 64 bytes, or 0 if it is refused. See {@link Memory#isCold}. */
  static native long allocate(long bytes, boolean zeroed, boolean cold);

  /** Frees a block, given the size that it was allocated with. */
  static native void free(long address, long bytes);

  /** Returns a direct buffer over memory that it does not own. */
  static native ByteBuffer window(long address, int bytes);

  /** Returns the address of a direct buffer. */
  static native long address(ByteBuffer direct);

  /** Copies bytes; the ranges may overlap. */
  static native void copy(long to, long from, long bytes);

  /** Sets bytes to zero. */
  static native void zero(long address, long bytes);

  /** Converts elements of a primitive array, read as {@code arrayType}, into native memory. */
  static native void upload(
      Object array, int arrayType, int start, int count, long address, int type);

  /** Converts elements in native memory into a primitive array, written as {@code arrayType}. */
  static native void download(
      Object array, int arrayType, int start, int count, long address, int type);

  /** Returns a row for each name of each op. */
  static native String[] opTable();

  /** Runs the op in a call frame. Returns its UTF-8 outputs in order, or null if it has none. */
  static native byte[][] execute(long frame, int words);

  /** See {@link RunCall}. y has no elements, as many as x, or one, and is then its bits. */
  static native boolean mapRuns(int op, int type, int length, long x, long y, int yLength, long z);

  /** Returns the bits of a double: the {@link RunCall.Fold} of a run. */
  static native long foldRun(int fold, int type, int length, long x);

  /** See {@link RunCall#multiply}. */
  static native boolean multiplyRuns(
      int type, int rows, int depth, int columns, int orders, long a, long b, long c);

  /** Returns type, rank and sizes for each output of the op in a call frame, end to end. */
  static native long[] shapes(long frame, int words);

  /** Returns whether a frame holds a {@link Formula} that {@link #runChain} can run. */
  static native boolean acceptsChain(long frame, int words);

  static native void runChain(long frame, int words);

  /** Drops a graph, builder, session or program. Any later use of the handle throws. */
  public static native void release(long handle);

  /** Returns the handle of a new graph. */
  public static native long graphNew();

  /** Returns the number of nodes. They are numbered from 0, and are never removed. */
  public static native int graphSize(long graph);

  /** Returns the node of a name, or -1. */
  public static native int graphFind(long graph, String name);

  /** Returns a node's name. */
  public static native String graphName(long graph, int node);

  /** Returns a node's op. */
  public static native String graphType(long graph, int node);

  /** Returns wire type, rank and sizes for each output of a node, end to end; -1 is unknown. */
  public static native long[] graphOutputs(long graph, int node);

  /** Returns how many inputs, or outputs, an argument of a node's op stands for. */
  public static native int graphListLength(long graph, int node, String argument, boolean input);

  /** Adds all nodes of a GraphDef, or none. */
  public static native void graphImport(long graph, byte[] graphDef, String prefix);

  /** Returns the GraphDef. */
  public static native byte[] graphExport(long graph);

  /** Returns the graph in Graphviz's DOT. */
  public static native String graphDot(long graph);

  /** Returns the gradients' ports. The prefix may be empty, and so may {@code dx}. */
  public static native int[] graphGradients(long graph, String prefix, int[] y, int[] x, int[] dx);

  /**
   * Adds a loop, and returns the ports of its results. The first nodes of the two other graphs are
   * placeholders, one for each loop variable.
   */
  public static native int[] graphWhile(
      long graph, String name, int[] inputs, long condition, int[] test, long body, int[] next);

  /** Returns the handle of a builder. */
  public static native long builderNew(long graph, String type, String name);

  /** Adds one input, or one list of them. */
  public static native void builderInput(long builder, int[] ports, boolean list);

  /** Adds a node that must run first. */
  public static native void builderControl(long builder, int node);

  /** Sets the device. */
  public static native void builderDevice(long builder, String device);

  /** Sets an attribute of integers, floats, booleans, types or shapes. */
  public static native void builderWords(
      long builder, String name, boolean list, int kind, long[] words);

  /** Sets an attribute of strings. */
  public static native void builderStrings(
      long builder, String name, boolean list, byte[][] values);

  /** Sets an attribute to copies of the inputs of a call frame. */
  static native void builderTensors(long builder, String name, boolean list, long frame, int words);

  /** Adds the node and returns it. The handle is released, whether or not that succeeds. */
  public static native int builderBuild(long builder);

  /** Returns, a line for each node, what {@link #sessionRun} would run. */
  static native String sessionListing(
      long session, long frame, int words, int[] feeds, int[] fetches, int[] targets);

  /** Returns the handle of a session, which keeps its graph alive. */
  public static native long sessionNew(long graph);

  /** Runs a graph on the inputs of a call frame, one for each port in {@code feeds}. */
  static native long[] sessionRun(
      long session,
      long frame,
      int words,
      int[] feeds,
      int[] fetches,
      int[] targets,
      boolean profile);

  /** Returns the handle of the model in a file or a folder. The names are for a frozen GraphDef. */
  public static native long modelLoad(String path, String[] inputs, String[] outputs);

  /** As {@link #modelLoad}, for one signature of a SavedModel. */
  public static native long modelLoadSignature(String path, String signature);

  /** Returns a SavedModel's MetaGraphDef, and stores the handles of its graph and its session. */
  public static native byte[] bundleLoad(String folder, String[] tags, long[] handles);

  /** As {@link #modelLoad}, for the bytes of a file. */
  public static native long modelRead(byte[] bytes, String[] inputs, String[] outputs);

  /** Returns the fields of each input, or else of each output, end to end. */
  public static native String[] modelEnds(long model, boolean inputs);

  /** Returns the op and the name of a node that a profile names. */
  public static native String[] modelNode(long model, int origin);

  /** Returns whether a file starts as a frozen GraphDef does. */
  public static native boolean modelIsFrozenGraph(String path);

  /** Returns the files of an ONNX file's external data, each as a path down from its folder. */
  public static native String[] modelCompanions(String path);

  /** Runs a model on the inputs of a call frame, one for each place in {@code inputs}. */
  static native long[] modelRun(
      long model, long frame, int words, int[] inputs, int[] outputs, boolean profile);

  /** Returns, a line for each node, what {@link #modelRun} would run. */
  static native String modelListing(long model, long frame, int words, int[] inputs, int[] outputs);

  /** Returns the handle of a store of packed weights. */
  static native long storeNew();

  /** Returns the handle of a program, which keeps its store alive. */
  static native long programNew(long store, long[] words, String[] labels);

  /** Runs a program on the inputs and stamps of a call frame. */
  static native long[] programRun(long program, long frame, int words, boolean profile);

  /** Returns the handle of a program that takes gradients. */
  static native long trainingNew(long[] words, String[] labels);

  /** Runs such a program on a call frame, and updates the weights among the frame's outputs. */
  static native long[] trainingStep(long training, long frame, int words);

  /** Returns a program as it is compiled for the inputs and stamps of a call frame. */
  static native String programListing(long program, long frame, int words);

  /** Returns the names of the TensorFlow ops that a graph can hold. */
  public static native String[] graphOps();
}
