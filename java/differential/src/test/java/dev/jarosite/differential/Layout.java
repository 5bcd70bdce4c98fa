package dev.jarosite.differential;

import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;

/** How an input lies in memory. No result may depend on it, unless the call is random. */
enum Layout {
  C,
  F,
  /** Every second element of a larger array, from an offset. */
  STRIDED;

  /** Returns an array with the values of a dense c-ordered one. */
  INDArray arrange(INDArray dense) {
    if (this == C || dense.rank() == 0 || dense.isEmpty() || dense.isS()) {
      return dense;
    }
    if (this == F) {
      return dense.dup('f');
    }
    long[] sizes = Arrays.stream(dense.shape()).map(size -> 2 * size + 1).toArray();
    INDArrayIndex[] odd =
        Arrays.stream(sizes)
            .mapToObj(size -> NDArrayIndex.interval(1, 2, size))
            .toArray(INDArrayIndex[]::new);
    return Nd4j.ones(dense.dataType(), sizes).get(odd).assign(dense);
  }
}
