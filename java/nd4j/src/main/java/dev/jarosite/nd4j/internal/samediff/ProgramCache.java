package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.Program;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;

/**
 * The programs and packed weights of one SameDiff. The sessions of all its threads hold this, and
 * nothing else does, so the engine's memory is freed with the SameDiff.
 */
final class ProgramCache {
  private static final int MOST_PROGRAMS = 32;

  private final Program.Store store = new Program.Store();

  /** By the name of the weight, so that all programs give it one stamp and pack it once. */
  private final Map<String, WeightWatch> watches = new HashMap<>();

  /** The least recently used first. Each is a {@link GraphProgram}, or an {@link Obstacle}. */
  private final Map<Key, Object> programs = new LinkedHashMap<>(MOST_PROGRAMS, 0.75f, true);

  /** Names count, since they label steps, choose watches and decide the order of draws. */
  private static final class Key {
    private final LongBuffer words;
    private final String[] names;
    private final int hash;

    Key(Subgraph subgraph) {
      words = ProgramWriter.write(subgraph);
      names = Arrays.copyOf(labels(subgraph), subgraph.steps.size() + subgraph.inputs.size());
      for (Subgraph.Value input : subgraph.inputs) {
        names[subgraph.steps.size() + input.number] = input.variable.getName();
      }
      // This tells most programs apart, and costs less than to read all words once more.
      hash = 31 * words.limit() + subgraph.outputs[0].variable.getName().hashCode();
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Key
          && words.equals(((Key) other).words)
          && Arrays.equals(names, ((Key) other).names);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  GraphProgram get(SameDiff graph, Subgraph subgraph) throws Obstacle {
    Key key = new Key(subgraph);
    Object found;
    synchronized (this) {
      found = programs.get(key);
      if (found == null) {
        try {
          found = define(graph, subgraph);
        } catch (Obstacle obstacle) {
          found = obstacle;
        }
        programs.put(key, found);
        if (programs.size() > MOST_PROGRAMS) {
          programs.remove(programs.keySet().iterator().next());
          watches.keySet().removeIf(name -> !graph.hasVariable(name));
        }
      }
    }
    if (found instanceof Obstacle) {
      throw (Obstacle) found;
    }
    return (GraphProgram) found;
  }

  private GraphProgram define(SameDiff graph, Subgraph subgraph) throws Obstacle {
    if (subgraph.draws > 1) {
      InterpreterOrder.impose(graph, subgraph);
    }
    WeightWatch[] own = new WeightWatch[subgraph.inputs.size()];
    for (int i = 0; i < own.length; i++) {
      Subgraph.Value input = subgraph.inputs.get(i);
      if (!input.isFed) {
        own[i] = watches.computeIfAbsent(input.variable.getName(), name -> new WeightWatch());
      }
    }
    LongBuffer written = ProgramWriter.write(subgraph);
    long[] words = Arrays.copyOf(written.array(), written.limit());
    String[] labels = labels(subgraph);
    try {
      int results = ProgramWriter.countResults(subgraph);
      return new GraphProgram(new Program(store, words, labels, results), labels, own);
    } catch (IllegalArgumentException refusal) {
      if (!subgraph.steers) {
        throw refusal;
      }
      // The interpreter gives some meaning to any wiring of loops and lists.
      throw new Obstacle("of the form of its loops or lists: " + refusal.getMessage());
    }
  }

  private static String[] labels(Subgraph subgraph) {
    String[] labels = new String[subgraph.steps.size()];
    for (int i = 0; i < labels.length; i++) {
      labels[i] = subgraph.steps.get(i).name;
    }
    return labels;
  }
}
