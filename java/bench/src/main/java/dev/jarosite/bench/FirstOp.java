package dev.jarosite.bench;

import org.nd4j.linalg.factory.Nd4j;

/** The shortest program that computes, for timing start-up. */
final class FirstOp {
  private FirstOp() {}

  /** Prints one line when the op has run. */
  public static void main(String[] args) {
    System.out.println(Nd4j.ones(2, 2).add(1).sumNumber());
  }
}
