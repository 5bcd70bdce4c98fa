package dev.jarosite.horn;

import dev.jarosite.horn.internal.FloatVector;

/** The parts of the one vector that workers take and give, and that is averaged as a whole. */
final class State {
  final FloatVector weights;

  /** The last change of each weight, for momentum. */
  final FloatVector updates;

  /** One value: the mean loss of the examples of the last superstep. */
  final FloatVector loss;

  State(FloatVector whole) {
    int count = whole.length() / 2;
    weights = whole.part(0, count);
    updates = whole.part(count, count);
    loss = whole.part(2 * count, 1);
  }

  static FloatVector allocate(float[] weights, float[] updates) {
    FloatVector whole = FloatVector.allocate(2 * weights.length + 1);
    State state = new State(whole);
    state.weights.put(0, weights);
    state.updates.put(0, updates);
    state.loss.put(0, 0);
    return whole;
  }
}
