package dev.jarosite.op;

import dev.jarosite.Graph;
import dev.jarosite.Operand;
import dev.jarosite.Operation;
import dev.jarosite.OperationBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Gives new operations unique names within a folder, and common control inputs.
 *
 * <p>A scope is thread-safe. The scopes derived from one root never give a name twice: a repeat of
 * {@code Add} becomes {@code Add_1}, then {@code Add_2}.
 */
public final class Scope {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9.][A-Za-z0-9_.\\-]*");

  private final Graph graph;
  private final Folder folder;

  /** What {@link #withName} was given, or null. */
  private final String chosenName;

  private final List<Operation> controls;

  /** Makes a root scope. */
  public Scope(Graph graph) {
    this(graph, new Folder(""), null, List.of());
  }

  private Scope(Graph graph, Folder folder, String chosenName, List<Operation> controls) {
    this.graph = graph;
    this.folder = folder;
    this.chosenName = chosenName;
    this.controls = controls;
  }

  /** Returns the graph that operations go into. */
  public Graph env() {
    return graph;
  }

  /** Returns a scope for a new folder, which is named as an operation would be. */
  public Scope withSubScope(String name) {
    return new Scope(graph, new Folder(makeOpName(name) + "/"), null, controls);
  }

  /** Returns a scope that uses this name in place of any default. */
  public Scope withName(String name) {
    return new Scope(graph, folder, checked(name), controls);
  }

  /** Returns a scope whose operations run after these, and not after any given earlier. */
  public Scope withControlDependencies(Iterable<? extends Operand<?>> operands) {
    List<Operation> operations = new ArrayList<>();
    operands.forEach(operand -> operations.add(operand.asOutput().op()));
    return new Scope(graph, folder, chosenName, operations);
  }

  /** Reserves and returns a full name, given the default for its last part. */
  public String makeOpName(String defaultName) {
    String name = checked(defaultName);
    return folder.reserve(chosenName == null ? name : chosenName);
  }

  /** Adds this scope's control inputs to a builder, and returns it. */
  public OperationBuilder applyControlDependencies(OperationBuilder builder) {
    controls.forEach(builder::addControlInput);
    return builder;
  }

  private static String checked(String name) {
    if (name == null || !NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("wanted a name that matches " + NAME + ", got " + name);
    }
    return name;
  }

  private static final class Folder {
    private final String prefix;

    /** For each name that is taken, the last suffix that was tried on it. */
    private final Map<String, Integer> suffixes = new HashMap<>();

    Folder(String prefix) {
      this.prefix = prefix;
    }

    synchronized String reserve(String name) {
      String candidate = name;
      while (suffixes.putIfAbsent(candidate, 0) != null) {
        candidate = name + "_" + suffixes.merge(name, 1, Integer::sum);
      }
      return prefix + candidate;
    }
  }
}
