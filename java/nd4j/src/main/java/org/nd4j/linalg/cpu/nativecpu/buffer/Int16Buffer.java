package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class Int16Buffer extends JarositeBuffer {
  private static final long serialVersionUID = -3478792971916567381L;
}
