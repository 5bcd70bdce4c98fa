package dev.jarosite.bench;

import java.util.Locale;

/** What a worker measured for one case. It travels as one line of text. */
final class Timing {
  private static final String MARK = "timed ";
  private static final double TOLERANCE = 5e-3;

  final String name;
  final double micros;

  /** The length of the first result, as a vector; NaN if it is not to be compared. */
  final double digest;

  /** Bytes or float operations in a call, as {@link Case.Work} says. A double counts twice. */
  final double work;

  Timing(String name, double micros, double digest, double work) {
    this.name = name;
    this.micros = micros;
    this.digest = digest;
    this.work = work;
  }

  static boolean isLine(String line) {
    return line.startsWith(MARK);
  }

  static Timing parse(String line) {
    String[] words = line.substring(MARK.length()).split(" ", -1);
    return new Timing(
        words[0],
        Double.parseDouble(words[1]),
        Double.parseDouble(words[2]),
        Double.parseDouble(words[3]));
  }

  String line() {
    return String.format(Locale.ROOT, "%s%s %s %s %s", MARK, name, micros, digest, work);
  }

  boolean agreesWith(Timing other) {
    return Double.compare(digest, other.digest) == 0
        || Math.abs(digest - other.digest) <= TOLERANCE * Math.abs(other.digest);
  }
}
