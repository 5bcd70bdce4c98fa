package dev.jarosite.horn;

/** A message over one weight. The object is reused, so a {@link Neuron} must not keep it. */
public final class Synapse {
  int sender;
  float input;
  float delta;
  float weight;
  float previousUpdate;

  Synapse() {}

  /**
   * Returns this message's place among those that the neuron gets. Going forward, 0 is the bias.
   */
  public int getSenderID() {
    return sender;
  }

  /** Going forward, returns the sender's output. */
  public float getInput() {
    return input;
  }

  /** Going backward, returns the slope of the loss for the sender's weighted sum. */
  public float getDelta() {
    return delta;
  }

  /** Returns the weight between the sender and the receiver. */
  public float getWeight() {
    return weight;
  }

  /**
   * Going backward, returns the weight's previous update, for momentum. In a recurrent network the
   * updates of all time steps add up, so each gets an equal share of it.
   */
  public float getPrevWeight() {
    return previousUpdate;
  }
}
