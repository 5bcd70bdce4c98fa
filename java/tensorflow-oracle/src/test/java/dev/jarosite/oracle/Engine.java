package dev.jarosite.oracle;

import java.util.List;

/** Jarosite or TensorFlow. */
public interface Engine {
  /** Builds a case, which throws if the engine refuses an operation, and then runs it. */
  Built build(List<Term> statements, Built.Inputs inputs);

  /** Imports a case's GraphDef and returns what its runs give. */
  List<Value> importAndRun(Built built);
}
