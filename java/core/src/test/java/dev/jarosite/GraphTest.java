package dev.jarosite;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.op.Ops;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** What TensorFlow 1.15 gets wrong or lacks. The module tensorflow-oracle compares the rest. */
class GraphTest {
  private final Graph graph = new Graph();
  private final Ops ops = Ops.create(graph);
  private final Session session = new Session(graph);

  @Test
  void aFailedBuilderIsSpent() {
    OperationBuilder builder = graph.opBuilder("Neg", "n");
    assertInvalid("Neg `n`", builder::build);
    assertRefused(IllegalStateException.class, builder::build);
  }

  @Test
  void refusesWhatBelongsToAnotherGraph() {
    Output<Float> own = ops.constant(1f);
    Output<Float> foreign = Ops.create(new Graph()).constant(2f);
    assertInvalid("of another", () -> ops.neg(foreign));
    assertInvalid("of another", () -> ops.builder("NoOp").addControlInput(foreign.op()));
    assertInvalid("of another", () -> session.runner().fetch(foreign));
    assertInvalid("of another", () -> session.runner().addTarget(foreign));
    assertInvalid("of another", () -> graph.addGradients(own, new Output<?>[] {foreign}));
  }

  @Test
  void refusesABadName() {
    assertInvalid("a b", () -> graph.opBuilder("NoOp", "a b").build());
    assertNull(graph.operation("a b"));
  }

  @Test
  void checksAConstantAgainstItsType() {
    OperationBuilder builder = ops.builder("Const").setAttr("dtype", DataType.FLOAT);
    assertInvalid("dtype", builder.setAttr("value", Tensors.create(1))::build);
  }

  @Test
  void checksFeeds() {
    Output<Float> x = ops.placeholder(Float.class, Shape.make(-1, 2));
    Tensor<Float> wide = Tensors.create(new float[1][3]);
    Session.Runner runner = session.runner().feed(x, wide).fetch(ops.neg(x));
    assertInvalid("[1, 3]", runner::run);
    wide.close();
    assertRefused(IllegalStateException.class, runner::run);
  }

  @Test
  void namesADeviceThatItLacks() {
    Operation operation = ops.builder("NoOp").setDevice("/device:GPU:0").build();
    assertInvalid("/device:GPU:0", session.runner().addTarget(operation)::run);
  }

  @Test
  void eachSessionHasItsOwnVariables() {
    Output<Integer> count = ops.variable(Integer.class, Shape.scalar());
    session.runner().addTarget(ops.assign(count, ops.constant(3))).run();
    assertEquals(3, session.runner().fetch(count).run().get(0).intValue());
    assertRefused(IllegalStateException.class, new Session(graph).runner().fetch(count)::run);
  }

  @Test
  void aLoopThatFailsAddsNothing() {
    Output<?>[] first = {ops.constant(0)};
    int before = graph.toGraphDef().length;
    Graph.WhileSubgraphBuilder never = (g, in, out) -> out[0] = Ops.create(g).constant(false);
    assertInvalid("null", () -> graph.whileLoop(first, never, (g, in, out) -> {}, "unset"));
    assertInvalid("next iteration", () -> graph.whileLoop(first, never, never, "retyped"));
    assertEquals(before, graph.toGraphDef().length);
  }

  @Test
  void aLoopMayHoldALoop() {
    // The inner loop adds 3 until it reaches 10, and the outer then adds 50 until it reaches 100.
    Graph.WhileSubgraphBuilder outerBody =
        (body, in, out) -> {
          Output<?> counted = body.whileLoop(in, with("Less", 10), with("Add", 3), "inner")[0];
          with("Add", 50).buildSubgraph(body, new Output<?>[] {counted}, out);
        };
    Output<?>[] zero = {ops.constant(0)};
    Output<?> result = graph.whileLoop(zero, with("Less", 100), outerBody, "outer")[0];
    assertEquals(112, session.runner().fetch(result).run().get(0).intValue());
  }

  @Test
  void anInterruptEndsAnEndlessLoopAndTheSessionGoesOn() throws InterruptedException {
    Output<Integer> first = ops.placeholder(Integer.class, Shape.scalar());
    // Every number but 0 doubles until it passes 100.
    Output<?> result =
        graph.whileLoop(new Output<?>[] {first}, with("Less", 100), with("Mul", 2), "double")[0];
    IntUnaryOperator run =
        x -> session.runner().feed(first, Tensor.create(x)).fetch(result).run().get(0).intValue();
    for (int round = 0; round < 2; round++) {
      FutureTask<Boolean> endless =
          new FutureTask<>(
              () -> {
                assertThrows(CancellationException.class, () -> run.applyAsInt(0));
                return Thread.currentThread().isInterrupted();
              });
      Thread thread = new Thread(endless);
      thread.setDaemon(true);
      thread.start();
      thread.interrupt();
      assertTrue(assertDoesNotThrow(() -> endless.get(1, TimeUnit.MINUTES)));
      thread.join();
      assertEquals(192, run.applyAsInt(3));
    }
  }

  private static Graph.WhileSubgraphBuilder with(String type, int constant) {
    return (inside, in, out) -> {
      Output<Integer> value = Ops.create(inside).constant(constant);
      out[0] = inside.opBuilder(type, type).addInput(in[0]).addInput(value).build().output(0);
    };
  }

