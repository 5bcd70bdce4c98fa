package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class UInt32Buffer extends JarositeBuffer {
  private static final long serialVersionUID = 7871268546671736863L;
}
