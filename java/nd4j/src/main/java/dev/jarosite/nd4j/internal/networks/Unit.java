package dev.jarosite.nd4j.internal.networks;

import java.util.List;
import org.deeplearning4j.nn.api.Trainable;
import org.deeplearning4j.nn.conf.InputPreProcessor;

/** A layer or a vertex of a network. */
final class Unit {
  final String name;

  /** The names of the units, or of the network's inputs, that it reads. */
  final List<String> inputs;

  /** Null if it has none. */
  final InputPreProcessor preprocessor;

  /** The configuration of the layer or the vertex. */
  final Object setting;

  /** Holds the weights. */
  final Trainable trainable;

  /** A layer can be frozen without a change to its configuration. */
  final boolean isFrozen;

  Unit(
      String name,
      List<String> inputs,
      InputPreProcessor preprocessor,
      Object setting,
      Trainable trainable,
      boolean isFrozen) {
    this.name = name;
    this.inputs = inputs;
    this.preprocessor = preprocessor;
    this.setting = setting;
    this.trainable = trainable;
    this.isFrozen = isFrozen;
  }

  String label() {
    return "layer '" + name + "'";
  }
}
