package dev.jarosite.bench;

import java.util.Map;
import java.util.regex.Pattern;

/**
 * The values of the letters in a case's operands. None is a power of two, where caches and vector
 * loops are at their best or their worst.
 */
enum Size {
  SMALL(12, 6, 12),
  LARGE(1000, 56, 250),
  /** Ten times the work of {@link #LARGE}. */
  TENFOLD(3164, 178, 539);

  private static final Pattern LETTER = Pattern.compile("\\b[NQLSHM]\\b");

  private final Map<String, Integer> values;

  /**
   * N is the side of a matrix, Q a quarter of it and L its square. S is the side of an image, and H
   * half of it. M is the side of a matrix for work that grows with its cube.
   */
  Size(int side, int image, int cubic) {
    values =
        Map.of("N", side, "Q", side / 4, "L", side * side, "S", image, "H", image / 2, "M", cubic);
  }

  String substitute(String text) {
    return LETTER.matcher(text).replaceAll(letter -> values.get(letter.group()).toString());
  }
}
