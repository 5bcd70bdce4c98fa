package dev.jarosite.bench;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The timings of some cases at one size, on Jarosite and its peers. */
final class Sweep {
  /** A case that loses is timed up to so often on both backends, and each keeps its best. */
  private static final int ROUNDS = 3;

  final Size size;
  final List<Case> cases;
  final Map<String, Timing> jarosite;
  final Map<String, Timing> stock;

  /** Lacks the cases that have no like, and is empty without PyTorch. */
  final Map<String, Timing> torch;

  Sweep(
      Size size,
      List<Case> cases,
      Map<String, Timing> jarosite,
      Map<String, Timing> stock,
      Map<String, Timing> torch) {
    this.size = size;
    this.cases = cases;
    this.jarosite = jarosite;
    this.stock = stock;
    this.torch = torch;
  }

  /** Takes null for no Python. */
  static Sweep run(Size size, List<Case> cases, String python) throws IOException {
    Map<String, Timing> torch =
        python == null ? Map.of() : Processes.timeTorch(python, size, cases);
    Sweep sweep = new Sweep(size, cases, new HashMap<>(), new HashMap<>(), torch);
    List<Case> unsettled = cases;
    for (int round = 0; round < ROUNDS; round++) {
      keepBest(
          sweep.jarosite, Processes.time("jarosite", size, 1, Processes.ALL_THREADS, unsettled));
      keepBest(sweep.stock, Processes.time("stock", size, 1, Processes.ALL_THREADS, unsettled));
      unsettled =
          cases.stream()
              .filter(each -> sweep.ratio(sweep.stock, each) < 1)
              .collect(Collectors.toList());
    }
    return sweep;
  }

  private static void keepBest(Map<String, Timing> best, Map<String, Timing> timings) {
    timings.forEach(
        (name, timing) -> best.merge(name, timing, (a, b) -> a.micros < b.micros ? a : b));
  }

  List<String> families() {
    return cases.stream().map(each -> each.family).distinct().collect(Collectors.toList());
  }

  /** Returns how many times as fast as a peer Jarosite is, or NaN if the peer lacks the case. */
  double ratio(Map<String, Timing> peer, Case each) {
    return peer.containsKey(each.name)
        ? peer.get(each.name).micros / jarosite.get(each.name).micros
        : Double.NaN;
  }

  /** Returns the geometric mean of a family's ratios. */
  double ratio(Map<String, Timing> peer, String family) {
    return Math.exp(
        cases.stream()
            .filter(each -> each.family.equals(family) && peer.containsKey(each.name))
            .mapToDouble(each -> Math.log(ratio(peer, each)))
            .average()
            .orElse(Double.NaN));
  }

  /** Describes each case that is slower than on stock, or gives another result. */
  List<String> faults() {
    return cases.stream()
        .filter(each -> ratio(stock, each) < 1 || !agrees(each))
        .map(each -> each.name + ", " + size + (agrees(each) ? ": slower" : ": another result"))
        .collect(Collectors.toList());
  }

  private boolean agrees(Case each) {
    return !stock.containsKey(each.name)
        || jarosite.get(each.name).agreesWith(stock.get(each.name));
  }
}
