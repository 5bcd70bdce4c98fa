package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class UInt64Buffer extends JarositeBuffer {
  private static final long serialVersionUID = -8632013932935558800L;
}
