package dev.jarosite.spark;

import dev.jarosite.horn.internal.FloatVector;
import java.io.Serializable;

/** A way to cut a state, so that no heap has to hold it whole. */
final class Pieces implements Serializable {
  private static final long serialVersionUID = 1;

  final int total;
  final int each;

  Pieces(int total, int each) {
    this.total = total;
    this.each = each;
  }

  int count() {
    return (total - 1) / each + 1;
  }

  float[] copy(FloatVector state, int piece) {
    return state.part(piece * each, Math.min(each, total - piece * each)).toArray();
  }

  void put(FloatVector state, int piece, float[] values) {
    state.put(piece * each, values);
  }
}
