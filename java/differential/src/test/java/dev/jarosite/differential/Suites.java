package dev.jarosite.differential;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The lists of cases, by name. Both JVMs build the same list, so a position identifies a case. */
final class Suites {
  static final String FILES = "files:";

  private static final Map<String, Supplier<List<Case>>> BY_NAME =
      Map.of(
          "legacy",
          LegacyCases::all,
          "arrays",
          ArrayCases::all,
          "functions",
          FunctionCases::all,
          "random",
          RandomCases::all,
          "linalg",
          LinearAlgebraCases::all,
          "networks",
          NetworkCases::all,
          "graphs",
          GraphCases::all,
          "embeddings",
          EmbeddingCases::all,
          "catalog",
          () -> List.of(Case.same("catalog", in -> Catalog.describe())),
          "refusals",
          RefusalCases::all);

  private Suites() {}

  /** Takes one of the names above, {@code files:FOLDER}, or a file or folder of samples. */
  static List<Case> named(String name) throws IOException {
    if (BY_NAME.containsKey(name)) {
      return BY_NAME.get(name).get();
    }
    if (name.startsWith(FILES)) {
      return FileCases.all(Path.of(name.substring(FILES.length())));
    }
    return Sample.read(Path.of(name)).stream().map(Sample::toCase).collect(Collectors.toList());
  }

  static boolean has(String name) {
    return BY_NAME.containsKey(name);
  }

  static Path samples() {
    return Path.of(System.getProperty("jarosite.samples", "tests/samples"));
  }
}
