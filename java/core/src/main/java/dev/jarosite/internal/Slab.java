package dev.jarosite.internal;

/**
 * A thread's source of tiny buffers. They cost no native call, no reference object and no atomic
 * update; the slab is freed when all of its pieces have been collected.
 */
final class Slab {
  /** One live piece keeps its whole slab, which bounds how large either may be. */
  static final int LARGEST_PIECE = 256;

  private static final int BYTES = 16 * 1024;
  private static final int ALIGNMENT = 16;
  private static final ThreadLocal<Slab> CURRENT = ThreadLocal.withInitial(Slab::new);

  private Memory memory;
  private int used = BYTES;

  private Slab() {}

  /** Returns zeroed memory. */
  static Memory carve(int bytes) {
    Slab slab = CURRENT.get();
    if (slab.used + bytes >= BYTES) {
      slab.memory = Memory.allocateUncounted(BYTES);
      slab.used = 0;
    }
    Memory piece = slab.memory.piece(slab.used, bytes);
    slab.used += (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    return piece;
  }
}
