package dev.jarosite;

import java.util.Arrays;

/** One output of an operation. Outputs are equal if their operations and indices are. */
public final class Output<T> implements Operand<T> {
  private final Operation operation;
  private final int index;

  Output(Operation operation, int index) {
    this.operation = operation;
    this.index = index;
  }

  public Operation op() {
    return operation;
  }

  public int index() {
    return index;
  }

  /**
   * Returns what is known of the shape before a run.
   *
   * @throws IndexOutOfBoundsException if the operation has no such output
   */
  public Shape shape() {
    long[] words = description();
    return words[1] < 0 ? Shape.unknown() : new Shape(Arrays.copyOfRange(words, 2, words.length));
  }

  /**
   * Returns the element type.
   *
   * @throws IllegalArgumentException if it is no {@link DataType}, as for a list
   */
  public DataType dataType() {
    return DataType.ofWireNumber(wireType());
  }

  @Override
  public Output<T> asOutput() {
    return this;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Output
        && index == ((Output<?>) other).index
        && operation.equals(((Output<?>) other).operation);
  }

  @Override
  public int hashCode() {
    return 31 * operation.hashCode() + index;
  }

  @Override
  public String toString() {
    String known;
    try {
      known = " shape=" + shape() + " dtype=" + dataType();
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      known = "";
    }
    return "<" + operation.type() + " '" + operation.name() + ":" + index + "'" + known + ">";
  }

  long wireType() {
    return description()[0];
  }

  private long[] description() {
    long[][] all = operation.describeOutputs();
    if (index < 0 || index >= all.length) {
      throw new IndexOutOfBoundsException(
          "wanted one of the " + all.length + " outputs of " + operation + ", got " + index);
    }
    return all[index];
  }
}
