package dev.jarosite.horn;

import dev.jarosite.horn.internal.FloatVector;

/** The examples and the dropout draws of one step. They follow from its seed alone. */
final class Batch {
  private static final int EXAMPLES = 0;
  private static final int DROPOUT = 1;

  final float[][] examples;
  final long superstep;
  private final long seed;

  /** Draws examples with replacement. */
  Batch(float[][] share, int size, long superstep, long seed) {
    this.examples = new float[size][];
    this.superstep = superstep;
    this.seed = seed;
    for (int i = 0; i < size; i++) {
      examples[i] = share[Math.floorMod(Seeds.of(seed, EXAMPLES, i), share.length)];
    }
  }

  /** Sets a layer's draws, by example, time step and unit. One below the chance keeps its unit. */
  void draw(int layer, FloatVector draws) {
    draws.setUniform(Seeds.of(seed, DROPOUT, layer));
  }
}
