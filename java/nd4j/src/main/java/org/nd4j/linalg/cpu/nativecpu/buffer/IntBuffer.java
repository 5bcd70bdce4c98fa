package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class IntBuffer extends JarositeBuffer {
  private static final long serialVersionUID = -60487287833785548L;
}
