package dev.jarosite.internal;

import java.lang.ref.ReferenceQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A pin for an object that holds an address and never says when it has done with it. It refers to
 * no {@link Memory}, so the collection that finds both to be garbage frees the block.
 */
final class Lease extends Claim {
  /** Already pinned, or null for foreign memory. */
  private final Block block;

  @SuppressWarnings("UnusedVariable") // Foreign memory is valid while this is reachable.
  private final Object owner;

  private final AtomicBoolean open = new AtomicBoolean(true);

  Lease(Object holder, ReferenceQueue<Object> queue, Block block, Object owner) {
    super(holder, queue);
    this.block = block;
    this.owner = owner;
  }

  @Override
  void close() {
    if (open.getAndSet(false)) {
      Reclaimer.forget(this);
      if (block != null) {
        block.unpin();
      }
    }
  }
}
