package dev.jarosite.testing;

import static dev.jarosite.testing.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class PanicsTest {
  /** No call is known to panic, so this is what notices if the engine's wording changes. */
  @Test
  void theEngineWordsAPanicAsTheTestsExpect() throws IOException {
    String library =
        "/dev/jarosite/native/"
            + System.getProperty("jarosite.test.platform")
            + "/"
            + System.mapLibraryName("jarosite");
    try (InputStream in = getClass().getResourceAsStream(library)) {
      assertTrue(new String(in.readAllBytes(), ISO_8859_1).contains(Panics.PREFIX));
    }
  }

  @Test
  void aPanicIsNoRefusalHoweverItIsWrapped() {
    RuntimeException panic = new IllegalStateException(Panics.PREFIX + "index out of bounds");
    for (RuntimeException thrown :
        List.of(
            panic,
            new RuntimeException("outer", new RuntimeException(null, panic)),
            new RuntimeException("op failed: " + panic.getMessage()))) {
      assertThrows(AssertionError.class, () -> refuseWith(thrown));
    }
  }

  @Test
  void anotherExceptionOfTheSameClassIsARefusal() {
    RuntimeException closed = new IllegalStateException("the array is closed");
    assertSame(closed, refuseWith(closed));
  }

  private static RuntimeException refuseWith(RuntimeException thrown) {
    return assertRefused(
        RuntimeException.class,
        () -> {
          throw thrown;
        });
  }
}
