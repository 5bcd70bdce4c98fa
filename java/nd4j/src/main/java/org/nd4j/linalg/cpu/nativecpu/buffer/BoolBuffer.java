package org.nd4j.linalg.cpu.nativecpu.buffer;

import dev.jarosite.nd4j.JarositeBuffer;

final class BoolBuffer extends JarositeBuffer {
  private static final long serialVersionUID = -2875951444878718909L;
}
