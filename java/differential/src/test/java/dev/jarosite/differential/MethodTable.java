package dev.jarosite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Collects calls of ND4J's methods, each repeated for several types. */
final class MethodTable {
  static final List<String> WIDE = List.of("f32", "f64");
  static final List<String> COMMON = List.of("f32", "f64", "f16", "i32", "i64");

  final List<Case> cases = new ArrayList<>();

  /** Adds a call on one array; {@code spec} is an {@link ArraySpec} without its type. */
  void add(String name, List<String> types, String spec, Function<INDArray, Object> call) {
    for (String type : types) {
      cases.add(Case.same(name + " " + type + spec, in -> call.apply(in.of(type + spec))));
    }
  }

  /** Adds a call on two arrays of one type. */
  void add(
      String name,
      List<String> types,
      String first,
      String second,
      BiFunction<INDArray, INDArray, Object> call) {
    for (String type : types) {
      cases.add(
          Case.same(
              name + " " + type + first + " " + second,
              in -> call.apply(in.of(type + first), in.of(type + second))));
    }
  }

  void add(String name, Case.Body body) {
    cases.add(Case.same(name, body));
  }
}
