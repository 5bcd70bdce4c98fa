package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class BFloat16Buffer extends JarositeBuffer {
  private static final long serialVersionUID = -8768597736736116322L;
}
