package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.internal.dl4j.Callers;
import dev.jarosite.nd4j.internal.repairs.OpArguments;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.array.SingleThreadArrayHolder;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.reduce.TensorMmul;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.CompareAndReplace;

/**
 * Gives the ops of a graph the engine's gradients where their own are wrong or missing.
 *
 * <p>SameDiff differentiates a copy of the graph, and asks for a session of that copy early on. It
 * stores one array just before it differentiates the ops, and one just after. So this holder of the
 * copy's arrays is told when to put a {@link StandIn} in each op's place, and when to take it away.
 */
final class GradientRepair extends SingleThreadArrayHolder {
  private static final String BEFORE = "one-var";
  private static final String GRADIENTS = "grad";
  private static final String AFTER = GRADIENTS;

  /** A graph holds its sessions, so these lead to the graphs in use without keeping any. */
  private static final Set<CompiledSession> SESSIONS =
      Collections.newSetFromMap(new WeakHashMap<>());

  private final SameDiff copy;

  /** The names of the forward pass, or null if the backward pass is to stay op by op. */
  private Set<String> forward;

  private GradientRepair(SameDiff copy) {
    this.copy = copy;
  }

  /** Changes nothing unless SameDiff is making the session's graph for another's gradients. */
  static void offerTo(CompiledSession session) {
    SameDiff graph = session.graph();
    synchronized (SESSIONS) {
      SESSIONS.add(session);
    }
    if (graph.getVariablesArrays().getClass() == SingleThreadArrayHolder.class
        && Callers.includeDifferentiation()) {
      GradientRepair holder = new GradientRepair(graph);
      holder.initFrom(graph.getVariablesArrays());
      graph.setArrayHolders(holder, graph.getConstantArrays(), false);
    }
  }

  /** Returns the graph that this is a copy of, or null if that has never had a session. */
  @SuppressWarnings("ReferenceEquality") // An equal graph is not this one.
  private SameDiff findOriginal() {
    List<SameDiff> graphs = new ArrayList<>();
    synchronized (SESSIONS) {
      SESSIONS.forEach(session -> graphs.add(session.graph()));
    }
    return graphs.stream()
        .filter(graph -> graph.getFunction(GRADIENTS) == copy)
        .findAny()
        .orElse(null);
  }

  /**
   * The copy of a variance always corrects its bias, that of a replacement is another op, and that
   * of a tensor product has wrong axes.
   */
  private void restore(DifferentialFunction original, SameDiffOp place) {
    if (original instanceof Variance) {
      ((Variance) place.getOp()).setBiasCorrected(((Variance) original).isBiasCorrected());
    } else if (original instanceof CompareAndReplace) {
      CompareAndReplace same = new CompareAndReplace();
      same.setExtraArgs(original.getExtraArgs());
      put(same, place);
    } else if (original instanceof TensorMmul) {
      TensorMmul same = new TensorMmul();
      OpArguments arguments = new OpArguments((TensorMmul) original);
      same.addIArgument(arguments.integers);
      same.addBArgument(arguments.booleans);
      put(same, place);
    }
  }

  private void put(DifferentialFunction op, SameDiffOp place) {
    op.setOwnName(place.getName());
    op.setSameDiff(copy);
    place.setOp(op);
  }

  @Override
  public void setArray(String name, INDArray array) {
    boolean isNew = !hasArray(name);
    super.setArray(name, array);
    if (isNew && name.equals(BEFORE)) {
      begin();
    } else if (name.equals(AFTER)) {
      finish();
    }
  }

  private void begin() {
    SameDiff original = findOriginal();
    if (original != null) {
      original.getOps().forEach((name, op) -> restore(op.getOp(), copy.getOps().get(name)));
      if (original.getTrainingConfig() != null && original.getListeners().isEmpty()) {
        forward = new HashSet<>(copy.getVariables().keySet());
      }
    }
    copy.getOps().values().forEach(op -> StandIn.replace(copy, op));
  }

  private void finish() {
    for (SameDiffOp op : copy.getOps().values()) {
      if (op.getOp() instanceof StandIn) {
        ((StandIn) op.getOp()).leave();
      }
    }
    if (forward != null) {
      BackwardPass.addTo(copy, forward);
      forward = null;
    }
  }
}
