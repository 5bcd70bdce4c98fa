package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.management.JMException;
import javax.management.ObjectName;
import org.bytedeco.javacpp.FloatPointer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Deferring changes nothing that a program can see. Nothing is deferred in a workspace. */
class DeferredStepsTest {
  private static final int SIDE = 260;
  private static final long SEED = System.getenv().getOrDefault("FUZZ_SEED", "").hashCode() + 1L;

  /** After so many temporaries in a row, wrong guesses at their place are forgiven. */
  private static final int LESSONS = 18;

  @BeforeAll
  static void showMemoryInJmx() {
    Nd4j.create(1 << 20).close();
  }

  private static long deferrals() {
    try {
      ObjectName name = new ObjectName("dev.jarosite:type=NativeMemory");
      return (Long) ManagementFactory.getPlatformMBeanServer().getAttribute(name, "Deferrals");
    } catch (JMException e) {
      throw new AssertionError(e);
    }
  }

  /** Uses a step's results as temporaries, until it gives one that is deferred. */
  private static INDArray deferred(Supplier<INDArray> step) {
    for (int attempt = 0; attempt < 100; attempt++) {
      long before = deferrals();
      INDArray result = step.get();
      if (deferrals() > before) {
        return result;
      }
      result.sum(1);
    }
    throw new AssertionError("it was never deferred");
  }

  private static INDArray threes() {
    return Nd4j.valueArrayOf(new long[] {2000, 50}, 3, DataType.FLOAT);
  }

  private static void assertAll(double wanted, INDArray array) {
    assertEquals(wanted, array.getDouble(7, 7));
    assertEquals(wanted, array.minNumber().doubleValue());
    assertEquals(wanted, array.maxNumber().doubleValue());
  }

  @Test
  void randomProgramsSeeWhatTheyWouldHaveSeen() {
    WorkspaceConfiguration settings =
        WorkspaceConfiguration.builder().initialSize(128 << 20).build();
    long amidSurprises = 0;
    for (int program = 0; program < 30; program++) {
      long seed = SEED * 1000 + program;
      List<Object> wanted;
      long soFar = deferrals();
      try (MemoryWorkspace workspace =
          Nd4j.getWorkspaceManager().getAndActivateWorkspace(settings, "eager")) {
        assertTrue(workspace.isScopeActive());
        wanted = new RandomProgram(seed).run(true);
      }
      assertEquals(soFar, deferrals());
      // Without its surprises, a program teaches that its results are temporaries.
      for (int lesson = 0; lesson < LESSONS; lesson++) {
        new RandomProgram(seed).run(false);
      }
      soFar = deferrals();
      assertEquals(wanted, new RandomProgram(seed).run(true), "seed " + seed);
      amidSurprises += deferrals() - soFar;
    }
    Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
    assertTrue(amidSurprises > 200, "only " + amidSurprises + " were deferred");
  }

  @Test
  void aResultKeepsItsValuesWhateverBecomesOfItsInput() {
    List<UnaryOperator<INDArray>> changes =
        List.of(
            x -> x.addi(1),
            x -> x.putScalar(7, 7, 0),
            x -> x.getRow(7).muli(0),
            x -> x.getColumn(7).assign(0),
            x -> Nd4j.rand(x),
            x -> Nd4j.createFromArray(x.data().asNioFloat().put(357, 0).get(357)),
            x -> Nd4j.scalar(new FloatPointer(x.data().pointer()).put(357, 0).get(357)),
            x -> {
              x.data().setData(new float[(int) x.length()]);
              return x;
            },
            x -> {
              x.close();
              return null;
            });
    for (UnaryOperator<INDArray> change : changes) {
      INDArray x = threes();
      INDArray result = deferred(() -> x.mul(2));
      change.apply(x);
      assertAll(6, result);
    }
  }

  @Test
  void nothingIsDeferredOnMemoryThatOthersCanWrite() {
    INDArray x = threes();
    deferred(() -> x.mul(2)).sum(1);
    FloatBuffer exposed = x.data().asNioFloat();
    for (int round = 0; round < 40; round++) {
      INDArray result = x.mul(2);
      exposed.put(0, 4 + round);
      assertEquals(2 * (3 + round), result.sum(1).getDouble(0) - 49 * 6);
    }
  }

  @Test
  void aResultIsThereBehindItsPointer() {
    INDArray x = threes();
    assertEquals(6, new FloatPointer(deferred(() -> x.mul(2)).data().pointer()).get(357));
  }

  @Test
  void aClosedResultIsRefusedAndItsReadersAreNot() {
    INDArray x = threes();
    INDArray first = deferred(() -> x.mul(2));
    INDArray second = first.add(1);
    first.close();
    assertThrows(IllegalStateException.class, () -> first.getDouble(0));
    assertAll(7, second);
  }

