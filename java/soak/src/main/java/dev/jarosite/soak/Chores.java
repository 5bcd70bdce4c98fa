package dev.jarosite.soak;

import dev.jarosite.Session;
import dev.jarosite.nd4j.Nd4jTensors;
import dev.jarosite.testing.Panics;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.ops.transforms.Transforms;

/**
 * One thread's work. Each chore takes new sizes and a new value, checks its result against a
 * formula, and leaves nearly all its arrays to the collector.
 */
final class Chores {
  private static final List<DataType> TYPES = List.of(DataType.FLOAT, DataType.DOUBLE);

  private final Models models;
  private final Random random;
  private final List<Runnable> common =
      List.of(
          this::arithmetic,
          this::product,
          this::rearrangement,
          this::inWorkspace,
          this::inference,
          this::mistakes);
  private final List<Runnable> rare =
      List.of(this::largeArray, this::temporaries, this::droppedGraph, this::shortThread);
  private int rows;
  private int columns;
  private int value;

  Chores(Models models, long seed) {
    this.models = models;
    this.random = new Random(seed);
  }

  void doOne() {
    rows = 2 + random.nextInt(200);
    columns = 2 + random.nextInt(200);
    value = 1 + random.nextInt(100);
    List<Runnable> chores = random.nextInt(30) == 0 ? rare : common;
    chores.get(random.nextInt(chores.size())).run();
  }

  private void arithmetic() {
    INDArray x = matrix();
    expect("arithmetic", x.mul(3).subi(x).addRowVector(x.getRow(0, true)), 3.0 * value);
    expect("sum", x.transpose().sum(0), (double) columns * value);
    expect("softmax", Transforms.softmax(x, true), 1.0 / columns);
  }

  private void product() {
    INDArray x = matrix();
    expect("product", x.mmul(x.transpose()), (double) columns * value * value);
  }

  private void rearrangement() {
    INDArray x = matrix();
    expect("concat", Nd4j.concat(0, x, x.neg()).dup('f').sum(0), 0);
    INDArray draws = Nd4j.rand(DataType.FLOAT, rows, columns);
    expect("sort", Nd4j.sort(draws.dup(), 1, true).getColumn(0).sub(draws.min(1)), 0);
  }

  private void inWorkspace() {
    MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace("soak");
    try (workspace) {
      arithmetic();
    }
    if (value == 1) {
      Nd4j.getWorkspaceManager().destroyWorkspace(workspace);
    }
  }

  private void inference() {
    INDArray x = batch();
    double sum = (double) Models.WIDTH * value;
    expect("DL4J", models.inDl4j(x), sum);
    expect("SameDiff", models.inSameDiff(x), sum);
    expect("graph", Nd4jTensors.toArray(models.inGraph(Nd4jTensors.toTensor(x))), sum);
  }

  private void mistakes() {
    INDArray x = matrix();
    expectRefusal("product", () -> x.mmul(Nd4j.ones(x.dataType(), columns + 1, 2)));
    expectRefusal("gather", () -> new NDBase().gather(x, new int[] {rows}, 0));
    expectRefusal("feed", () -> models.inGraph(Nd4jTensors.toTensor(Nd4j.ones(rows, 1))));
    expect("an operand of mistakes", x, value);
    INDArray row = x.getRow(0, true);
    x.close();
    expectRefusal("use after close", () -> row.add(1));
  }

  private void largeArray() {
    expect("large array", Nd4j.ones(DataType.FLOAT, 1000 + 5 * rows, 1000).mul(value), value);
  }

  private void temporaries() {
    INDArray x = Nd4j.valueArrayOf(new long[] {1000 + rows, 100}, value, DataType.FLOAT);
    INDArray twice = x.mul(x).div(value).add(x);
    if (value % 20 == 0) {
      x.assign(0);
    }
    expect("temporaries", twice.sum(1), 200.0 * value);
  }

  private void droppedGraph() {
    Session session = new Session(Models.newGraph());
    INDArray y = Nd4jTensors.toArray(Models.run(session, Nd4jTensors.toTensor(batch())));
    expect("dropped graph", y, (double) Models.WIDTH * value);
  }

  private void shortThread() {
    CompletableFuture.runAsync(this::product, work -> new Thread(work).start()).join();
  }

  private INDArray matrix() {
    return Nd4j.create(TYPES.get(value % TYPES.size()), rows, columns).assign(value);
  }

  private INDArray batch() {
    return Nd4j.create(DataType.FLOAT, rows, Models.WIDTH).assign(value);
  }

  /** Checks every element. The mean would show a NaN, which the extremes skip. */
  private void expect(String what, INDArray got, double wanted) {
    for (Number found : List.of(got.minNumber(), got.maxNumber(), got.meanNumber())) {
      if (!(Math.abs(found.doubleValue() - wanted) <= 1e-5 * wanted)) {
        throw new AssertionError(
            String.format("%s of %d x %d: wanted %s, got %s", what, rows, columns, wanted, found));
      }
    }
  }

  private static void expectRefusal(String what, Runnable mistake) {
    try {
      mistake.run();
    } catch (RuntimeException refusal) {
      Panics.assertNoneIn(refusal);
      return;
    }
    throw new AssertionError(what + ": wanted an exception, got a result");
  }
}
