package dev.jarosite.nd4j;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the backend's packages to one order. Class files show the uses that imports do not. */
class PackageOrderTest {
  private static final String ENTRY = "entry";

  /** A package may use only those before it. */
  private static final List<String> ORDER =
      List.of(
          "dl4j",
          "engine",
          "memory",
          "array",
          "blas",
          "io",
          "repairs",
          "exec",
          "factory",
          "nativeops",
          "helpers",
          "samediff",
          "training",
          "networks",
          ENTRY);

  /** The classes that cannot leave the top package, each with the package that it counts as. */
  private static final Map<String, String> PINNED =
      Map.of(
          "JarositeBuffer", "memory",
          "StridedArray", "array",
          "ComputingArray", "array",
          "ExactArray", "array",
          "JarositeArray", "array",
          "SDValueKey", "samediff",
          "JarositeBackend", ENTRY,
          "Nd4jTensors", ENTRY,
          "SameDiffInspector", ENTRY,
          "Trainer", ENTRY);

  /** Captures a top-level class's name from below the top package, as class files spell it. */
  private static final Pattern CLASS = Pattern.compile("dev/jarosite/nd4j/((?:\\w+/)*[A-Z]\\w*)");

  @Test
  void eachPackageUsesOnlyThoseBeforeIt() throws Exception {
    assertEquals(Set.of(), usesAgainst(ORDER));
  }

  @Test
  void anotherOrderIsReported() throws Exception {
    List<String> swapped = new ArrayList<>(ORDER);
    Collections.swap(swapped, ORDER.indexOf("memory"), ORDER.indexOf("array"));
    Set<String> uses = usesAgainst(swapped);
    assertTrue(uses.contains("JarositeArray uses JarositeBuffer"), uses.toString());
    assertTrue(uses.contains("internal/array/Operands uses JarositeBuffer"), uses.toString());
  }

  @Test
  void aClassWithoutAPlaceIsReported() {
    assertThrows(AssertionError.class, () -> rank("Stray", ORDER));
    assertThrows(AssertionError.class, () -> rank("internal/stray/Stray", ORDER));
  }

  private static Set<String> usesAgainst(List<String> order)
      throws IOException, URISyntaxException {
    Set<String> uses = new TreeSet<>();
    for (Path file : classFiles()) {
      Matcher own = CLASS.matcher(file.toString().replace(File.separatorChar, '/'));
      if (!own.find()) {
        continue;
      }
      String user = own.group(1);
      Matcher used = CLASS.matcher(Files.readString(file, ISO_8859_1));
      while (used.find()) {
        if (rank(used.group(1), order) > rank(user, order)) {
          uses.add(user + " uses " + used.group(1));
        }
      }
    }
    return uses;
  }

  private static List<Path> classFiles() throws IOException, URISyntaxException {
    Path backend = Path.of(JarositeBackend.class.getResource("JarositeBackend.class").toURI());
    try (Stream<Path> files = Files.walk(backend.getParent())) {
      return files.filter(file -> file.toString().endsWith(".class")).collect(Collectors.toList());
    }
  }

  private static int rank(String name, List<String> order) {
    String place = PINNED.getOrDefault(name, name.replaceFirst("^internal/(\\w+)/\\w+$", "$1"));
    assertTrue(order.contains(place), name + " is in no package of the order");
    return order.indexOf(place);
  }
}
