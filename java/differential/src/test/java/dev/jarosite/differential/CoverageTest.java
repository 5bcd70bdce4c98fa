package dev.jarosite.differential;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Fails when an op escapes the comparison with stock. */
class CoverageTest {
  @BeforeAll
  static void callLegacyOps() {
    Stream.concat(LegacyCases.all().stream(), RandomCases.all().stream())
        .forEach(Case::runUnchecked);
  }

  @Test
  void everyLegacyRowOfTheEngineIsCalled() {
    Set<String> rows =
        OpTable.all().stream()
            .map(Op::name)
            .filter(name -> name.contains("/"))
            .collect(Collectors.toCollection(TreeSet::new));
    assertFalse(rows.isEmpty());
    rows.removeAll(LegacyOps.called());
    assertEquals(Set.of(), rows);
  }

  @Test
  void everyCoreOpIsCalled() throws IOException {
    Set<String> missing = new TreeSet<>();
    try (InputStream in = CoverageTest.class.getResourceAsStream("core-ops.txt")) {
      new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .map(CoverageTest::canonical)
          .forEach(missing::add);
    }
    assertFalse(missing.isEmpty());
    missing.removeAll(LegacyOps.called());
    for (Sample sample : Sample.read(Suites.samples())) {
      if (sample.isCustom() && !sample.isRefusal()) {
        missing.remove(canonical(sample.op));
      }
    }
    assertEquals(Set.of(), missing);
  }

  private static String canonical(String name) {
    return OpTable.named(name).canonicalName();
  }
}
