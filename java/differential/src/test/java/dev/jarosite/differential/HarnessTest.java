package dev.jarosite.differential;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.jarosite.testing.Panics;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shows that the comparison can fail. */
class HarnessTest {
  @Test
  void reportsAnotherValueTypeOrShape() {
    for (String other : List.of("f32[2]=1,2.001", "f32[2]=1,nan", "f64[2]=1,2", "f32[1,2]=1,2")) {
      assertTrue(
          Case.known(other, in -> in.of(other), in -> in.of("f32[2]=1,2")).check(null).isPresent(),
          other);
    }
  }

  @Test
  void reportsAResultThatDependsOnLayout() {
    Case call = Case.known("order", in -> in.of("f32[2,3]").ordering(), in -> 'c');
    assertTrue(call.check(null).orElseThrow().startsWith("with F inputs"));
  }

  @Test
  void reportsAMissingRefusal() {
    assertTrue(Case.refused("fine", in -> in.of("f32[2]")).check(null).isPresent());
  }

  @Test
  void reportsAPanicInPlaceOfARefusal() {
    RuntimeException panic = new IllegalStateException(Panics.PREFIX + "index out of bounds");
    assertTrue(refusalBy(panic).orElseThrow().contains(Panics.PREFIX));
    assertTrue(refusalBy(new RuntimeException("op failed", panic)).isPresent());
    assertEquals(Optional.empty(), refusalBy(new IllegalStateException("the array is closed")));
  }

  @Test
  void outlivesACrashOfStock(@TempDir Path folder) throws Exception {
    // The processor traps on stock's integer division by zero.
    assumeTrue(System.getProperty("os.arch").matches("amd64|x86_64"));
    Path file =
        Files.write(
            folder.resolve("crash.txt"),
            List.of("add i32[2] i32[2]", "divide i32[2] i32[2]=0", "add i32[2] i32[2]"));
    List<Outcome> outcomes = Stock.run(file.toString(), 3);
    assertNull(outcomes.get(0).failure);
    assertTrue(outcomes.get(1).failure.contains("crashed"), outcomes.get(1).failure);
    assertNull(outcomes.get(2).failure);
  }

  private static Optional<String> refusalBy(RuntimeException thrown) {
    Case.Body body =
        in -> {
          throw thrown;
        };
    return Case.refused("throws", body).check(null);
  }
}
