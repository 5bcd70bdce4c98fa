package dev.jarosite.internal;

import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps memory at its address for code outside the JVM, which cannot be told of a {@code close()}.
 * Such code writes unseen, so the memory has no {@link Memory#version} from then on.
 */
public final class Pin implements AutoCloseable {
  private final Memory memory;
  private final long address;
  private final AtomicBoolean held = new AtomicBoolean(true);

  /** Throws {@link IllegalStateException} if the memory has been closed. */
  public Pin(Memory memory) {
    this.memory = memory;
    this.address = memory.exposeAddress();
    memory.pin(true);
  }

  /** Returns the address, which is valid while this pin is reachable and open. */
  public long address() {
    return address;
  }

  @Override
  public void close() {
    if (held.getAndSet(false)) {
      memory.unpin(true);
    }
  }
}
