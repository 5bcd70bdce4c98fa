package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class HalfBuffer extends JarositeBuffer {
  private static final long serialVersionUID = -79301230938754604L;
}
