package dev.jarosite.horn;

/** Runs a network forward, outside training. It is thread-safe. */
interface Predictor {
  /** Returns the outputs for one row or more, each of the right length. */
  float[][] predict(float[][] rows);
}
