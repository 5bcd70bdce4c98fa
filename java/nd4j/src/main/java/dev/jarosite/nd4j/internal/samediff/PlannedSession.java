package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Profiling;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.ExecutionResult;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.internal.FrameIter;
import org.nd4j.autodiff.samediff.internal.InferenceSession;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.impl.shape.CreateView;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Assign;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/**
 * Runs a SameDiff graph whole in the engine, on a plan. What a plan cannot take goes to SameDiff's
 * own interpreter, and so does any call that fails, which then fails as it does on stock.
 */
public final class PlannedSession extends InferenceSession {
  private static final int MOST_PROGRAMS = 16;

  private final ArrayCache arrays = new ArrayCache();

  /** By their words, the least recently used first. */
  private final Map<LongBuffer, GraphProgram> programs =
      new LinkedHashMap<>(MOST_PROGRAMS, 0.75f, true);

  private final Thread thread = Thread.currentThread();

  /** Null unless the last call ran on a plan. */
  private Run lastRun;

  /** What a call computed, and from what. */
  private static final class Run {
    final Set<String> names;
    final List<SDVariable> inputs;
    final Map<String, INDArray> feeds;
    final long stamp;

    Run(Set<String> names, List<SDVariable> inputs, Map<String, INDArray> feeds, long stamp) {
      this.names = names;
      this.inputs = inputs;
      this.feeds = feeds;
      this.stamp = stamp;
    }
  }

  PlannedSession(SameDiff graph) {
    super(graph);
    setMmgr(arrays);
    // SameDiff keeps a session for every thread that ever called it, and each holds memory.
    graph.getSessions().values().removeIf(PlannedSession::isAbandoned);
  }

  /** Makes SameDiff use these sessions, unless the program has chosen its own. */
  public static void install() {
    if (SameDiff.getInferenceFactory() instanceof SameDiff.DefaultInferenceFactory) {
      SameDiff.bindInferenceFactory(PlannedSession::new);
    }
  }

  private static boolean isAbandoned(InferenceSession session) {
    return session instanceof PlannedSession && !((PlannedSession) session).thread.isAlive();
  }

  boolean ranOnPlan() {
    return lastRun != null;
  }

  @Override
  public ExecutionResult output(
      List<String> outputs,
      Map<String, INDArray> feeds,
      Map<String, SDValue> valueFeeds,
      MultiDataSet batch,
      Collection<String> required,
      List<Listener> listeners,
      At at) {
    boolean isWatched = listeners != null && !listeners.isEmpty();
    boolean isPlain =
        !isWatched
            && (valueFeeds == null || valueFeeds.isEmpty())
            && getMmgr() == arrays
            && !sameDiff.isDebugMode()
            && !Profiling.isActive();
    Map<String, SDValue> results =
        isPlain ? onPlan(outputs, feeds == null ? Map.of() : feeds) : null;
    if (results != null) {
      nodeValueOutputs.clear();
      results.forEach((name, value) -> putNodeValue(value, new VarId(name, OUTER_FRAME, 0, null)));
      return ExecutionResult.builder().valueOutputs(results).build();
    }
    lastRun = null;
    arrays.beginRun(isWatched);
    freedArrays.clear();
    return super.output(outputs, feeds, valueFeeds, batch, required, listeners, at);
  }

  /**
   * A plan keeps no intermediates, so one that is asked for afterwards is computed again. Once an
   * input has changed that would give another value, so there is none.
   */
  @Override
  public SDValue get(
      String name, String frame, int iteration, FrameIter parent, boolean mustExist) {
    Run run = lastRun;
    if (run != null && run.names.contains(name) && !contains(name, frame, iteration, parent)) {
      List<INDArray> inputs = arraysOf(run.inputs, run.feeds);
      boolean isUnchanged = inputs != null && stamp(inputs) == run.stamp;
      Map<String, SDValue> results = isUnchanged ? onPlan(List.of(name), run.feeds) : null;
      lastRun = run;
      if (results != null) {
        return results.get(name);
      }
    }
    return super.get(name, frame, iteration, parent, mustExist);
  }

