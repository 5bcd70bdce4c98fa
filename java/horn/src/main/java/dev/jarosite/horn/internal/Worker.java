package dev.jarosite.horn.internal;

import java.io.Serializable;

/** Trains on one share of the examples. It keeps nothing between supersteps but buffers. */
public interface Worker extends AutoCloseable {
  /** Sets the state {@code to} to what a superstep makes of {@code from}, which may be the same. */
  void train(long superstep, FloatVector from, FloatVector to);

  @Override
  void close();

  /** Makes workers, in whichever process they are to run. */
  interface Factory extends Serializable {
    /** Returns the worker of an index, for its share of the examples. */
    Worker create(int index, float[][] examples);
  }
}
