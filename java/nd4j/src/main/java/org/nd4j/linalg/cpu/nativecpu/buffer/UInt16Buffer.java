package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class UInt16Buffer extends JarositeBuffer {
  private static final long serialVersionUID = -4601331635017946538L;
}
