package dev.jarosite.horn.internal;

/** The workers of a running job. Of n workers, the one of index i % n holds example i. */
public interface Team extends AutoCloseable {
  /** Returns the number of workers. */
  int size();

  /** Returns the number of examples that they hold. */
  long examples();

  /** Replaces a state by the mean of what a superstep makes of it on each worker. */
  void train(long superstep, FloatVector state) throws InterruptedException;

  @Override
  void close();

  /** Throws unless each worker gets an example. */
  static void checkShares(long examples, int workers) {
    if (examples == 0) {
      throw new IllegalArgumentException("wanted a training set with examples, got an empty one");
    }
    if (examples < workers) {
      throw new IllegalArgumentException(
          "wanted an example or more for each of " + workers + " workers, got " + examples);
    }
  }
}
