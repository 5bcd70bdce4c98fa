package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.Program;

/** A subgraph as the engine holds it, for all threads. It keeps no SameDiff from being freed. */
final class GraphProgram {
  final Program program;

  /** The name of each step's op. */
  final String[] labels;

  /** One for each input, and null for a placeholder. */
  final WeightWatch[] watches;

  GraphProgram(Program program, String[] labels, WeightWatch[] watches) {
    this.program = program;
    this.labels = labels;
    this.watches = watches;
  }
}
