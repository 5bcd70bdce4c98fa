package dev.jarosite.nd4j.internal.networks;

import org.deeplearning4j.nn.conf.RNNFormat;

/** What one layer hands to the next: activations, and perhaps a mask. */
final class Signal {
  final Value value;
  final int rank;

  /** Null if there is none. */
  final Value mask;

  /** The shape that the mask was fed in. It tells which axes broadcast. */
  final long[] maskShape;

  Signal(Value value, int rank, Value mask, long[] maskShape) {
    this.value = value;
    this.rank = rank;
    this.mask = mask;
    this.maskShape = maskShape;
  }

  Signal with(Value other) {
    return with(other, rank);
  }

  Signal with(Value other, int otherRank) {
    return new Signal(other, otherRank, mask, maskShape);
  }

  Signal withMask(Value other) {
    return new Signal(value, rank, other, maskShape);
  }

  /** Returns the activations, which must have this rank. */
  Value ofRank(int wanted) {
    if (rank != wanted) {
      throw new IllegalArgumentException(
          value.draft.label + ": wanted an input of rank " + wanted + ", got one of rank " + rank);
    }
    return value;
  }

  /** Returns a mask with one value for each example in a shape that broadcasts, or null. */
  Value maskColumn() {
    return mask == null ? null : mask.reshaped(-1, 1);
  }

  /** Returns a sequence as [time, batch, features]. */
  static Value timeFirst(Value sequence, RNNFormat format) {
    return format == RNNFormat.NWC ? sequence.permuted(1, 0, 2) : sequence.permuted(2, 0, 1);
  }

  /** Undoes {@link #timeFirst}. */
  static Value batchFirst(Value steps, RNNFormat format) {
    return format == RNNFormat.NWC ? steps.permuted(1, 0, 2) : steps.permuted(1, 2, 0);
  }

  /** Returns the rows of all time steps, one step after another, as a sequence. */
  static Value sequenceOf(Value rows, Value examples, RNNFormat format) {
    return batchFirst(rows.reshaped(rows.draft.integer(-1), examples, rows.size(1)), format);
  }
}
