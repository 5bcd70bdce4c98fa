package dev.jarosite.horn;

/** Derives unrelated seeds from one, so that no random number depends on what ran before. */
final class Seeds {
  private Seeds() {}

  /** Mixes the words by SplitMix64. */
  static long of(long... words) {
    long z = 0;
    for (long word : words) {
      z = (z ^ word) + 0x9E3779B97F4A7C15L;
      z = (z ^ (z >>> 30)) * 0xBF58476D1CE4E5B9L;
      z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
      z ^= z >>> 31;
    }
    return z;
  }
}
