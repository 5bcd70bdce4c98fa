package dev.jarosite.internal;

/**
 * Guesses whether a large result will be a temporary: read by one op, and then never again.
 *
 * <p>It learns that for each site. A stack walk would cost too much, so a site is the result's size
 * to a power of two, and the ops of the thread's last three large calls. Races and collisions only
 * spoil a guess.
 */
final class Forecast {
  private static final int SITE_BITS = 12;
  private static final int OP_BITS = 16;
  private static final int REMEMBERED_OPS = 3;

  /** So many results that nothing reads end the deferring. */
  private static final int MOST_TRUST = 4;

  /** After a wrong guess, half so many results in a row must have been temporaries. */
  private static final int LEAST_TRUST = -32;

  private static final byte[] TRUST = new byte[1 << SITE_BITS];

  private final int site;
  private final boolean isTemporary;
  private int reads;

  /** For a new result. {@code history} ends with its own op. */
  Forecast(long history, long bytes) {
    long mixed =
        (history * 0x9E3779B97F4A7C15L + Long.numberOfLeadingZeros(bytes)) * 0xBF58476D1CE4E5B9L;
    site = (int) (mixed >>> (Long.SIZE - SITE_BITS));
    isTemporary = TRUST[site] > 0;
    trust(isTemporary ? -1 : 0);
  }

  static long extend(long history, Op op) {
    return (history << OP_BITS | op.index()) & ((1L << (OP_BITS * REMEMBERED_OPS)) - 1);
  }

  boolean isTemporary() {
    return isTemporary;
  }

  /** Notes that an op reads the result, and returns whether it is the first to do so. */
  boolean noteRead() {
    reads = Math.min(reads + 1, 3);
    trust(reads == 1 ? 2 : reads == 2 ? -4 : 0);
    return reads == 1;
  }

  /** Notes that the result had to be stored. */
  void noteStored() {
    trust(isTemporary ? LEAST_TRUST - MOST_TRUST : 0);
  }

  private void trust(int change) {
    TRUST[site] = (byte) Math.max(LEAST_TRUST, Math.min(MOST_TRUST, TRUST[site] + change));
  }
}
