package dev.jarosite.horn;

import dev.jarosite.horn.internal.FloatVector;
import dev.jarosite.horn.internal.ModelStore;
import dev.jarosite.horn.internal.Team;
import java.io.IOException;
import java.io.PrintStream;

/** One run of a job: where it starts, its supersteps, its checkpoints and when it ends. */
final class Training {
  private final Descent descent;
  private final Settings settings;

  /** Null if nothing is saved. */
  private final ModelStore model;

  private final Checkpoint start;
  private final Progress progress;

  /** Checks the model's path and reads what there is to resume, before any data is loaded. */
  Training(Descent descent, ModelStore model) throws IOException {
    this.descent = descent;
    this.settings = descent.settings;
    this.model = model;
    if (model != null) {
      model.prepare();
    } else if (settings.resume || settings.checkpointInterval > 0) {
      throw new IllegalStateException("checkpoints and resuming want setModelPath");
    }
    this.start =
        settings.resume && model.exists()
            ? resumed()
            : Checkpoint.first(descent.topology, settings.seed);
    this.progress = start.progress;
  }

  LayeredNeuralNetwork run(Team team, PrintStream out) throws IOException, InterruptedException {
    Report report = new Report(out, descent, team, progress.supersteps);
    try (FloatVector whole = State.allocate(start.weights, start.updates)) {
      State state = new State(whole);
      while (!isDone()) {
        if (Thread.interrupted()) {
          throw new InterruptedException("interrupted after superstep " + progress.supersteps);
        }
        team.train(progress.supersteps, whole);
        float loss = state.loss.get(0);
        progress.record(loss, settings.convergenceInterval);
        checkFinite("the loss", loss);
        report.add(progress.supersteps, loss, isDone());
        int interval = settings.checkpointInterval;
        if (interval > 0 && progress.supersteps % interval == 0 && !isDone()) {
          save(state);
        }
      }
      return save(state).network();
    }
  }

  private Checkpoint resumed() throws IOException {
    Checkpoint saved = ModelFile.read(model);
    String wanted = descent.topology.describeLayers();
    String found = saved.topology.describeLayers();
    if (!found.equals(wanted)) {
      throw new IllegalArgumentException(
          model + ": to resume, wanted a network of " + wanted + ", got one of " + found);
    }
    return saved;
  }

  private boolean isDone() {
    return settings.supersteps == Settings.UNLIMITED
        ? progress.converged
        : progress.supersteps >= settings.supersteps;
  }

  private Checkpoint save(State state) throws IOException {
    Checkpoint checkpoint =
        new Checkpoint(
            descent.topology, progress, state.weights.toArray(), state.updates.toArray());
    // The loss is from before the last update, so it does not vouch for these.
    for (float weight : checkpoint.weights) {
      checkFinite("a weight", weight);
    }
    if (model != null) {
      ModelFile.write(model, checkpoint);
    }
    return checkpoint;
  }

  private void checkFinite(String what, float value) {
    if (!Float.isFinite(value)) {
      throw new IllegalStateException(
          String.format(
              "training diverged: wanted %s to be neither NaN nor infinite, got %s in superstep %d."
                  + " Lower the learning rate, or scale the features.",
              what, value, progress.supersteps));
    }
  }
}
