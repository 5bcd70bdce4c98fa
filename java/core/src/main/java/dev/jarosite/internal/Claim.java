package dev.jarosite.internal;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/** A hold on native memory, which the {@link Reclaimer} closes once its holder is collected. */
abstract class Claim extends WeakReference<Object> {
  /** Neighbours in the list of {@link Claims}, guarded by its lock. */
  Claim previous;

  Claim next;

  Claim(Object holder, ReferenceQueue<Object> queue) {
    super(holder, queue);
  }

  /** Gives up the hold. Closing again does nothing. */
  abstract void close();
}
