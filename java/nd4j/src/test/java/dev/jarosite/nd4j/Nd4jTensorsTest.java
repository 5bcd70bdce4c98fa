package dev.jarosite.nd4j;

import static dev.jarosite.testing.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.jarosite.Graph;
import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Shape;
import dev.jarosite.Tensor;
import dev.jarosite.Tensors;
import dev.jarosite.op.Ops;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

class Nd4jTensorsTest {
  private final INDArray matrix = Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}});

  @Test
  void aTensorSharesADenseView() {
    Tensor<?> row = Nd4jTensors.toTensor(matrix.getRow(1));
    matrix.putScalar(1, 1, 9);
    assertArrayEquals(new float[] {3, 9}, row.copyTo(new float[2]));
    assertEquals(matrix.getRow(1), Nd4jTensors.toArray(row));

    Graph graph = new Graph();
    Ops ops = Ops.create(graph);
    Output<Float> x = ops.placeholder(Float.class, Shape.unknown());
    Tensor<?> negated = new Session(graph).runner().feed(x, row).fetch(ops.neg(x)).run().get(0);
    assertEquals(Nd4j.createFromArray(-3f, -9f), Nd4jTensors.toArray(negated));
  }

  @Test
  void anArraySharesATensorAndOutlivesIt() {
    Tensor<Long> tensor = Tensors.create(new long[1000]);
    INDArray array = Nd4jTensors.toArray(tensor).addi(2);
    assertEquals(2, tensor.copyTo(new long[1000])[999]);
    assertFalse(array.closeable());
    tensor.close();
    assertEquals(2000, array.sumNumber().longValue());
  }

  @Test
  void onlyTheArrayClosesItsMemory() {
    INDArray array = Nd4j.ones(DataType.FLOAT, 1000);
    Nd4jTensors.toTensor(array).close();
    assertEquals(1000, array.sumNumber().intValue());
    Tensor<?> tensor = Nd4jTensors.toTensor(array);
    array.close();
    assertRefused(IllegalStateException.class, () -> tensor.copyTo(new float[1000]));
  }

  @Test
  void copiesWhatItCannotShare() {
    assertArrayEquals(
        new float[][] {{1, 3}, {2, 4}},
        Nd4jTensors.toTensor(matrix.transpose()).copyTo(new float[2][2]));
    WorkspaceConfiguration small = WorkspaceConfiguration.builder().initialSize(4096).build();
    MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace(small, "tensor");
    try (workspace) {
      INDArray attached = matrix.dup();
      Tensor<?> tensor = Nd4jTensors.toTensor(attached);
      attached.assign(0);
      assertEquals(matrix, Nd4jTensors.toArray(tensor));
    }
  }

  @Test
  void convertsStringsScalarsAndEmptyArrays() {
    Tensor<?> strings = Nd4jTensors.toTensor(Nd4j.create("a", "é"));
    assertArrayEquals("é".getBytes(UTF_8), strings.copyTo(new byte[2][])[1]);
    assertEquals("é", Nd4jTensors.toArray(strings).getString(1));
    assertEquals(Nd4j.scalar(3), Nd4jTensors.toArray(Nd4jTensors.toTensor(Nd4j.scalar(3))));
    Tensor<?> empty = Nd4jTensors.toTensor(Nd4j.create(DataType.INT32, 0, 2));
    assertArrayEquals(new long[] {0, 2}, Nd4jTensors.toArray(empty).shape());
    assertThrows(
        IllegalArgumentException.class, () -> Nd4jTensors.toTensor(matrix.castTo(DataType.HALF)));
  }
}
