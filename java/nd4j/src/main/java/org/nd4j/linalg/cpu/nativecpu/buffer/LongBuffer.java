package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class LongBuffer extends JarositeBuffer {
  private static final long serialVersionUID = -4522768462450323090L;
}
