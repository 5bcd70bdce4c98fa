package dev.jarosite.spark;

import dev.jarosite.Model;
import dev.jarosite.internal.NativeOps;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/** Which part of a model's files is the model. */
final class ModelChoice implements Serializable {
  private static final long serialVersionUID = 1;

  /** Of a SavedModel. Empty for its default one. */
  private final String signature;

  private final String[] inputs;
  private final String[] outputs;

  ModelChoice(String signature, String[] inputs, String[] outputs) {
    this.signature = signature;
    this.inputs = inputs;
    this.outputs = outputs;
  }

  Model load(File path) throws IOException {
    if (!signature.isEmpty()) {
      return Model.load(path.toPath(), signature);
    }
    return NativeOps.modelIsFrozenGraph(path.toString())
        ? Model.load(path.toPath(), List.of(inputs), List.of(outputs))
        : Model.load(path.toPath());
  }

  /** Returns what is equal for equal choices from the same files. */
  Object key(String files) {
    return List.of(files, signature, List.of(inputs), List.of(outputs));
  }
}
