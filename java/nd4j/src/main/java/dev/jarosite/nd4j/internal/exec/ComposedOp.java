package dev.jarosite.nd4j.internal.exec;

import org.nd4j.linalg.api.ops.OpContext;

/** A custom op that stands for many of the engine's, and so is not in its table. */
public interface ComposedOp {
  /** Replaces the context's outputs by the results. */
  void run(OpContext context);
}
