package dev.jarosite.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.nd4j.linalg.api.ndarray.INDArray;

/** One piece of work, as ND4J's users write it and, where it has a like, as PyTorch's do. */
final class Case {
  /** What is known of a case's work, and so which limit of the machine it is held against. */
  enum Work {
    OTHER,
    /** Reads each operand and writes the result, once. */
    TRAFFIC,
    /** Multiplies the first two operands as matrices. */
    PRODUCT,
    /** Convolves. The second operand holds the weights, with the filters last. */
    CONVOLUTION,
    /** Gives another result in each call, so backends cannot be compared by it. */
    RANDOM
  }

  /** Makes the call to time, from the arrays of the operands and the words that are left. */
  interface SetUp {
    Supplier<Object> prepare(INDArray[] arrays, List<String> arguments);
  }

  final String family;
  final String name;
  final Work work;

  /** Words that {@link Operand} reads, or arguments such as {@code i=1,2}, with size letters. */
  final String operands;

  /** A Python expression in a, b, c and so on, or empty. */
  final String torch;

  private final SetUp setUp;

  Case(String family, String name, Work work, String operands, SetUp setUp, String torch) {
    this.family = family;
    this.name = family + "." + name;
    this.work = work;
    this.operands = operands;
    this.setUp = setUp;
    this.torch = torch;
  }

  static List<Case> all() {
    List<Case> cases = new ArrayList<>();
    cases.addAll(new ArrayCases().cases);
    cases.addAll(new LayerCases().cases);
    cases.addAll(new NetworkCases().cases);
    return cases;
  }

  static SetUp calling(Function<INDArray[], Object> call) {
    return (arrays, arguments) -> () -> call.apply(arrays);
  }

  INDArray[] arrays(Size size) {
    List<INDArray> arrays = new ArrayList<>();
    for (String word : words(size)) {
      if (word.contains("[")) {
        arrays.add(Operand.create(word, arrays.size()));
      }
    }
    return arrays.toArray(new INDArray[0]);
  }

  Supplier<Object> prepare(Size size, INDArray[] arrays) {
    return setUp.prepare(arrays, words(size).subList(arrays.length, words(size).size()));
  }

  private List<String> words(Size size) {
    return List.of(size.substitute(operands).split(" ", -1));
  }
}
