package dev.jarosite.differential;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.factory.Nd4j;

/** Builds ND4J's legacy op classes by name, runs them, and records which ones ran. */
final class LegacyOps {
  private static final Set<String> CALLED = ConcurrentHashMap.newKeySet();

  private LegacyOps() {}

  /** Returns each class that ran, as its row in the engine's table and as {@code Name.class}. */
  static Set<String> called() {
    return Set.copyOf(CALLED);
  }

  /**
   * Runs the class of that name under {@code org.nd4j.linalg.api.ops}, built from the arguments.
   */
  static INDArray run(String name, Object... arguments) throws ReflectiveOperationException {
    for (Constructor<?> constructor :
        Class.forName("org.nd4j.linalg.api.ops." + name).getConstructors()) {
      if (accepts(constructor, arguments)) {
        return run((Op) constructor.newInstance(arguments));
      }
    }
    throw new NoSuchMethodException(name + " has no constructor for these arguments");
  }

  static INDArray run(Op op) {
    INDArray result = op instanceof RandomOp ? Nd4j.getExecutioner().exec((RandomOp) op) : exec(op);
    CALLED.add(family(op) + "/" + op.opNum());
    CALLED.add(op.getClass().getSimpleName() + ".class");
    return result;
  }

  /** Picks the overload that a caller who holds the concrete class would. */
  private static INDArray exec(Op op) {
    if (op instanceof ReduceOp) {
      return Nd4j.getExecutioner().exec((ReduceOp) op);
    }
    if (op instanceof IndexAccumulation) {
      return Nd4j.getExecutioner().exec((IndexAccumulation) op);
    }
    if (op instanceof BroadcastOp) {
      return Nd4j.getExecutioner().exec((BroadcastOp) op);
    }
    return Nd4j.getExecutioner().exec(op);
  }

  private static String family(Op op) {
    if (op instanceof Variance) {
      return "SUMMARYSTATS";
    }
    if (op instanceof IndexAccumulation) {
      return "INDEXREDUCE";
    }
    if (op instanceof RandomOp) {
      return "RANDOM";
    }
    if (op instanceof ScalarOp) {
      return ((ScalarOp) op).getOpType().name();
    }
    if (op instanceof BroadcastOp) {
      return ((BroadcastOp) op).getOpType().name();
    }
    if (op instanceof ReduceOp) {
      return ((ReduceOp) op).getOpType().name();
    }
    String reported = ((TransformOp) op).getOpType().name();
    if (op.y() == null) {
      return reported;
    }
    return reported.endsWith("BOOL") ? "PAIRWISE_BOOL" : "PAIRWISE";
  }

  /** A null stands for an absent array. */
  private static boolean accepts(Constructor<?> constructor, Object[] arguments) {
    Class<?>[] types =
        MethodType.methodType(void.class, constructor.getParameterTypes()).wrap().parameterArray();
    return types.length == arguments.length
        && IntStream.range(0, types.length)
            .allMatch(
                i ->
                    arguments[i] == null
                        ? types[i] == INDArray.class
                        : types[i].isInstance(arguments[i]));
  }
}
