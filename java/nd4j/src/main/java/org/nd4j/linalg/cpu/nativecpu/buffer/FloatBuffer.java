package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class FloatBuffer extends JarositeBuffer {
  private static final long serialVersionUID = -6342451158674235763L;
}
