package dev.jarosite.internal;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps every open {@link Cohort} and {@link Lease} reachable, without which it would never be
 * enqueued. Each refers to its holder weakly and is as young, so a young collection ends both.
 */
final class Claims {
  final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  private Claim newest;
  private long added;
  private long addedAtLastSweep;

  /** The cohort that is being filled. */
  private Cohort cohort;

  private Block[] members;
  private long blocks;

  synchronized Block addBlock(Memory owner, long address, long bytes) {
    int place = (int) (blocks % Cohort.SIZE);
    if (place == 0) {
      members = new Block[Cohort.SIZE];
      cohort = add(new Cohort(members, collected));
    }
    cohort.record(place, address, bytes);
    members[place] = new Block(owner, collected, cohort, members, place);
    blocks++;
    return members[place];
  }

  synchronized <C extends Claim> C add(C claim) {
    claim.next = newest;
    if (newest != null) {
      newest.previous = claim;
    }
    newest = claim;
    added++;
    return claim;
  }

  /** Called once for each claim that was added. */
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

  /** Returns how many blocks there have ever been. */
  synchronized long blocks() {
    return blocks;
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
      // The cohort that was being filled at the last sweep has new members.
      long left = onlyNew ? added - addedAtLastSweep + 1 : added;
      addedAtLastSweep = added;
      for (Claim claim = newest; claim != null && left > 0; claim = claim.next, left--) {
        claim.findCleared(cleared);
      }
    }
    cleared.forEach(Claim::close);
    closeEnqueued();
  }
}
