package dev.jarosite.horn;

/** Where the targets come from. */
public enum LearningStyle {
  /** Each example has labels. */
  SUPERVISED,
  /** The target is the input, so the network is an autoencoder. */
  UNSUPERVISED
}
