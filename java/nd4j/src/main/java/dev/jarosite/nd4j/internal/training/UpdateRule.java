package dev.jarosite.nd4j.internal.training;

import dev.jarosite.internal.OpTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.AMSGrad;
import org.nd4j.linalg.learning.config.AdaDelta;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.AdaMax;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nadam;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.NoOp;
import org.nd4j.linalg.learning.config.RmsProp;
import org.nd4j.linalg.learning.config.Sgd;

/** The engine's op for one of ND4J's updaters. */
public final class UpdateRule {
  private static final long NO_OP = -1;
  private static final Map<Class<?>, UpdateRule> ALL = new HashMap<>();

  /** Gives an op's float arguments after the learning rate. */
  private interface Settings<U> {
    double[] of(U updater, int iteration, int epoch);
  }

  static {
    add(NoOp.class, null, (u, i, e) -> list());
    add(Sgd.class, "sgd_updater", (u, i, e) -> list());
    add(Nesterovs.class, "nesterovs_updater", (u, i, e) -> list(u.currentMomentum(i, e)), "V");
    add(AdaGrad.class, "ada_grad_updater", (u, i, e) -> list(u.getEpsilon()), "grad");
    add(RmsProp.class, "rms_prop_updater", (u, i, e) -> list(u.getRmsDecay(), u.getEpsilon()), "G");
    add(
        AdaDelta.class,
        "ada_delta_updater",
        (u, i, e) -> list(u.getRho(), u.getEpsilon()),
        "msg",
        "msdx");
    add(
        Adam.class,
        "adam_updater",
        (u, i, e) -> list(u.getBeta1(), u.getBeta2(), u.getEpsilon()),
        "V",
        "M");
    add(
        AdaMax.class,
        "ada_max_updater",
        (u, i, e) -> list(u.getBeta1(), u.getBeta2(), u.getEpsilon()),
        "V",
        "M");
    add(
        Nadam.class,
        "nadam_updater",
        (u, i, e) -> list(u.getBeta1(), u.getBeta2(), u.getEpsilon()),
        "V",
        "M");
    add(
        AMSGrad.class,
        "ams_grad_updater",
        (u, i, e) -> list(u.getBeta1(), u.getBeta2(), u.getEpsilon()),
        "V",
        "M",
        "V_HAT");
  }

  /** The op's index in the table. */
  final long op;

  private final Settings<IUpdater> settings;

  /** ND4J's names for the states, in the order that the op takes them in. */
  private final String[] states;

  private UpdateRule(long op, Settings<IUpdater> settings, String[] states) {
    this.op = op;
    this.settings = settings;
    this.states = states;
  }

  private static <U> void add(Class<U> type, String op, Settings<U> settings, String... states) {
    long index = op == null ? NO_OP : OpTable.named(op).index();
    ALL.put(type, new UpdateRule(index, (u, i, e) -> settings.of(type.cast(u), i, e), states));
  }

  private static double[] list(double... values) {
    return values;
  }

  public static boolean covers(IUpdater updater) {
    return updater != null && ALL.containsKey(updater.getClass());
  }

  static UpdateRule of(IUpdater updater) {
    if (!covers(updater)) {
      throw new UnsupportedOperationException("Trainer does not cover the updater " + updater);
    }
    return ALL.get(updater.getClass());
  }

  /** Returns an updater's own state arrays, in the order that its op takes them in. */
  public static List<INDArray> statesOf(GradientUpdater<?> updater) {
    String[] names = of(updater.getConfig()).states;
    Map<String, INDArray> all = names.length == 0 ? Map.of() : updater.getState();
    List<INDArray> states = new ArrayList<>(names.length);
    for (String name : names) {
      states.add(all.get(name));
    }
    return states;
  }

  double[] settings(IUpdater updater, int iteration, int epoch) {
    return settings.of(updater, iteration, epoch);
  }
}
