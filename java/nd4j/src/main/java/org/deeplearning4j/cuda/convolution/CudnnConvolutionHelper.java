package org.deeplearning4j.cuda.convolution;

import dev.jarosite.nd4j.internal.helpers.ConvolutionHelp;

/** The name that DL4J loads a helper by. It has nothing to do with CUDA. */
public final class CudnnConvolutionHelper extends ConvolutionHelp {
  public CudnnConvolutionHelper(Object[] arguments) {
    super(arguments);
  }
}
