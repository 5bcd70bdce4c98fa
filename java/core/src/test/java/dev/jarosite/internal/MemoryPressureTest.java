package dev.jarosite.internal;

import static dev.jarosite.testing.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test runs one of this class's scenarios in a JVM of its own, which has its own counts. */
class MemoryPressureTest {
  private static final long MIB = 1 << 20;
  private static final String LIMIT = "-Dorg.bytedeco.javacpp.maxbytes=96m";

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Parallel", "Serial", "Z", "Shenandoah"})
  void garbageMakesRoomAndLiveMemoryEndsInAnError(String collector) throws Exception {
    String use = "-XX:+Use" + collector + "GC";
    assumeTrue(java(List.of(use, "-version")).start().waitFor() == 0, "this JVM lacks it");
    run("fill", LIMIT, "-Xmx128m", use);
    run("fill", LIMIT, "-Xmx128m", use, "-XX:+DisableExplicitGC");
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Parallel", "Serial"})
  void besideALargeHeapOnlyArraysThatDiedOldCostAFullCollection(String collector) throws Exception {
    run("tenant", "-Xmx256m", "-XX:+Use" + collector + "GC");
  }

  @Test
  void deferredResultsAreStoredWhileThereIsRoom() throws Exception {
    run("deferred", LIMIT);
  }

  @Test
  void aLiveBlockKeepsNoneOfItsCohort() throws Exception {
    run("neighbours");
  }

  @Test
  void aFinalizerCannotReachFreedMemory() throws Exception {
    run("resurrection");
  }

  @Test
  void aLiveThreadHoldsLittle() throws Exception {
    run("threads");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "fills the machine with untouched pages")
  void garbageMakesRoomForTheTemporariesOfAnOp() throws Exception {
    run("temporaries", "-Xmx64m", "-Xcheck:jni");
  }

  @Test
  void theFirstOpKnowsTheLimit() throws Exception {
    run("first", "-Xmx64m");
  }

  @Test
  void deadThreadsLeaveNothingAndIdleMemoryGoesBack() throws Exception {
    run("rest");
  }

  private static void run(String scenario, String... options) throws Exception {
    List<String> command = new ArrayList<>(List.of(options));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(MemoryPressureTest.class.getName(), scenario));
    Process process = java(command).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), output);
  }

  private static ProcessBuilder java(List<String> arguments) {
    List<String> command = new ArrayList<>(arguments);
    command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
    return new ProcessBuilder(command).redirectErrorStream(true);
  }

  public static void main(String[] args) throws Exception {
    MemoryPressureTest.class.getDeclaredMethod(args[0]).invoke(null);
  }

  private static void fill() throws Exception {
    for (int i = 0; i < 500; i++) {
      Memory.allocate(4 * MIB, false);
    }
    List<Memory> kept = new ArrayList<>();
    Error error =
        assertThrows(
            OutOfMemoryError.class,
            () -> {
              for (int i = 0; i < 100; i++) {
                kept.add(Memory.allocate(4 * MIB, false));
              }
            });
    assertTrue(error.getMessage().contains("100663296 (set by -Dorg.bytedeco.javacpp.maxbytes)"));
    assertEquals(24, kept.size());
    assertEquals(96 * MIB, attribute("LiveBytes"));
    kept.clear();
    // One collection must find both a buffer and its memory, whether that was closed or not.
    Memory.allocate(60 * MIB, true).exposeBuffer(0, 8);
    try (Memory closed = Memory.allocate(60 * MIB, true)) {
      closed.exposeBuffer(0, 8);
    }
    assertEquals(0, Memory.allocate(90 * MIB, true).getBits(0, 8));
    assertEquals(90 * MIB, attribute("LiveBytes"));
    assertEquals(96 * MIB, attribute("PeakBytes"));
    assertEquals(96 * MIB, attribute("LimitBytes"));
  }

  private static void deferred() throws Exception {
    long[] shape = {MIB / Float.BYTES};
    long[] strides = {1};
    Memory zeros = Memory.allocate(MIB, true);
    List<Memory> kept = new ArrayList<>();
    assertThrows(
        OutOfMemoryError.class,
        () -> {
          for (int i = 0; i < 1000; i++) {
            Memory ones = Memory.allocate(MIB, false);
            Call.begin(OpTable.named("exp"))
                .input(ElementType.FLOAT, zeros, 0, shape, strides)
                .output(ElementType.FLOAT, ones, 0, shape, strides)
                .execute();
            Call.begin(OpTable.named("reduce_sum"))
                .input(ElementType.FLOAT, ones, 0, shape, strides)
                .executeForScalar(ElementType.FLOAT);
            if (i >= 500) {
              kept.add(ones);
            }
          }
        });
    assertTrue(attribute("Deferrals") > 200);
    assertEquals(94, kept.size());
    for (Memory ones : kept) {
      assertEquals(Float.floatToIntBits(1), ones.getBits(MIB / 2, Float.BYTES));
    }
  }

  private static void tenant() throws Exception {
    long[][] live = new long[100_000][100];
    System.gc();
    for (int i = 0; i < 2000; i++) {
      Memory.allocate(MIB, false);
    }
    assertTrue(attribute("Collections") > 0);
    assertEquals(0, attribute("FullCollections"));
    assertTrue(attribute("PeakBytes") < 128 * MIB);
    for (int round = 0; round < 12; round++) {
      List<Memory> aged = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        aged.add(Memory.allocate(MIB, false));
      }
      // No object stays young for longer.
      for (int age = 0; age < 16; age++) {
        GarbageCollection.YOUNG.run();
      }
      Reference.reachabilityFence(aged);
    }
    assertTrue(attribute("FullCollections") > 0);
    assertTrue(attribute("PeakBytes") < 700 * MIB);
    Reference.reachabilityFence(live);
  }

  private static void neighbours() throws Exception {
    List<Memory> kept = new ArrayList<>();
    for (int i = 0; i < 10_000; i++) {
      Memory memory = Memory.allocate(1000, false);
      if (i % 50 == 0) {
        memory.putBits(0, 8, kept.size());
        kept.add(memory);
      } else if (i % 7 == 0) {
        memory.close();
      }
    }
    System.gc();
    await(() -> Memory.allocatedBytes() == 1000L * kept.size());
    for (int i = 0; i < kept.size(); i++) {
      Memory.allocate(1000, true);
      assertEquals(i, kept.get(i).getBits(0, 8));
    }
  }

  private static void resurrection() throws Exception {
    List<Memory> revived = new CopyOnWriteArrayList<>();
    for (int i = 0; i < 2 * Cohort.SIZE; i++) {
      new Reviver(revived).memory.putBits(0, 8, 7);
    }
    System.gc();
    await(() -> revived.size() == 2 * Cohort.SIZE && Memory.allocatedBytes() == 0);
    for (Memory memory : revived) {
      assertRefused(IllegalStateException.class, () -> memory.getBits(0, 8));
    }
  }

  private static final class Reviver {
    final Memory memory = Memory.allocate(1000, false);
    private final List<Memory> revived;

    Reviver(List<Memory> revived) {
      this.revived = revived;
    }

    @Override
    @SuppressWarnings({"deprecation", "removal", "checkstyle:NoFinalizer"})
    protected void finalize() {
      revived.add(memory);
    }
  }

  private static void threads() throws Exception {
    int count = 500;
    CountDownLatch called = new CountDownLatch(count);
    Semaphore ending = new Semaphore(0);
    for (int i = 0; i < count; i++) {
      Runnable work =
          () -> {
            try {
              fillWithZeros(Memory.allocate(16, false));
            } finally {
              called.countDown();
            }
            ending.acquireUninterruptibly();
          };
      Thread thread = new Thread(work);
      thread.setDaemon(true);
      thread.start();
    }
    called.await();
    long slabs = 8L * Runtime.getRuntime().availableProcessors() * 16 * 1024;
    assertTrue(Memory.allocatedBytes() < slabs + count * 1024L, Memory.allocatedBytes() + " bytes");
  }

  private static void temporaries() throws Exception {
    Memory square = Memory.allocate(16 * MIB, true);
    square.putBits(4, 4, 7);
    long[] shape = {2048, 2048};
    // An input that overlaps the output is copied first.
    Runnable transpose =
        () ->
            Call.begin(OpTable.named("identity"))
                .input(ElementType.INT32, square, 0, shape, new long[] {1, 2048})
                .output(ElementType.INT32, square, 0, shape, new long[] {2048, 1})
                .execute();
    long limit = attribute("LimitBytes");
    List<Memory> kept = new ArrayList<>();
    for (long room = limit - 24 * MIB; room > 0; room -= 1024 * MIB) {
      kept.add(Memory.allocate(Math.min(room, 1024 * MIB), false));
    }
    Error error = assertThrows(OutOfMemoryError.class, transpose::run);
    assertTrue(error.getMessage().contains("the limit is " + limit), error.getMessage());
    kept.clear();
    transpose.run();
    assertEquals(7, square.getBits(4 * 2048, 4));
  }

  private static void first() throws Exception {
    Memory one = Memory.allocate(4, true);
    Call median =
        Call.begin(OpTable.named("percentile"))
            .input(ElementType.FLOAT, one, 0, new long[] {1L << 46}, new long[] {0})
            .floating(50);
    Error error =
        assertThrows(OutOfMemoryError.class, () -> median.executeForScalar(ElementType.FLOAT));
    assertTrue(
        error.getMessage().contains("the limit is " + attribute("LimitBytes")), error.getMessage());
  }

  private static void rest() throws Exception {
    List<Memory> results = Collections.synchronizedList(new ArrayList<>());
    for (int i = 0; i < 50; i++) {
      Thread thread = new Thread(() -> results.add(fillWithZeros(Memory.allocate(MIB, false))));
      thread.start();
      thread.join();
    }
    assertTrue(attribute("LiveBytes") >= 50 * MIB);
    results.clear();
    await(() -> attribute("LiveBytes") + attribute("PooledBytes") == 0);
  }

  private static Memory fillWithZeros(Memory memory) {
    Call.begin(OpTable.named("TRANSFORM_ANY/0"))
        .scalarInput(ElementType.FLOAT, 0)
        .output(ElementType.FLOAT, memory, 0, new long[] {memory.size() / 4}, new long[] {1})
        .execute();
    return memory;
  }

  private static long attribute(String name) throws Exception {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    ObjectName bean = new ObjectName("dev.jarosite:type=NativeMemory");
    await(() -> server.isRegistered(bean));
    return (Long) server.getAttribute(bean, name);
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    for (int tries = 0; !condition.call(); tries++) {
      assertTrue(tries < 600, "a minute has passed");
      Thread.sleep(100);
    }
  }
}
