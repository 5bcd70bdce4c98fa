package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.array.Comparison;
import dev.jarosite.nd4j.internal.array.Copies;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.array.Reduction;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.INDArrayStatistics;

/**
 * Summarizes an array for ND4J's profiler. It makes no op objects, which the profiler would see.
 */
final class ArrayStatistics {
  private ArrayStatistics() {}

  static INDArrayStatistics of(INDArray array) {
    if (!Operands.isStored(Operands.decompressed(array))) {
      return new INDArrayStatistics();
    }
    INDArray values = JarositeArray.allocate(DataType.DOUBLE, array.shape(), 'c');
    Copies.assign(array, values);
    long positive = count(Comparison.GREATER, values, 0);
    long negative = count(Comparison.LESS, values, 0);
    long zero = count(Comparison.EQUAL, values, 0);
    return INDArrayStatistics.builder()
        .minValue(Reduction.MIN.toNumber(values))
        .maxValue(Reduction.MAX.toNumber(values))
        .meanValue(Reduction.MEAN.toNumber(values))
        .stdDevValue(Reduction.STANDARD_DEVIATION.toNumber(values))
        .countPositive(positive)
        .countNegative(negative)
        .countZero(zero)
        .countNaN(values.length() - positive - negative - zero)
        .countInf(
            count(Comparison.EQUAL, values, Double.POSITIVE_INFINITY)
                + count(Comparison.EQUAL, values, Double.NEGATIVE_INFINITY))
        .build();
  }

  private static long count(Comparison comparison, INDArray values, double bound) {
    INDArray ones = values.ulike();
    Copies.assign(comparison.apply(values, bound), ones);
    return (long) Reduction.SUM.toNumber(ones);
  }
}
