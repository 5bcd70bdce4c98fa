package dev.jarosite.horn;

import dev.jarosite.horn.internal.FloatVector;

/** Finds how a batch would change the weights. */
interface Backpropagation extends AutoCloseable {
  /**
   * Sets {@code updates} to the mean of the examples' updates, momentum included, and returns their
   * mean loss.
   *
   * @param updates may be those of {@code from}
   */
  float run(Batch batch, State from, FloatVector updates);

  @Override
  void close();
}
