package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.internal.array.Profiling;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.ExecutionResult;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.internal.FrameIter;
import org.nd4j.autodiff.samediff.internal.InferenceSession;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.NextIteration;
import org.nd4j.linalg.api.ops.impl.shape.CreateView;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Assign;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.exception.ND4JIllegalStateException;

/**
 * One thread's session of a SameDiff graph. It runs each call whole in the engine, unless what the
 * call or the graph holds is a matter for SameDiff's own interpreter.
 */
public final class CompiledSession extends InferenceSession {
  private final ArrayCache arrays = new ArrayCache();
  private final ProgramCache programs;
  private final Thread thread = Thread.currentThread();

  /** Null unless the last call ran in the engine. */
  private GraphCall lastCall;

  private CompiledSession(SameDiff graph, ProgramCache programs) {
    super(graph);
    this.programs = programs;
    setMmgr(arrays);
  }

  /** Makes SameDiff use these sessions, unless the program has chosen its own. */
  public static void install() {
    if (SameDiff.getInferenceFactory() instanceof SameDiff.DefaultInferenceFactory) {
      SameDiff.bindInferenceFactory(CompiledSession::open);
    }
  }

  /** Lists the session at once, so that threads which start together share one cache. */
  private static CompiledSession open(SameDiff graph) {
    Map<Long, InferenceSession> sessions = graph.getSessions();
    synchronized (sessions) {
      CompiledSession session = new CompiledSession(graph, cacheOf(graph));
      GradientRepair.offerTo(session);
      // SameDiff keeps a session for every thread that ever called it, and each holds memory.
      sessions.values().removeIf(CompiledSession::isAbandoned);
      sessions.putIfAbsent(session.thread.getId(), session);
      return session;
    }
  }

  /** Returns the cache that a graph's sessions share, or a new one if it has none. */
  static ProgramCache cacheOf(SameDiff graph) {
    for (InferenceSession session : graph.getSessions().values()) {
      if (session instanceof CompiledSession) {
        return ((CompiledSession) session).programs;
      }
    }
    return new ProgramCache();
  }

  private static boolean isAbandoned(InferenceSession session) {
    return session instanceof CompiledSession && !((CompiledSession) session).thread.isAlive();
  }

  SameDiff graph() {
    return sameDiff;
  }

  boolean ranInEngine() {
    return lastCall != null;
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
    lastCall = null;
    RuntimeException refusal = null;
    try {
      GraphCall call = isPlain ? prepare(feeds == null ? Map.of() : feeds, outputs) : null;
      if (call != null) {
        nodeValueOutputs.clear();
        return publish(call);
      }
    } catch (IllegalArgumentException | IndexOutOfBoundsException | ND4JIllegalStateException e) {
      refusal = e;
    }
    // After a refusal this runs so that the caller gets the exception that stock throws.
    arrays.beginRun(isWatched);
    freedArrays.clear();
    ExecutionResult result =
        super.output(outputs, feeds, valueFeeds, batch, required, listeners, at);
    if (refusal != null && hasAll(result, outputs)) {
      throw new IllegalStateException(
          "a fault in Jarosite's engine, worth reporting: it refuses a graph that SameDiff's"
              + " interpreter runs: "
              + refusal.getMessage(),
          refusal);
    }
    if (getMmgr() != arrays && feeds != null && result.getValueOutputs() != null) {
      result.getValueOutputs().replaceAll((name, value) -> apartFrom(feeds.values(), value));
    }
    return result;
  }

  /** DL4J's layers take it that every output lies in a workspace, even one that is an input. */
  private SDValue apartFrom(Collection<INDArray> feeds, SDValue output) {
    INDArray array = output == null ? null : output.getTensorValue();
    if (array == null || array.isAttached() || feeds.stream().noneMatch(feed -> feed == array)) {
      return output;
    }
    return SDValue.create(getMmgr().allocate(true, array.dataType(), array.shape()).assign(array));
  }

  /** Returns null for a call that is the interpreter's. */
  private GraphCall prepare(Map<String, INDArray> feeds, List<String> outputs) {
    try {
      return new GraphCall(sameDiff, programs, feeds, outputs);
    } catch (Obstacle obstacle) {
      return null;
    }
  }

  private ExecutionResult publish(GraphCall call) {
    Map<String, SDValue> results = call.run();
    lastCall = call;
    results.forEach((name, value) -> putNodeValue(value, VarId.createDefault(name)));
    return ExecutionResult.builder().valueOutputs(results).build();
  }

  /** The interpreter reports some failures, such as a cycle, only by leaving an output out. */
  private static boolean hasAll(ExecutionResult result, List<String> outputs) {
    return outputs.stream()
        .map(result.getValueOutputs()::get)
        .allMatch(value -> value != null && value.getTensorValue() != null);
  }

  @Override
  public boolean contains(String name, String frame, int iteration, FrameIter parent) {
    recover(new VarId(name, frame, iteration, parent));
    return super.contains(name, frame, iteration, parent);
  }

  @Override
  public SDValue get(
      String name, String frame, int iteration, FrameIter parent, boolean mustExist) {
    recover(new VarId(name, frame, iteration, parent));
    return super.get(name, frame, iteration, parent, mustExist);
  }

  /** The engine keeps no intermediates, so one that is asked for afterwards is computed again. */
  private void recover(VarId id) {
    if (lastCall != null
        && id.equals(VarId.createDefault(id.getVariable()))
        && !nodeValueOutputs.containsKey(id)) {
      SDValue value = lastCall.recompute(id.getVariable());
      if (value != null) {
        putNodeValue(value, id);
      }
    }
  }

  /** Lets an interrupt end an interpreted loop, as it ends a compiled one. */
  @Override
  public ExecutionResult doExec(
      DifferentialFunction op,
      OpContext context,
      FrameIter frame,
      Set<VarId> inputs,
      Set<VarId> inputsOfAllIterations,
      Set<String> constants,
      Map<String, SDValue> valueFeeds) {
    if (op instanceof NextIteration && Thread.currentThread().isInterrupted()) {
      throw new CancellationException(op.getOwnName() + ": the thread was interrupted");
    }
    // These ops hand their inputs on, or keep them in a list, under other names.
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
}
