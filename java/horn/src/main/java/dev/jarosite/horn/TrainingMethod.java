package dev.jarosite.horn;

/** How weights are updated. */
public enum TrainingMethod {
  /** Stochastic gradient descent with momentum and weight decay. */
  GRADIENT_DESCENT
}
