package dev.jarosite.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SweepTest {
  @Test
  void everyCaseRunsAndGivesFiniteResults() {
    for (Case each : Case.all()) {
      Object result = each.prepare(Size.SMALL, each.arrays(Size.SMALL)).get();
      assertTrue(Double.isFinite(Worker.digest(result)), each.name);
    }
  }

  @Test
  void aSlowerCaseOrAnotherResultIsAFault() {
    List<Case> cases = Case.all().subList(0, 3);
    Sweep sweep =
        new Sweep(
            Size.LARGE,
            cases,
            timings(cases, new double[][] {{1, 5}, {4, 5}, {1, 6}}),
            timings(cases, new double[][] {{16, 5}, {2, 5}, {8, 5}}),
            Map.of());
    assertEquals(
        List.of(
            cases.get(1).name + ", LARGE: slower", cases.get(2).name + ", LARGE: another result"),
        sweep.faults());
    assertEquals(4, sweep.ratio(sweep.stock, cases.get(0).family), 1e-12);
    assertTrue(Chart.of(sweep).contains(">4.0</text>"));
  }

  private static Map<String, Timing> timings(List<Case> cases, double[][] microsAndDigests) {
    Map<String, Timing> timings = new HashMap<>();
    for (int i = 0; i < cases.size(); i++) {
      Timing timing =
          new Timing(cases.get(i).name, microsAndDigests[i][0], microsAndDigests[i][1], 0);
      timings.put(timing.name, Timing.parse(timing.line()));
    }
    return timings;
  }
}
