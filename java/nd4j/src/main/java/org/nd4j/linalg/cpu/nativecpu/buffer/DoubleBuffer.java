package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class DoubleBuffer extends JarositeBuffer {
  private static final long serialVersionUID = -1676433843765312636L;
}
