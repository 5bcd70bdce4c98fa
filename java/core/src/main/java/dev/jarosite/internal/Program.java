package dev.jarosite.internal;

/**
 * A graph of engine ops that is compiled on first use, and that any number of threads may run at
 * once. It is freed when it is collected. See {@code docs/native-interface.md}.
 */
public final class Program {
  /** The stamp of an input whose values may differ in each call. */
  public static final long FED = 0;

  /** Holds the packed weights that some programs share. */
  public static final class Store {
    private final Handle handle = new Handle(NativeOps.storeNew(), "the store has been freed");
  }

  private final Handle handle;
  private final int results;

  /**
   * Defines a program that has so many results, with a label for each step.
   *
   * @throws IllegalArgumentException if the words are no graph that the engine can run
   */
  public Program(Store store, long[] words, String[] labels, int results) {
    long made = store.handle.get(shared -> NativeOps.programNew(shared, words, labels));
    this.handle = new Handle(made, "the program has been freed");
    this.results = results;
  }

  /** Starts this thread's call, which takes each input, and a stamp for each as an integer. */
  public static Call begin() {
    return Call.beginInputs();
  }

  /** Runs the program, and advances the call's random stream. A result that is dead is null. */
  public GraphCalls.Results run(Call call, boolean profile) {
    long[] reply =
        handle.get(
            program ->
                call.passTo(
                    (frame, words) -> NativeOps.programRun(program, frame, words, profile)));
    return GraphCalls.adopt(reply, results);
  }

  /** Returns the program as it is compiled for a call's inputs, a line for each node. */
  public String listing(Call call) {
    return handle.get(
        program -> call.passTo((frame, words) -> NativeOps.programListing(program, frame, words)));
  }
}
