package dev.jarosite.differential;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class DifferentialTest {
  @TestFactory
  Stream<DynamicTest> samples() throws Exception {
    return tests(Suites.samples().toString());
  }

  @TestFactory
  Stream<DynamicTest> legacyOps() throws Exception {
    return tests("legacy");
  }

  @TestFactory
  Stream<DynamicTest> arrayMethods() throws Exception {
    return tests("arrays");
  }

  @TestFactory
  Stream<DynamicTest> staticFunctions() throws Exception {
    return tests("functions");
  }

  @TestFactory
  Stream<DynamicTest> seededDraws() throws Exception {
    return tests("random");
  }

  @TestFactory
  Stream<DynamicTest> linearAlgebra() throws Exception {
    return tests("linalg");
  }

  @TestFactory
  Stream<DynamicTest> networks() throws Exception {
    return tests("networks");
  }

  @TestFactory
  Stream<DynamicTest> graphs() throws Exception {
    return tests("graphs");
  }

  @TestFactory
  Stream<DynamicTest> embeddings() throws Exception {
    return tests("embeddings");
  }

  @TestFactory
  Stream<DynamicTest> badInput() throws Exception {
    return tests("refusals");
  }

  @TestFactory
  Stream<DynamicTest> filesBothWays(@TempDir Path folder) throws Exception {
    FileCases.writeOurs(folder);
    return tests(Suites.FILES + folder);
  }

  private static Stream<DynamicTest> tests(String suite) throws Exception {
    List<Differential.Check> checks = Differential.checks(suite);
    assertFalse(checks.isEmpty(), suite + " has no cases");
    return checks.stream()
        .map(
            check ->
                dynamicTest(check.name, () -> check.difference.get().ifPresent(Assertions::fail)));
  }
}
