package dev.jarosite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Bad shapes, axes, types and indices. Each must throw, and leave the next call working. */
final class RefusalCases {
  private final List<Case> cases = new ArrayList<>();

  private RefusalCases() {}

  static List<Case> all() {
    RefusalCases table = new RefusalCases();
    table.shapes();
    table.axes();
    table.types();
    table.indices();
    return table.cases;
  }

  private void shapes() {
    add("add of shapes that do not broadcast", x -> x.add(Nd4j.ones(3, 5)));
    add("addi that would grow its target", x -> x.addi(Nd4j.ones(2, 3, 4)));
    add("assign of another length", x -> x.assign(Nd4j.ones(5)));
    add("mmul of unequal inner sizes", x -> x.mmul(x));
    add("mmul into a small result", x -> x.mmul(x.transpose(), Nd4j.ones(2, 2)));
    add("reshape to another length", x -> x.reshape(5, 2));
    add("concat of unequal widths", x -> Nd4j.concat(0, x, Nd4j.ones(3, 5)));
    add("row vector of another width", x -> x.addRowVector(Nd4j.ones(3)));
    add("negative size", x -> Nd4j.create(DataType.FLOAT, 2, -3));
    add("size past 64 bits", x -> Nd4j.create(DataType.FLOAT, 1L << 40, 1L << 40));
    add(
        "view past its buffer",
        x -> Nd4j.create(x.data(), new long[] {3, 4}, new long[] {400, 1}, 0, 'c').sum());
    add(
        "op without its inputs",
        x -> Nd4j.exec(new DynamicCustomOp("matmul", new INDArray[] {x}, null)));
    add(
        "op of an unknown name",
        x -> Nd4j.exec(new DynamicCustomOp("no_such_op", new INDArray[] {x}, null)));
  }

  private void axes() {
    add("sum past the last axis", x -> x.sum(2));
    add("mean before the first axis", x -> x.mean(-3));
    add("argMax past the last axis", x -> x.argMax(5));
    add("cumsum past the last axis", x -> x.cumsum(2));
    add("concat past the last axis", x -> Nd4j.concat(2, x, x));
    add("sort past the last axis", x -> Nd4j.sort(x, 2, true));
    add("permute with an axis twice", x -> x.permute(0, 0));
  }

  private void types() {
    add("mmul of float and double", x -> x.mmul(x.transpose().castTo(DataType.DOUBLE)));
    add("tanh of integers", x -> Transforms.tanh(x.castTo(DataType.INT32), false));
    add("sum of strings", x -> Nd4j.create("a", "b").sum());
    add("add of strings", x -> Nd4j.ones(2).add(Nd4j.create("a", "b")));
    add("bfloat16 as a NumPy file", x -> Nd4j.toNpyByteArray(x.castTo(DataType.BFLOAT16)));
  }

  private void indices() {
    add("getDouble past the end", x -> x.getDouble(3, 0));
    add("getDouble past the length", x -> x.getDouble(12));
    add("putScalar past the end", x -> x.putScalar(0, 4, 1));
    add("buffer element past the end", x -> x.data().getDouble(12));
    add("getRow past the end", x -> x.getRow(3));
    add("interval past the end", x -> x.get(NDArrayIndex.all(), NDArrayIndex.interval(2, 9)));
    add("pullRows past the end", x -> Nd4j.pullRows(x, 1, new int[] {0, 3}));
    add("gather past the end", x -> new NDBase().gather(x, new int[] {7}, 0));
    add(
        "use after close",
        x -> {
          x.close();
          return x.sum();
        });
  }

  private void add(String name, Function<INDArray, Object> call) {
    cases.add(Case.refused(name, in -> call.apply(in.of("f32[3,4]").dup())));
    cases.add(
        Case.known("after " + name, in -> in.of("f32[2]=1,2").add(1), in -> in.of("f32[2]=2,3")));
  }
}
