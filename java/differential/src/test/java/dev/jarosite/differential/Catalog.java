package dev.jarosite.differential;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import org.nd4j.linalg.factory.Nd4j;

/** A backend's list of custom ops, as text that can travel between JVMs. */
final class Catalog {
  private Catalog() {}

  /** Returns a line for each op of this JVM's backend. */
  static String describe() {
    return Nd4j.getExecutioner().getCustomOperations().entrySet().stream()
        .map(
            entry ->
                entry.getKey()
                    + " "
                    + entry.getValue().getHash()
                    + " "
                    + entry.getValue().getNumOutputs())
        .collect(Collectors.joining("\n"));
  }

  static Map<String, CustomOpDescriptor> parse(String description) {
    Map<String, CustomOpDescriptor> ops = new TreeMap<>();
    description
        .lines()
        .map(line -> line.split(" ", -1))
        .forEach(
            fields ->
                ops.put(
                    fields[0],
                    CustomOpDescriptor.builder()
                        .hash(Long.parseLong(fields[1]))
                        .numOutputs(Integer.parseInt(fields[2]))
                        .build()));
    return ops;
  }
}
