package dev.jarosite.differential;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Makes the inputs of one call, each with values of its own, in one layout. */
final class Inputs {
  static final List<String> FLOATS = List.of("f32", "f64", "f16", "bf16");
  static final List<String> INTEGERS =
      List.of("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64");
  static final List<String> NUMBERS =
      Stream.concat(FLOATS.stream(), INTEGERS.stream()).collect(Collectors.toList());
  static final List<String> ALL =
      Stream.concat(NUMBERS.stream(), Stream.of("bool")).collect(Collectors.toList());

  final Layout layout;
  private int count;

  Inputs(Layout layout) {
    this.layout = layout;
  }

  /** Returns the next input; see {@link ArraySpec}. */
  INDArray of(String spec) {
    return layout.arrange(new ArraySpec(spec).create(count++));
  }
}
