package dev.jarosite.internal;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps every open {@link Claim} reachable, without which it would never be enqueued. A claim
 * refers to its holder only weakly and is as young as it, so one young collection ends both.
 */
final class Claims {
  final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  private Claim newest;
  private long added;
  private long addedAtLastSweep;

  synchronized <C extends Claim> C add(C claim) {
    claim.next = newest;
    if (newest != null) {
      newest.previous = claim;
    }
    newest = claim;
    added++;
    return claim;
  }

  /** Called once for each claim. */
  void remove(Claim claim) {
    synchronized (this) {
      if (claim.previous == null) {
        newest = claim.next;
      } else {
        claim.previous.next = claim.next;
      }
      if (claim.next != null) {
        claim.next.previous = claim.previous;
      }
      claim.previous = null;
      claim.next = null;
    }
    claim.clear();
  }

  /** Returns how many claims there have ever been. */
  synchronized long added() {
    return added;
  }

  void closeEnqueued() {
    for (Reference<?> claim = collected.poll(); claim != null; claim = collected.poll()) {
      ((Claim) claim).close();
    }
  }

  /**
   * Closes what a collection has just cleared, which the JVM enqueues only later. After a young
   * one, claims that an earlier sweep has seen are left to the queue: there may be millions.
   */
  void sweep(boolean onlyNew) {
    List<Claim> cleared = new ArrayList<>();
    synchronized (this) {
      long left = onlyNew ? added - addedAtLastSweep : added;
      addedAtLastSweep = added;
      for (Claim claim = newest; claim != null && left > 0; claim = claim.next, left--) {
        if (claim.get() == null) {
          cleared.add(claim);
        }
      }
    }
    cleared.forEach(Claim::close);
    closeEnqueued();
  }
}
