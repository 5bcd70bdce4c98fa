package dev.jarosite;

import static dev.jarosite.GraphDefs.attribute;
import static dev.jarosite.GraphDefs.constant;
import static dev.jarosite.GraphDefs.input;
import static dev.jarosite.GraphDefs.node;
import static dev.jarosite.GraphDefs.type;
import static dev.jarosite.testing.Protobuf.join;
import static dev.jarosite.testing.Protobuf.message;
import static dev.jarosite.testing.Protobuf.number;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.internal.NativeOps;
import dev.jarosite.op.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class GraphImportTest {
  private static final int FLOAT = 1;
  private static final int INT32 = 3;
  private static final int STRING = 7;
  private static final int HALF = 19;

  private final Graph graph = new Graph();

  @Test
  void namesEveryUnknownOp() {
    byte[] bytes = join(node("a", "Fold"), node("b", "NoOp"), node("c", "Spindle"));
    String message = assertRefused(TensorFlowException.class, bytes).getMessage();
    assertTrue(message.contains("Fold, Spindle"), message);
  }

  @Test
  void refusesCycles() {
    assertInvalid(node("a", "NoOp", input("^a")));
    byte[] floats = type("T", FLOAT);
    assertInvalid(join(node("a", "Neg", input("b"), floats), node("b", "Neg", input("a"), floats)));
  }

  @Test
  void refusesAbsurdSizesWithoutAllocating() {
    long peak = NativeOps.peakBytes();
    byte[] fourBytes = message(4, new byte[4]);
    assertInvalid(constant("c", FLOAT, fourBytes, 1L << 28));
    assertInvalid(constant("c", FLOAT, fourBytes, -3));
    assertInvalid(constant("c", FLOAT, fourBytes, 1L << 32, 1L << 32));
    assertInvalid(constant("c", INT32, number(7, 1), 1L << 40));
    assertInvalid(constant("c", STRING, message(8, new byte[1]), 1L << 40));
    byte[] count = attribute("num", number(3, 1L << 40));
    assertInvalid(
        join(
            constant("c", FLOAT, fourBytes, 1),
            node("u", "Unpack", input("c"), type("T", FLOAT), count)));
    assertTrue(NativeOps.peakBytes() < peak + (1 << 20));
  }

  @Test
  void refusesAttributesNestedWithoutEnd() {
    byte[] value = number(3, 1);
    for (int depth = 0; depth < 2000; depth++) {
      value = message(10, message(2, message(1, new byte[] {'f'}), message(2, value)));
    }
    assertInvalid(node("a", "NoOp", attribute("_f", value)));
  }

  @Test
  void refusesASecondImportUnderOnePrefix() {
    graph.importGraphDef(sample(), "p");
    byte[] before = graph.toGraphDef();
    assertThrows(IllegalArgumentException.class, () -> graph.importGraphDef(sample(), "p"));
    assertArrayEquals(before, graph.toGraphDef());
  }

  @Test
  void cutBytesAreRefusedUnlessTheyEndWithANode() {
    byte[] whole = sample();
    int accepted = 0;
    for (int length = 1; length < whole.length; length++) {
      accepted += importsOrChangesNothing(Arrays.copyOf(whole, length)) ? 1 : 0;
    }
    graph.importGraphDef(whole);
    int[] nodes = {0};
    graph.operations().forEachRemaining(operation -> nodes[0]++);
    assertEquals(nodes[0], accepted);
  }

  @Test
  void damagedBytesNeverPanic() {
    byte[] whole = sample();
    Random random = new Random(1);
    int refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
      byte[] damaged = whole.clone();
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt(trial % 2 == 0 ? 256 : 8);
      refused += importsOrChangesNothing(damaged) ? 0 : 1;
    }
    assertTrue(refused > 2500, refused + " refused");
  }

  @Test
  void typesWithoutADataTypeWorkInsideAGraph() {
    graph.importGraphDef(constant("half", HALF, number(13, 0x3E00)));
    Output<?> half = graph.operation("half").output(0);
    assertThrows(IllegalArgumentException.class, half::dataType);
    Session session = new Session(graph);
    assertThrows(IllegalArgumentException.class, session.runner().fetch(half)::run);
    Output<Float> widened = Ops.create(graph).cast(half, Float.class);
    assertEquals(1.5f, session.runner().fetch(widened).run().get(0).floatValue());
  }

  private static byte[] sample() {
    try (Graph sample = new Graph()) {
      Ops ops = Ops.create(sample);
      Output<Float> images = ops.placeholder(Float.class, Shape.make(-1, 4, 4, 1));
      Output<Float> maps = ops.conv2d(images, ops.filled(1f, 2, 2, 1, 2), 1, "SAME");
      Output<Float> rows = ops.reshape(ops.maxPool(maps, 2, 2, "VALID"), -1, 8);
      ops.sum(ops.concat(List.of(rows, ops.relu(rows)), 1), 0);
      return sample.toGraphDef();
    }
  }

  /** A panic would be an IllegalStateException, which this lets through. */
  private static boolean importsOrChangesNothing(byte[] bytes) {
    try (Graph empty = new Graph()) {
      try {
        empty.importGraphDef(bytes);
        return true;
      } catch (IllegalArgumentException | TensorFlowException e) {
        assertFalse(empty.operations().hasNext());
        return false;
      }
    }
  }

  private void assertInvalid(byte[] bytes) {
    assertRefused(IllegalArgumentException.class, bytes);
  }

  private <T extends Throwable> T assertRefused(Class<T> exception, byte[] bytes) {
    byte[] before = graph.toGraphDef();
    byte[] afterASoundNode = join(node("sound", "NoOp"), bytes);
    T thrown = assertThrows(exception, () -> graph.importGraphDef(afterASoundNode));
    assertArrayEquals(before, graph.toGraphDef());
    return thrown;
  }
}
