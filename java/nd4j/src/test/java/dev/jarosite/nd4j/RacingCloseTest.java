package dev.jarosite.nd4j;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.flatbuffers.FlatBufferBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.apache.commons.lang3.SerializationUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.serde.binary.BinarySerde;

/** An op that races with the freeing of its input gives the right answer, or throws. */
@Timeout(120)
class RacingCloseTest {
  private static final int SIDE = 300;

  /** Each gives 1 for a matrix of ones. */
  private static final List<Function<INDArray, Number>> READERS =
      List.of(
          x -> x.meanNumber(),
          x -> x.transpose().dup('c').minNumber(),
          x -> x.mmul(x).div(SIDE).minNumber(),
          x -> x.getRow(SIDE - 1).getDouble(SIDE - 1),
          x -> x.data().asFloat()[SIDE * SIDE - 1],
          x -> x.data().asNioFloat().get(SIDE * SIDE - 1),
          x -> BinarySerde.toArray(BinarySerde.toByteBuffer(x)).minNumber(),
          x -> Nd4j.createNpyFromByteArray(Nd4j.toNpyByteArray(x)).minNumber(),
          x -> Nd4j.fromByteArray(written(x)).minNumber(),
          // ND4J ignores close() on the very array that it has serialized.
          x -> SerializationUtils.clone(x.reshape(SIDE * SIDE)).minNumber(),
          x -> Nd4j.createFromFlatArray(flat(x)).minNumber(),
          x -> Nd4j.getCompressor().decompress(compressed(x, "GZIP")).minNumber(),
          x -> Nd4j.getCompressor().decompress(compressed(x, "NOOP")).minNumber(),
          x -> Nd4j.concat(0, x, x).minNumber());

  @Test
  void anArrayIsClosed() throws Exception {
    for (int round = 0; round < 120; round++) {
      INDArray x = Nd4j.ones(DataType.FLOAT, SIDE, SIDE);
      race(x, READERS.get(round % READERS.size()), x::close);
    }
  }

  @Test
  void aWorkspaceIsDestroyed() throws Exception {
    WorkspaceConfiguration sized = WorkspaceConfiguration.builder().initialSize(1 << 19).build();
    for (int round = 0; round < 120; round++) {
      MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace(sized, "race");
      race(
          Nd4j.ones(DataType.FLOAT, SIDE, SIDE),
          READERS.get(round % READERS.size()),
          () -> {
            workspace.close();
            Nd4j.getWorkspaceManager().destroyWorkspace(workspace);
          });
    }
  }

  @Test
  void aBufferThatWasTakenOutlastsTheArray() {
    List<Function<INDArray, ByteBuffer>> takers =
        List.of(x -> x.data().asNio(), x -> x.data().pointer().asByteBuffer());
    for (DataType type : List.of(DataType.DOUBLE, DataType.INT32, DataType.HALF, DataType.BOOL)) {
      for (Function<INDArray, ByteBuffer> taker : takers) {
        INDArray x = Nd4j.ones(type, SIDE, SIDE);
        ByteBuffer taken = taker.apply(x).slice();
        assertEquals(SIDE * SIDE * type.width(), taken.remaining());
        ByteBuffer wanted = ByteBuffer.allocate(taken.remaining()).put(taken.duplicate()).flip();
        x.close();
        System.gc();
        Nd4j.zeros(type, SIDE, SIDE).close();
        Nd4j.getMemoryManager().purgeCaches();
        assertEquals(wanted, taken);
        assertRefused(IllegalStateException.class, () -> taker.apply(x));
      }
    }
  }

  private static byte[] written(INDArray x) {
    try {
      return Nd4j.toByteArray(x);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static FlatArray flat(INDArray x) {
    FlatBufferBuilder builder = new FlatBufferBuilder();
    builder.finish(x.toFlatArray(builder));
    return FlatArray.getRootAsFlatArray(builder.dataBuffer());
  }

  private static INDArray compressed(INDArray x, String algorithm) {
    return Nd4j.getCompressor().compress(x, algorithm);
  }

  private static void race(INDArray x, Function<INDArray, Number> reader, Runnable free)
      throws Exception {
    CountDownLatch reading = new CountDownLatch(1);
    CompletableFuture<?> refused =
        CompletableFuture.runAsync(
            () ->
                assertRefused(
                    RuntimeException.class,
                    () -> {
                      while (true) {
                        reading.countDown();
                        assertEquals(1, reader.apply(x).doubleValue(), 1e-6);
                      }
                    }));
    reading.await();
    free.run();
    // A block that was freed too soon would be reused here, or unmapped.
    Nd4j.zeros(DataType.FLOAT, SIDE, SIDE).close();
    Nd4j.getMemoryManager().purgeCaches();
    refused.get();
  }
}
