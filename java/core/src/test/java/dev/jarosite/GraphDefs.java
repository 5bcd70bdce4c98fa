package dev.jarosite;

import static dev.jarosite.testing.Protobuf.join;
import static dev.jarosite.testing.Protobuf.message;
import static dev.jarosite.testing.Protobuf.number;
import static dev.jarosite.testing.Protobuf.text;

import java.util.Arrays;

/** Writes GraphDefs field by field, so that they can hold what no builder would. */
final class GraphDefs {
  private GraphDefs() {}

  /** Returns a GraphDef of one node. GraphDefs laid end to end are one GraphDef. */
  static byte[] node(String name, String op, byte[]... fields) {
    return message(1, text(1, name), text(2, op), join(fields));
  }

  static byte[] input(String name) {
    return text(3, name);
  }

  static byte[] attribute(String name, byte[] value) {
    return message(5, text(1, name), message(2, value));
  }

  static byte[] type(String name, int wireNumber) {
    return attribute(name, number(6, wireNumber));
  }

  /** Returns a constant that claims some sizes, whatever {@code values} holds. */
  static byte[] constant(String name, int wireType, byte[] values, long... sizes) {
    byte[][] axes =
        Arrays.stream(sizes).mapToObj(size -> message(2, number(1, size))).toArray(byte[][]::new);
    byte[] tensor = message(8, number(1, wireType), message(2, axes), values);
    return node(name, "Const", type("dtype", wireType), attribute("value", tensor));
  }
}
