package dev.jarosite.nd4j.internal.networks;

import org.nd4j.linalg.api.buffer.DataType;

/** A tensor in a {@link Draft}. Each method adds steps to that. */
final class Value {
  enum Source {
    INPUT,
    STEP,
    SCALAR
  }

  final Draft draft;
  final Source source;

  /** Its number among those of its source, or the bits of a scalar. */
  final long word;

  /** Null unless it is a scalar. */
  final DataType scalarType;

  Value(Draft draft, Source source, long word, DataType scalarType) {
    this.draft = draft;
    this.source = source;
    this.word = word;
    this.scalarType = scalarType;
  }

  /** Applies an op that has one input, and integers as its other arguments. */
  Value apply(String op, long... integers) {
    return draft.op(op, this).integers(integers).result();
  }

  Value with(String op, Value other) {
    return draft.op(op, this, other).result();
  }

  Value with(String op, double other) {
    return with(op, draft.number(other));
  }

  Value add(Value other) {
    return with("add", other);
  }

  Value add(double other) {
    return with("add", other);
  }

  Value sub(Value other) {
    return with("subtract", other);
  }

  Value mul(Value other) {
    return with("multiply", other);
  }

  Value mul(double other) {
    return with("multiply", other);
  }

  /** Multiplies by a mask, if there is one. */
  Value masked(Value mask) {
    return mask == null ? this : mul(mask);
  }

  Value div(Value other) {
    return with("divide", other);
  }

  Value clamp(double low, double high) {
    return draft.op("clamp", this, draft.number(low), draft.number(high)).result();
  }

  /** Converts to the program's floats. */
  Value floats() {
    return draft.op("to", this).types(draft.type).result();
  }

  Value permuted(long... axes) {
    return apply("permuted", axes);
  }

  /** One size may be -1. */
  Value reshaped(long... sizes) {
    return apply("reshaped", sizes);
  }

  Value reshaped(Value... sizes) {
    return with("reshape", draft.op("stack", sizes).result());
  }

  Value size(int axis) {
    return apply("size_at", axis);
  }

  /** Merges all axes but the last. */
  Value rows() {
    return apply("flatten_2d", -1);
  }

  /** Sums over some axes, or over all. */
  Value sum(long... axes) {
    return apply("reduce_sum", axes);
  }

  /** Returns the same values, through which no gradient passes. */
  Value constant() {
    return apply("stop_gradient");
  }

  /** Returns these values, with the gradient that the other has. */
  Value slopedAs(Value other) {
    return constant().add(other.sub(other.constant()));
  }
}
