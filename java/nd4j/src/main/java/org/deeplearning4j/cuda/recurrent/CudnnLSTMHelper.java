package org.deeplearning4j.cuda.recurrent;

import dev.jarosite.nd4j.internal.helpers.LstmHelp;

/** The name that DL4J loads a helper by. It has nothing to do with CUDA. */
public final class CudnnLSTMHelper extends LstmHelp {
  public CudnnLSTMHelper(Object[] arguments) {
    super(arguments);
  }
}
