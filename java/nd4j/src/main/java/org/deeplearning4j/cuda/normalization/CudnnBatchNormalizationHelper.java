package org.deeplearning4j.cuda.normalization;

import dev.jarosite.nd4j.internal.helpers.BatchNormHelp;

/** The name that DL4J loads a helper by. It has nothing to do with CUDA. */
public final class CudnnBatchNormalizationHelper extends BatchNormHelp {
  public CudnnBatchNormalizationHelper(Object[] arguments) {
    super(arguments);
  }
}
