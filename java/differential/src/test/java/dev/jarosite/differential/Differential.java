package dev.jarosite.differential;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Compares Jarosite with stock, for the tests or from the command line. */
final class Differential {
  private Differential() {}

  /** A case whose answer from stock is in. */
  static final class Check {
    final String name;
    final Supplier<Optional<String>> difference;

    Check(String name, Supplier<Optional<String>> difference) {
      this.name = name;
      this.difference = difference;
    }
  }

  /** Takes suites, or samples files by path or bare name, and prints each disagreement. */
  public static void main(String[] args) throws Exception {
    int failed = 0;
    int total = 0;
    for (String argument : args) {
      if (argument.startsWith(Suites.FILES)) {
        FileCases.writeOurs(Path.of(argument.substring(Suites.FILES.length())));
      }
      Path file = Suites.samples().resolve(argument.replaceFirst("(\\.txt)?$", ".txt"));
      // A suite's name wins over a file's, unless the file's ending is given.
      boolean isFile = Files.exists(file) && !Suites.has(argument);
      for (Check check : checks(isFile ? file.toString() : argument)) {
        Optional<String> difference = check.difference.get();
        difference.ifPresent(text -> System.out.println(check.name + "\n    " + text));
        failed += difference.isPresent() ? 1 : 0;
        total++;
      }
    }
    System.out.println((total - failed) + " passed, " + failed + " failed");
    System.exit(failed == 0 && total > 0 ? 0 : 1);
  }

  /** Runs a suite on stock, and returns each case's check on this JVM's backend. */
  static List<Check> checks(String suite) throws IOException, InterruptedException {
    List<Case> cases = Suites.named(suite);
    List<Outcome> stock = Stock.run(suite, cases.size());
    List<Check> checks = new ArrayList<>();
    for (int i = 0; i < cases.size(); i++) {
      Case call = cases.get(i);
      Outcome outcome = stock.get(i);
      if (call.applies.getAsBoolean()) {
        checks.add(new Check(call.name, () -> call.check(outcome)));
      }
    }
    return checks;
  }
}
