package dev.jarosite.nd4j.internal.training;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Program;
import dev.jarosite.internal.Training;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.samediff.GraphCall;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.IUpdater;

/**
 * Gathers the operands of one step, and takes it. The frame is written last, since schedules are
 * the user's code, and may run ops.
 */
public final class StepCall {
  private final int iteration;
  private final int epoch;
  private final boolean ascends;
  private final List<Consumer<Call>> inputs = new ArrayList<>();
  private final List<Consumer<Call>> updates = new ArrayList<>();

  public StepCall(int iteration, int epoch, boolean ascends) {
    this.iteration = iteration;
    this.epoch = epoch;
    this.ascends = ascends;
  }

  /** Adds the program's next input. A small constant's values may be compiled in. */
  public void input(INDArray array, boolean isConstant) {
    Operands.decompressed(array);
    inputs.add(call -> Operands.input(call, array).integer(isConstant ? 1 : 0));
  }

  /** Says what to do with the program's next gradient. */
  public void update(
      INDArray weight, IUpdater updater, List<INDArray> states, Penalties penalties) {
    UpdateRule rule = UpdateRule.of(updater);
    boolean hasRate = updater.hasLearningRate();
    double rate = hasRate ? updater.getLearningRate(iteration, epoch) : 1;
    double[] settings = rule.settings(updater, iteration, epoch);
    updates.add(
        call -> {
          Operands.output(call, weight);
          states.forEach(state -> Operands.output(call, state));
          call.integer(rule.op).integer(states.size()).integer(settings.length + (hasRate ? 1 : 0));
          call.integer(iteration).integer(ascends ? 1 : 0);
          call.floating(penalties.l1).floating(penalties.l2);
          call.floating(penalties.decay + penalties.decayByRate * rate);
          if (hasRate) {
            call.floating(rate);
          }
          for (double setting : settings) {
            call.floating(setting);
          }
        });
  }

  /** Returns the results after the gradients, and advances this thread's random stream. */
  public List<INDArray> run(Training training) {
    Random random = Nd4j.getRandom();
    Call call = Program.begin().random(random.rootState(), random.nodeState());
    inputs.forEach(input -> input.accept(call));
    updates.forEach(update -> update.accept(call));
    List<INDArray> results = new ArrayList<>();
    training.step(call).forEach(result -> results.add(GraphCall.adopt(result)));
    if (call.randomRoot() != random.rootState() || call.randomNode() != random.nodeState()) {
      random.setStates(call.randomRoot(), call.randomNode());
    }
    return results;
  }
}
