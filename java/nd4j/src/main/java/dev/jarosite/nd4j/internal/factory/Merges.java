package dev.jarosite.nd4j.internal.factory;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.array.Operands;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;

/** Sums and means of several arrays of one length. */
final class Merges {
  private static final Op SUM = OpTable.named("mergeadd");
  private static final Op MEAN = OpTable.named("mergeavg");

  private Merges() {}

  /** Adds the arrays to what the target holds. */
  static INDArray accumulate(INDArray target, INDArray[] arrays) {
    List<INDArray> terms = matched("accumulate", arrays, target);
    terms.add(0, target);
    return run(SUM, terms, target);
  }

  /** Writes the mean into every array, and into the target unless that is null. */
  static INDArray average(INDArray target, INDArray[] arrays) {
    INDArray mean = target == null ? first("average", arrays).ulike() : target;
    run(MEAN, matched("average", arrays, mean), mean);
    for (INDArray array : arrays) {
      array.assign(mean);
    }
    return target;
  }

  static INDArray first(String name, INDArray[] arrays) {
    if (arrays == null || arrays.length == 0) {
      throw new IllegalArgumentException(name + ": wanted at least one array, got none");
    }
    return Operands.decompressed(arrays[0]);
  }

  private static List<INDArray> matched(String name, INDArray[] arrays, INDArray target) {
    DataType type = first(name, arrays).dataType();
    List<INDArray> terms = new ArrayList<>();
    for (INDArray array : arrays) {
      if (Operands.decompressed(array).dataType() != type) {
        throw new IllegalArgumentException(
            name + ": wanted arrays of type " + type + ", got " + array.dataType());
      }
      if (array.length() != target.length()) {
        throw new ND4JIllegalStateException(
            name + ": wanted arrays of length " + target.length() + ", got " + array.length());
      }
      terms.add(Operands.matched(array, target));
    }
    return terms;
  }

  private static INDArray run(Op op, List<INDArray> terms, INDArray target) {
    Call call = Call.begin(op);
    for (INDArray term : terms) {
      Operands.input(call, term);
    }
    Operands.output(call, target).execute();
    return target;
  }
}
