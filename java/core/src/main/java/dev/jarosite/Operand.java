package dev.jarosite;

/** Anything that can be the input of an operation. {@code T} is the class of its elements. */
public interface Operand<T> {
  /** Returns the output that this stands for. */
  Output<T> asOutput();
}
