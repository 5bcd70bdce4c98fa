package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class Int8Buffer extends JarositeBuffer {
  private static final long serialVersionUID = 7421422545425013623L;
}
