package dev.jarosite.horn;

import java.io.Serializable;

/** How a job trains, with the defaults. {@link HornJob}'s setters describe and check each. */
final class Settings implements Cloneable, Serializable {
  static final long UNLIMITED = -1;
  private static final long serialVersionUID = 1;

  Class<? extends CostFunction> cost;
  LearningStyle style = LearningStyle.SUPERVISED;
  float learningRate = 0.5f;
  float momentum = 0.1f;
  float weightDecay;
  int batchSize = 5;
  int localSteps = 1;
  long seed;
  long supersteps = UNLIMITED;
  int convergenceInterval = 100;
  int checkpointInterval;
  boolean resume;

  Settings copy() {
    try {
      return (Settings) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
