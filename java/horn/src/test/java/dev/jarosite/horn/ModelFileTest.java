package dev.jarosite.horn;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.horn.internal.AtomicFile;
import dev.jarosite.horn.internal.ModelStore;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.CRC32;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class ModelFileTest {
  private static final int HEADER_BYTES = 20;

  @TempDir Path folder;
  private Path model;

  /** Saves without end, for a test to kill. */
  public static void main(String[] args) throws Exception {
    HornJob job = job(Path.of(args[0]), Integer.MAX_VALUE);
    job.setCheckpointInterval(1);
    job.waitForCompletion(false);
  }

  @BeforeEach
  void nameTheModel() {
    model = folder.resolve("model.horn");
  }

  @Test
  void aResumedJobWritesTheFileOfAnUnbrokenOne() throws Exception {
    Path unbroken = folder.resolve("new/folder/unbroken");
    Jobs.assertSameWeights(Jobs.train(job(unbroken, 30)), LayeredNeuralNetwork.load(unbroken));
    for (int supersteps : new int[] {0, 7, 13, 30, 30}) {
      resume(supersteps);
    }
    assertArrayEquals(Files.readAllBytes(unbroken), Files.readAllBytes(model));
  }

  @Test
  @Timeout(120)
  void aKilledJobLeavesAModelThatResumes() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes = System.getProperty("java.class.path");
    Process child =
        new ProcessBuilder(java, "-cp", classes, getClass().getName(), model.toString())
            .inheritIO()
            .start();
    try {
      // Each look at the file also races with a save.
      while (!Files.exists(model)
          || ModelFile.read(new AtomicFile(model)).progress.supersteps < 20) {
        assertTrue(child.isAlive());
        Thread.sleep(1);
      }
    } finally {
      child.destroyForcibly().waitFor();
    }
    int goal = (int) ModelFile.read(new AtomicFile(model)).progress.supersteps + 5;
    Jobs.assertSameWeights(Jobs.train(job(folder.resolve("unbroken"), goal)), resume(goal));
  }

  @Test
  void aFailedSaveLeavesTheLastModelAlone() throws Exception {
    LayeredNeuralNetwork good = resume(5);
    ModelStore.Contents full =
        out -> {
          out.write(new byte[100]);
          throw new IOException("No space left on device");
        };
    Jobs.assertContains(
        "No space left",
        assertThrows(IOException.class, () -> new AtomicFile(model).replace(full)));
    Jobs.assertSameWeights(good, LayeredNeuralNetwork.load(model));
    assertEquals(1, folder.toFile().list().length);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aSaveKeepsThePermissions() throws Exception {
    int supersteps = 1;
    resume(supersteps);
    for (String mode : new String[] {"rw-------", "rw-rw-rw-", "r--r-----"}) {
      Files.setPosixFilePermissions(model, PosixFilePermissions.fromString(mode));
      resume(++supersteps);
      assertEquals(mode, PosixFilePermissions.toString(Files.getPosixFilePermissions(model)));
    }
  }

  @Test
  void refusesThePathsOfOtherMachines() throws Exception {
    for (String path : new String[] {"hdfs://name:8020/m", "hdfs:///m", "s3a://b/m", "dbfs:/m"}) {
      HornJob saving = job(model, 1);
      saving.setModelPath(path);
      HornJob reading = job(model, 1);
      reading.setTrainingSetPath(path);
      for (HornJob job : new HornJob[] {saving, reading}) {
        Jobs.assertContains(
            "got " + path, assertThrows(IllegalArgumentException.class, () -> Jobs.train(job)));
      }
    }
    HornJob local = job(model, 1);
    local.setModelPath(folder.resolve("a b").toUri().toString());
    Jobs.assertSameWeights(Jobs.train(local), LayeredNeuralNetwork.load(folder.resolve("a b")));
  }

  @Test
  void aDivergedJobStopsAndLeavesTheLastModelAlone() throws Exception {
    LayeredNeuralNetwork good = resume(5);
    HornJob job = job(model, 1000);
    job.setLearningRate(1e30);
    Jobs.assertContains("NaN", assertRefused(IllegalStateException.class, () -> Jobs.train(job)));
    Jobs.assertSameWeights(good, LayeredNeuralNetwork.load(model));
  }

  @Test
  void refusesToResumeAnotherNetwork() throws Exception {
    resume(5);
    HornJob other = new HornJob();
    other.inputLayer(3);
    other.outputLayer(3, SoftMax.class, StandardNeuron.class);
    other.setCostFunction(CrossEntropy.class);
    other.setTrainingSet(Jobs.rows(9));
    other.setModelPath(model.toString());
    other.setResume(true);
    Jobs.assertContains(
        "8 Tanh", assertThrows(IllegalArgumentException.class, () -> Jobs.train(other)));
  }

  @Test
  void refusesEveryCutAndEveryFlippedByte() throws Exception {
    resume(5);
    byte[] whole = Files.readAllBytes(model);
    for (int at = 0; at < whole.length; at++) {
      Jobs.assertContains("cut short", refusal(Arrays.copyOf(whole, at)));
      byte[] flipped = whole.clone();
      flipped[at] ^= 0x40;
      Jobs.assertContains(at < HEADER_BYTES ? model + ": " : "damaged", refusal(flipped));
    }
    Jobs.assertContains("later release", refusal(ByteBuffer.wrap(whole).putInt(8, 2).array()));
  }

  /** The file holds more than the heap would take, all but its start in a hole. */
  @Test
  void refusesACutModelBeforeReadingIt() throws Exception {
    resume(5);
    try (RandomAccessFile file = new RandomAccessFile(model.toFile(), "rw")) {
      file.seek(12);
      file.writeInt(Integer.MAX_VALUE);
      file.setLength(Integer.MAX_VALUE - 100);
    }
    Jobs.assertContains(
        "cut short", assertThrows(IOException.class, () -> LayeredNeuralNetwork.load(model)));
  }

  /** A right checksum lets the damage reach the parser. */
  @Test
  void aForgedFileIsRefusedOrWorks() throws Exception {
    resume(5);
    byte[] whole = Files.readAllBytes(model);
    Random random = new Random(System.getenv().getOrDefault("FUZZ_SEED", "").hashCode());
    int refused = 0;
    int rounds = 50 * Integer.parseInt(System.getenv().getOrDefault("FUZZ_ROUNDS", "40"));
    for (int round = 0; round < rounds; round++) {
      byte[] forged = whole.clone();
      for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
        forged[HEADER_BYTES + random.nextInt(160)] =
            (byte) (random.nextInt() >> random.nextInt(32));
      }
      CRC32 crc = new CRC32();
      crc.update(forged, HEADER_BYTES, forged.length - HEADER_BYTES);
      Files.write(model, ByteBuffer.wrap(forged).putInt(16, (int) crc.getValue()).array());
      try {
        LayeredNeuralNetwork network = LayeredNeuralNetwork.load(model);
        float[] outputs = network.getOutput(new float[network.topology.featureCount()]);
        assertEquals(network.topology.outputCount(), outputs.length);
      } catch (IOException e) {
        Jobs.assertContains(model + ": ", e);
        refused++;
      }
    }
    assertTrue(refused > 0 && refused < rounds);
  }

  /** The sample was written by hand from the documented format, and must open in every release. */
  @Test
  void readsFormat1() throws Exception {
    LayeredNeuralNetwork network =
        LayeredNeuralNetwork.load(Path.of(getClass().getResource("format-1.horn").toURI()));
    // A recurrent unit h = 1 + 2 x + 3 h, and an output y = 4 + 5 h, at two steps.
    assertArrayEquals(new float[] {19, 74}, network.getOutput(new float[] {1, 2}));
  }

  private IOException refusal(byte[] contents) throws IOException {
    Files.write(model, contents);
    return assertThrows(IOException.class, () -> LayeredNeuralNetwork.load(model));
  }

  private LayeredNeuralNetwork resume(int supersteps) throws Exception {
    HornJob job = job(model, supersteps);
    job.setResume(true);
    return Jobs.train(job);
  }

  private static HornJob job(Path model, int supersteps) {
    HornJob job = Jobs.classifier();
    job.setTrainingSet(Jobs.rows(40));
    job.setLocalSteps(2);
    job.setConvergenceCheckInterval(4);
    job.setMaxIteration(supersteps);
    job.setModelPath(model.toString());
    return job;
  }
}