  @Test
  void drawsAndProfiles() {
    Output<Float> x = ops.withName("x").placeholder(Float.class, Shape.make(8, 8));
    Output<Float> y = ops.withName("product").matMul(x, x);
    String dot = graph.toDot();
    assertTrue(dot.startsWith("digraph") && dot.contains("product") && dot.contains("->"), dot);
    Session.Run run =
        session.runner().feed(x, Tensors.create(new float[8][8])).fetch(y).runAndFetchMetadata();
    NodeCost cost = run.profile.get(0);
    assertEquals("product MatMul 256", cost.name() + " " + cost.type() + " " + cost.bytes());
    assertTrue(cost.nanos() > 0);
  }

  /** In quadratic time this would take hours, and recursion would overflow the stack. */
  @Test
  @Timeout(180)
  void aLongChainBuildsLoadsAndRuns() {
    Output<Integer> one = ops.withName("one").placeholder(Integer.class, Shape.scalar());
    Output<Integer> sum = one;
    for (int i = 1; i < 100_000; i++) {
      sum = ops.add(sum, one);
    }
    try (Graph loaded = new Graph();
        Session second = new Session(loaded)) {
      loaded.importGraphDef(graph.toGraphDef());
      Session.Runner runner = second.runner().feed("one", Tensors.create(1));
      assertEquals(100_000, runner.fetch(sum.op().name()).run().get(0).intValue());
    }
  }

  /** Recursion over so many nodes would overflow this stack, which in native code ends the JVM. */
  @Test
  @Timeout(180)
  void gradientsConstantsAndControlInputsChainOnASmallStack() throws Exception {
    Output<Float> x = ops.placeholder(Float.class, Shape.scalar());
    FutureTask<List<Tensor<?>>> chains =
        new FutureTask<>(
            () -> {
              Output<Float> fed = x;
              Output<Float> folded = ops.constant(2f);
              Operation control = ops.builder("NoOp").build();
              for (int i = 0; i < 10_001; i++) {
                fed = ops.neg(fed);
                folded = ops.neg(folded);
                control = ops.builder("NoOp").addControlInput(control).build();
              }
              Output<?> slope = graph.addGradients(fed, new Output<?>[] {x})[0];
              Session.Runner runner = session.runner().feed(x, Tensors.create(3f));
              return runner.fetch(slope).fetch(folded).addTarget(control).run();
            });
    new Thread(null, chains, "small stack", 256 << 10).start();
    assertEquals(-1, chains.get().get(0).floatValue());
    assertEquals(-2, chains.get().get(1).floatValue());
  }

  @Test
  void namesTheShapeOfAConstantThatIsTooLarge() {
    for (long size : new long[] {-1, 1L << 29, 1L << 62}) {
      assertInvalid("[" + size + ", 2]", () -> ops.filled(1f, size, 2));
    }
  }

  @Test
  void trainsAConvolutionalNetwork() {
    Output<Float> images = ops.placeholder(Float.class, Shape.make(-1, 6, 6, 1));
    Output<Integer> labels = ops.placeholder(Integer.class, Shape.make(-1));
    Output<Float> filter = weights(3, 3, 1, 4);
    Output<Float> bias = weights(4);
    Output<Float> dense = weights(36, 2);
    Output<Float> maps = ops.relu(ops.biasAdd(ops.conv2d(images, filter, 1, "SAME"), bias));
    Output<Float> logits = ops.matMul(ops.reshape(ops.maxPool(maps, 2, 2, "VALID"), -1, 36), dense);
    Output<Float> loss = ops.mean(ops.sparseSoftmaxCrossEntropyWithLogits(logits, labels), 0);
    Output<?>[] variables = {filter, bias, dense};
    Output<?>[] gradients = graph.addGradients(loss, variables);
    Output<Float> rate = ops.constant(0.2f);
    Session.Runner step = feedBars(images, labels, 1).fetch(loss);
    for (int i = 0; i < variables.length; i++) {
      step.addTarget(ops.apply("ApplyGradientDescent", variables[i], rate, gradients[i]));
    }
    assertTrue(step.run().get(0).floatValue() > 0.4);
    for (int i = 0; i < 150; i++) {
      step.run();
    }
    float unseen = feedBars(images, labels, 2).fetch(loss).run().get(0).floatValue();
    assertTrue(unseen < 0.1, "loss " + unseen);
  }

  private Output<Float> weights(long first, long... others) {
    Output<Float> variable = ops.variable(Float.class, Shape.make(first, others));
    long[] sizes = variable.shape().words().skip(1).toArray();
    Output<Float> drawn = ops.randomStandardNormal(Float.class, first, sizes);
    session.runner().addTarget(ops.assign(variable, ops.mul(drawn, ops.constant(0.3f)))).run();
    return variable;
  }

  /** Each image is one noisy bar, and its label says which way the bar lies. */
  private Session.Runner feedBars(Output<Float> images, Output<Integer> labels, long seed) {
    Random random = new Random(seed);
    float[][][][] pixels = new float[48][6][6][1];
    int[] ways = new int[pixels.length];
    for (int i = 0; i < ways.length; i++) {
      ways[i] = i % 2;
      int place = random.nextInt(6);
      for (int along = 0; along < 6; along++) {
        float[] pixel = ways[i] == 0 ? pixels[i][place][along] : pixels[i][along][place];
        pixel[0] = 0.75f + random.nextFloat() / 2;
      }
    }
    return session.runner().feed(images, Tensors.create(pixels)).feed(labels, Tensors.create(ways));
  }

  private static void assertInvalid(String part, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.contains(part), message);
  }
}
