package dev.jarosite.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** The native methods of graphs that take or give addresses, with memory pinned and owned. */
public final class GraphCalls {
  /** In the place of the type code of a result that a program does not have in this run. */
  private static final int ABSENT = 0;

  private GraphCalls() {}

  /** What a run gave. */
  public static final class Results {
    /** An array for each fetch, in memory of its own. */
    public final List<DenseArray> arrays;

    /** Node, nanoseconds and bytes for each node that was profiled, end to end. */
    public final long[] costs;

    private Results(List<DenseArray> arrays, long[] costs) {
      this.arrays = arrays;
      this.costs = costs;
    }
  }

  /** Sets an attribute to copies of some arrays. */
  public static void setTensors(long builder, String name, boolean list, List<DenseArray> values) {
    frameOf(values)
        .passTo(
            (frame, words) -> {
              NativeOps.builderTensors(builder, name, list, frame, words);
              return null;
            });
  }

  /** Returns, a line for each node, what {@link #run} would run. */
  public static String listing(
      long session, List<DenseArray> values, int[] feeds, int[] fetches, int[] targets) {
    return frameOf(values)
        .passTo(
            (frame, words) ->
                NativeOps.sessionListing(session, frame, words, feeds, fetches, targets));
  }

  /** Runs a session on a value for each port in {@code feeds}. */
  public static Results run(
      long session,
      List<DenseArray> values,
      int[] feeds,
      int[] fetches,
      int[] targets,
      boolean profile) {
    long[] reply =
        frameOf(values)
            .passTo(
                (frame, words) ->
                    NativeOps.sessionRun(session, frame, words, feeds, fetches, targets, profile));
    return adopt(reply, fetches.length / 2);
  }

  /** Runs a model on a value for each place in {@code inputs}. */
  public static Results modelRun(
      long model, List<DenseArray> values, int[] inputs, int[] outputs, boolean profile) {
    long[] reply =
        frameOf(values)
            .passTo(
                (frame, words) ->
                    NativeOps.modelRun(model, frame, words, inputs, outputs, profile));
    return adopt(reply, outputs.length);
  }

  /** Returns, a line for each node, what {@link #modelRun} would run. */
  public static String modelListing(
      long model, List<DenseArray> values, int[] inputs, int[] outputs) {
    return frameOf(values)
        .passTo((frame, words) -> NativeOps.modelListing(model, frame, words, inputs, outputs));
  }

  private static Call frameOf(List<DenseArray> values) {
    Call call = Call.beginInputs();
    values.forEach(value -> value.addTo(call));
    return call;
  }

  /** If the memory limit refuses one block, all are freed. */
  static Results adopt(long[] reply, int count) {
    List<DenseArray> arrays = new ArrayList<>(count);
    OutOfMemoryError refusal = null;
    int at = 0;
    for (int i = 0; i < count; i++) {
      int code = (int) reply[at++];
      if (code == ABSENT) {
        arrays.add(null);
        continue;
      }
      ElementType type = ElementType.ofCode(code);
      int rank = (int) reply[at++];
      long[] shape = Arrays.copyOfRange(reply, at, at + rank);
      at += rank;
      long address = reply[at++];
      long bytes = reply[at++];
      Memory memory;
      try {
        memory = Memory.adopt(address, bytes);
      } catch (OutOfMemoryError e) {
        refusal = e;
        if (address != 0) {
          NativeOps.free(address, bytes);
        }
        continue;
      }
      arrays.add(new DenseArray(type, shape, memory, 0));
    }
    if (refusal != null) {
      arrays.stream().filter(Objects::nonNull).forEach(array -> array.memory().close());
      throw refusal;
    }
    return new Results(arrays, Arrays.copyOfRange(reply, at, reply.length));
  }
}