  /** These ops hand their inputs on, or keep them in a list, under other names. */
  @Override
  public ExecutionResult doExec(
      DifferentialFunction op,
      OpContext context,
      FrameIter frame,
      Set<VarId> inputs,
      Set<VarId> inputsOfAllIterations,
      Set<String> constants,
      Map<String, SDValue> valueFeeds) {
    if (context == null
        || op instanceof Identity
        || op instanceof Assign
        || op instanceof CreateView) {
      hold(inputs);
      hold(inputsOfAllIterations);
    }
    return super.doExec(op, context, frame, inputs, inputsOfAllIterations, constants, valueFeeds);
  }

  private void hold(Set<VarId> ids) {
    for (VarId id : ids == null ? Set.<VarId>of() : ids) {
      SDValue value = getSdValue(id);
      if (value != null) {
        arrays.hold(value);
      }
    }
  }

  /** Returns null if the interpreter has to run. */
  private Map<String, SDValue> onPlan(List<String> outputs, Map<String, INDArray> feeds) {
    if (outputs.isEmpty() || !sameDiff.getVariables().keySet().containsAll(feeds.keySet())) {
      return null;
    }
    ProgramWriter writer = new ProgramWriter(sameDiff);
    long[] words = writer.write(outputs);
    List<INDArray> inputs = words == null ? null : arraysOf(writer.inputs(), feeds);
    if (inputs == null) {
      return null;
    }
    long stamp = stamp(inputs);
    for (int i = 0; i < inputs.size(); i++) {
      SDVariable input = writer.inputs().get(i);
      if (input.isPlaceHolder() && input.dataType() != inputs.get(i).dataType()) {
        inputs.set(i, inputs.get(i).castTo(input.dataType()));
      }
    }
    List<INDArray> results = program(words).run(writer.inputs(), inputs);
    if (results == null) {
      return null;
    }
    Map<String, SDValue> values = new LinkedHashMap<>();
    for (int i = 0; i < outputs.size(); i++) {
      if (results.get(i).isEmpty()) {
        // Whether an empty result has a shape is a rule of each op's own.
        return null;
      }
      // As in the interpreter, an output that is an input is that very array.
      int number = writer.numberOf(outputs.get(i));
      values.put(
          outputs.get(i),
          SDValue.create(number < inputs.size() ? inputs.get(number) : results.get(i)));
    }
    lastRun = new Run(writer.names(), writer.inputs(), new LinkedHashMap<>(feeds), stamp);
    return values;
  }

  /** Returns a number that changes if any of the arrays is replaced, or written to by ND4J. */
  private static long stamp(List<INDArray> inputs) {
    long stamp = 0;
    for (INDArray input : inputs) {
      stamp = 31 * (stamp + input.getId()) + JarositeBuffer.from(input.data()).memory().version();
    }
    return stamp;
  }

  /** Returns null if an array is missing, empty, compressed or of strings. */
  private List<INDArray> arraysOf(List<SDVariable> variables, Map<String, INDArray> feeds) {
    List<INDArray> found = new ArrayList<>(variables.size());
    for (SDVariable variable : variables) {
      String name = variable.name();
      INDArray array = variable.isPlaceHolder() ? feeds.get(name) : sameDiff.getArrForVarName(name);
      if (array == null || array.wasClosed() || !Operands.isStored(array)) {
        return null;
      }
      found.add(array);
    }
    return found;
  }

  private GraphProgram program(long[] words) {
    GraphProgram program =
        programs.computeIfAbsent(LongBuffer.wrap(words), key -> new GraphProgram(words));
    if (programs.size() > MOST_PROGRAMS) {
      programs.remove(programs.keySet().iterator().next());
    }
    return program;
  }
}