  @Test
  void anErrorComesFromTheCallThatCausedIt() {
    INDArray x = threes();
    INDArray y = x.dup();
    deferred(() -> x.mul(y)).sum(1);
    INDArray beyond = Nd4j.create(y.data(), y.shape(), new long[] {51, 1}, 0, 'c');
    assertThrows(IllegalArgumentException.class, () -> x.mul(beyond));
    y.close();
    assertThrows(IllegalStateException.class, () -> x.mul(y));
  }

  @Test
  void aLongChainIsCut() {
    INDArray x = threes();
    for (int round = 0; round < 3; round++) {
      INDArray total = x;
      for (int step = 0; step < 60; step++) {
        total = total.add(step % 2 == 0 ? x.dup() : Nd4j.scalar(1f));
      }
      assertAll(3 + 30 * 3 + 30, total);
    }
  }

  @Test
  void oneThreadReadsAResultWhileAnotherChangesItsInput() {
    for (int round = 0; round < 30; round++) {
      INDArray x = threes();
      INDArray result = deferred(() -> x.mul(2));
      CompletableFuture<INDArray> change = CompletableFuture.supplyAsync(() -> x.addi(1));
      assertAll(7, result.add(1));
      assertAll(4, change.join());
    }
  }

  /** Expressions on a few variables, between which anything may happen to any array. */
  private static final class RandomProgram {
    private final Random steps;
    private final Random surprises;
    private final DataType type;
    private final List<INDArray> variables = new ArrayList<>();
    private final List<INDArray> all = new ArrayList<>();
    private final List<Object> seen = new ArrayList<>();
    private boolean hasSurprises;

    RandomProgram(long seed) {
      this.steps = new Random(seed * 7919);
      this.surprises = new Random(-seed * 7919);
      this.type = steps.nextInt(3) == 0 ? DataType.DOUBLE : DataType.FLOAT;
      Nd4j.getRandom().setSeed(seed);
      for (char order : "ccf".toCharArray()) {
        variables.add(Nd4j.rand(type, order, new long[] {SIDE, SIDE}));
      }
      all.addAll(variables);
    }

    List<Object> run(boolean withSurprises) {
      hasSurprises = withSurprises;
      for (int statement = 0; statement < 5; statement++) {
        INDArray value = expression(1 + steps.nextInt(4));
        switch (steps.nextInt(4)) {
          case 0:
            variables.set(steps.nextInt(3), value);
            break;
          case 1:
            variables.get(steps.nextInt(3)).addi(value);
            break;
          default:
            see(value.sum(steps.nextInt(2)));
        }
      }
      if (hasSurprises) {
        all.forEach(this::see);
      }
      return seen;
    }

    private INDArray expression(int depth) {
      if (depth == 0) {
        return variables.get(steps.nextInt(3));
      }
      INDArray result = step(expression(depth - 1), depth);
      all.add(result);
      if (hasSurprises && surprises.nextInt(4) == 0) {
        surprise(all.get(surprises.nextInt(all.size())));
      }
      return result;
    }

    private INDArray step(INDArray x, int depth) {
      switch (steps.nextInt(10)) {
        case 0:
          return x.mul(steps.nextGaussian());
        case 1:
          return Transforms.tanh(x);
        case 2:
          return Transforms.leakyRelu(x.sub(0.3), steps.nextDouble(), true);
        case 3:
          return x.mul(x);
        case 4:
          return x.addRowVector(Nd4j.rand(type, SIDE));
        case 5:
          return x.transpose().rsub(1);
        case 6:
          return x.dup().subi(expression(depth - 1));
        case 7:
          return x.mulColumnVector(variables.get(0).getColumn(3));
        case 8:
          return Transforms.max(x, expression(depth - 1));
        default:
          return x.add(expression(depth - 1));
      }
    }

    private void surprise(INDArray array) {
      switch (surprises.nextInt(6)) {
        case 0:
          seen.add(array.getDouble(1, 2));
          break;
        case 1:
          array.putScalar(2, 1, surprises.nextDouble());
          break;
        case 2:
          array.get(NDArrayIndex.interval(3, 9)).negi();
          break;
        case 3:
          array.muli(0.5);
          break;
        case 4:
          array.data().asNio().put(0, (byte) 1);
          break;
        default:
          see(array.getRow(5).add(1));
      }
    }

    /** Notes every bit. */
    private void see(INDArray array) {
      seen.add(Arrays.hashCode(array.dup('c').data().asDouble()));
    }
  }
}
