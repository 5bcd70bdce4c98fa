package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class UInt8Buffer extends JarositeBuffer {
  private static final long serialVersionUID = 4616403922253037439L;
}
