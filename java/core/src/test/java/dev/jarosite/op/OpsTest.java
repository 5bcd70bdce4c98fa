package dev.jarosite.op;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.Graph;
import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Shape;
import dev.jarosite.Tensor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class OpsTest {
  private final Graph graph = new Graph();
  private final Ops ops = Ops.create(graph);

  @Test
  void aScopeNeverGivesANameTwice() {
    Scope scope = ops.scope();
    assertEquals("Add_1", scope.makeOpName("Add_1"));
    assertEquals("Add", scope.makeOpName("Add"));
    assertEquals("Add_2", scope.makeOpName("Add"));
    assertEquals("Add_2_1", scope.makeOpName("Add_2"));
  }

  @Test
  void aChosenNameGoesToTheOpAndNotToItsConstants() {
    Output<Float> x = ops.filled(1f, 2, 3);
    assertEquals("l/flat", ops.withSubScope("l").withName("flat").reshape(x, -1).op().name());
  }

  @Test
  void methodsOfOperandsAloneAddTheOpOfTheirName() throws ReflectiveOperationException {
    Output<Float> square = ops.filled(1f, 2, 2);
    int checked = 0;
    for (Method method : Ops.class.getMethods()) {
      if (method.toString().matches(".*\\((dev.jarosite.Operand,?){1,2}\\)")
          && !method.getName().matches("assign|biasAdd|sparse.*")) {
        Object[] inputs = new Object[method.getParameterCount()];
        Arrays.fill(inputs, square);
        String type = ((Output<?>) method.invoke(ops, inputs)).op().type();
        assertTrue(type.equalsIgnoreCase(method.getName()), method + " adds " + type);
        checked++;
      }
    }
    assertEquals(20, checked);
  }

  @Test
  void passesAxes() {
    Output<Integer> x = ops.constant(new int[][] {{1, 5, 3}, {4, 2, 6}}, Integer.class);
    assertArrayEquals(
        new int[] {4, 5, 6}, run(ops.max(ops.transpose(x, 1, 0), 1)).copyTo(new int[3]));
    assertArrayEquals(new long[] {1, 2}, run(ops.argMax(x, 1)).copyTo(new long[2]));
    assertEquals(Shape.make(4, 3), ops.concat(List.of(x, x), 0).shape());
  }

  @Test
  void fillsAnyShape() {
    assertArrayEquals(new long[] {7, 7, 7}, run(ops.filled(7L, 3)).copyTo(new long[3]));
    assertTrue(run(ops.filled(true)).booleanValue());
    assertEquals(Shape.make(2, 0), ops.filled(1.0, 2, 0).shape());
  }

  @Test
  void controlDependenciesRunFirst() {
    Output<Integer> variable = ops.variable(Integer.class, Shape.scalar());
    Ops after = ops.withControlDependencies(List.of(ops.assign(variable, ops.constant(4))));
    assertEquals(4, run(after.identity(variable)).intValue());
  }

  private Tensor<?> run(Output<?> output) {
    try (Session session = new Session(graph)) {
      return session.runner().fetch(output).run().get(0);
    }
  }
}
