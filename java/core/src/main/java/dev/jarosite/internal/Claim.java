package dev.jarosite.internal;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.List;

/** A hold on native memory, which the {@link Reclaimer} closes once its holder is collected. */
abstract class Claim extends WeakReference<Object> {
  /** Neighbours in the list of {@link Claims}, guarded by its lock. A block is not listed. */
  Claim previous;

  Claim next;

  Claim(Object holder, ReferenceQueue<Object> queue) {
    super(holder, queue);
  }

  /** Adds this, or the claims that it stands for, if their holders have been collected. */
  void findCleared(List<Claim> cleared) {
    if (get() == null) {
      cleared.add(this);
    }
  }

  /** Gives up the hold. Closing again does nothing. */
  abstract void close();
}
