package dev.jarosite.differential;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/** One line of a samples file; see {@code tests/samples/README.md}. */
final class Sample {
  final String op;
  private final String name;
  private final List<String> words;
  private final List<String> outputs;
  private double tolerance;

  private Sample(String place, String line) {
    name = place + " " + line;
    words = new ArrayList<>();
    for (String word : line.split("\\s+")) {
      if (word.startsWith("tol=")) {
        tolerance = Double.parseDouble(word.substring("tol=".length()));
      } else if (!word.equals("nograd")) {
        words.add(word);
      }
    }
    op = words.remove(0);
    int arrow = words.indexOf("=>");
    outputs = arrow < 0 ? null : List.copyOf(words.subList(arrow + 1, words.size()));
    if (arrow >= 0) {
      words.subList(arrow, words.size()).clear();
    }
  }

  /** Reads a file, or each {@code .txt} file under a folder. */
  static List<Sample> read(Path path) throws IOException {
    List<Path> files;
    try (Stream<Path> tree = Files.walk(path)) {
      files =
          tree.filter(file -> file.toString().endsWith(".txt"))
              .sorted()
              .collect(Collectors.toList());
    }
    List<Sample> samples = new ArrayList<>();
    for (Path file : files) {
      List<String> lines = Files.readAllLines(file);
      for (int i = 0; i < lines.size(); i++) {
        String line = lines.get(i).replaceFirst("#.*", "").strip();
        if (!line.isEmpty()) {
          samples.add(new Sample(file.getFileName() + ":" + (i + 1), line));
        }
      }
    }
    return samples;
  }

  /** Returns false for legacy ops and the engine's own, which no custom op reaches. */
  boolean isCustom() {
    return Nd4j.getExecutioner().getCustomOperations().containsKey(op);
  }

  boolean isRefusal() {
    return List.of("error").equals(outputs);
  }

  Case toCase() {
    return unconditionalCase().onlyIf(this::isCustom);
  }

  private Case unconditionalCase() {
    if (isRefusal()) {
      return Case.refused(name, this::call);
    }
    if (outputs == null) {
      return Case.same(name, this::call).within(tolerance);
    }
    Case.Body answer = in -> outputs.stream().map(ArraySpec::new).map(Value::expected).toArray();
    return Case.known(name, this::call, answer).within(tolerance);
  }

  private INDArray[] call(Inputs in) {
    DynamicCustomOp call = new DynamicCustomOp(op, new INDArray[0], null);
    for (String word : words) {
      if (word.matches("[itbd]=.*")) {
        for (String value : word.substring(2).split(",")) {
          addArgument(call, word.charAt(0), value);
        }
      } else {
        call.addInputArgument(in.of(word));
      }
    }
    if (in.layout == Layout.C) {
      // These are zeroed, which some of stock's kernels count on. Other layouts let exec allocate.
      call.addOutputArgument(Nd4j.getExecutioner().allocateOutputArrays(call));
    }
    return Nd4j.exec(call);
  }

  private static void addArgument(DynamicCustomOp call, char kind, String value) {
    switch (kind) {
      case 'i':
        call.addIArgument(Long.parseLong(value));
        break;
      case 't':
        call.addTArgument(ArraySpec.number(value));
        break;
      case 'b':
        call.addBArgument(!value.equals("0"));
        break;
      default:
        call.addDArgument(ArraySpec.type(value));
    }
  }
}
