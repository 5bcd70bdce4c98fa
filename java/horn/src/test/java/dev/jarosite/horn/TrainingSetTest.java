package dev.jarosite.horn;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.jarosite.Npy;
import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.FileContents;
import dev.jarosite.horn.internal.FileSet;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every form of the same examples must give the weights that arrays give. */
class TrainingSetTest {
  private static final float[][] ROWS = Jobs.rows(12);
  private static final String CLEAN = csv(r -> r[0] + "," + r[1] + "," + r[2] + "," + (int) r[3]);

  @TempDir Path folder;

  @Test
  void readsCsvAsUsersSaveIt() throws Exception {
    for (String text :
        List.of(
            CLEAN,
            CLEAN.strip(),
            CLEAN.replace(',', ';'),
            CLEAN.replace(',', ';').replace('.', ','),
            CLEAN.replace(',', '\t'),
            CLEAN.replace(',', ' '),
            CLEAN.replace(",", " , "),
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", ",\n"),
            CLEAN.replaceAll("[\\d.]+", "\"$0\""),
            "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
            "\uFEFF" + CLEAN,
            "a,b,c,class\n" + CLEAN,
            "Survey 3, by area\n\n\"a; in m\";b;c;class\n" + CLEAN.replace(',', ';'))) {
      assertReads(text.getBytes(UTF_8));
    }
    assertReads(CLEAN.getBytes(UTF_16));
    assertReads(gzip(CLEAN.getBytes(UTF_8)));
  }

  @Test
  void takesLabelsAsColumnsOrFirst() throws Exception {
    String[] oneHot = {"1,0,0", "0,1,0", "0,0,1"};
    assertReads(
        csv(r -> r[0] + "," + r[1] + "," + r[2] + "," + oneHot[(int) r[3]]).getBytes(UTF_8));
    String file =
        write("first", csv(r -> r[3] + "," + r[0] + "," + r[1] + "," + r[2]).getBytes(UTF_8));
    assertTrainsAs(
        ROWS,
        job -> {
          job.setLabelsFirst(true);
          job.setTrainingSetPath(file);
        });
  }

  @Test
  void readsAFolderInTheOrderOfNames() throws Exception {
    int cut = CLEAN.indexOf('\n', 40) + 1;
    write("part-1", CLEAN.substring(cut).getBytes(UTF_8));
    write("part-0", CLEAN.substring(0, cut).getBytes(UTF_8));
    write("part-2", new byte[0]);
    write("_SUCCESS", new byte[] {'1'});
    assertTrainsAs(ROWS, job -> job.setTrainingSetPath(folder.toString()));
  }

  @Test
  void readsNpyOfEitherOrder() throws Exception {
    for (boolean fortran : new boolean[] {false, true}) {
      assertReads(npy(fortran));
      assertReads(gzip(npy(fortran)));
    }
  }

  @Test
  void readsIdxImagesAndLabels() throws Exception {
    byte[] images = {0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 3, 0, 51, -1, -1, 0, 102};
    String features = write("images", gzip(images));
    String labels = write("labels", new byte[] {0, 0, 8, 1, 0, 0, 0, 2, 2, 0});
    float[][] rows = {{0, 0.2f, 1, 2}, {1, 0, 0.4f, 0}};
    assertTrainsAs(rows, job -> job.setTrainingSetPath(features, labels));

    HornJob job = Jobs.classifier();
    job.setTrainingSetPath(features, write("few", "class\n1\n".getBytes(UTF_8)));
    Jobs.assertContains(
        "few: wanted as many rows as in " + features,
        assertThrows(IllegalArgumentException.class, () -> Jobs.train(job)));
  }

  @Test
  void namesTheFileLineAndColumnOfAMistake() throws Exception {
    assertRefused("a,b,c,d\n1,2,3,0\n\n1,2,0\n", ", line 4, column 4: wanted 4 columns");
    assertRefused("1,2,3,0\r\n1,2,3,0,0,1\r\n", ", line 2, column 5: wanted 4 columns");
    assertRefused("1,2,3,0\n1,n/a,3,0\n", ", line 2, column 2: wanted a number, got \"n/a\"");
    assertRefused("1,,3,0\n", ", line 1, column 2: wanted a number, got \"\"");
    assertRefused("1,2f,3,0\n", ", line 1, column 2: wanted a number");
    assertRefused("1,NaN,3,0\n", ", line 1, column 2: wanted a number");
    assertRefused("1,2,3,0\na,b,c,d\n", ", line 2, column 1: wanted a number");
    assertRefused("1,2,1e99,0\n", ", line 1, column 3: wanted a finite");
    assertRefused("1,2,3,3\n", ", line 1, column 4: wanted a class from 0 to 2, got 3");
    assertRefused("1,2,3,0.5\n", ", line 1, column 4: wanted a class");
    assertRefused("1,2,3,0,2,0\n", ", line 1, column 5: a cross entropy wants targets");
    assertRefused("1,2,3\n", ", line 1, column 4: wanted 3 features and 1 class or 3 targets");
    assertRefused("1,5;1.000;3;0\n", ", line 1, column 2: wanted one decimal mark");
    assertRefused("a,b\nc,d\n", ": wanted rows of numbers");
  }

  @Test
  void namesAFileThatCannotBeRead() throws Exception {
    byte[] whole = gzip(CLEAN.getBytes(UTF_8));
    for (String file :
        List.of(
            folder.resolve("missing").toString(),
            write("cut", Arrays.copyOf(whole, whole.length - 9)),
            write("sequence", "SEQ\u0006".getBytes(UTF_8)))) {
      HornJob job = Jobs.classifier();
      job.setTrainingSetPath(file);
      Jobs.assertContains(file, assertThrows(IOException.class, () -> Jobs.train(job)));
    }
  }

  @Test
  void namesEveryCutAndFlipOfAGzippedFile() throws Exception {
    for (byte[] contents : List.of(CLEAN.getBytes(UTF_8), npy(false))) {
      byte[] whole = gzip(contents);
      // No checksum covers gzip's own header, which takes 10 bytes.
      for (int at = 10; at < whole.length; at++) {
        assertUnreadable(Arrays.copyOf(whole, at), "cut short");
        byte[] damaged = whole.clone();
        damaged[at] ^= 1;
        assertUnreadable(damaged, "gzip data");
      }
    }
  }

  /** The claims are of 2 GB, which the heap has no room for, and of 3.2 MB. */
  @Test
  void refusesAClaimBeyondTheFileBeforeAllocating() throws Exception {
    byte[] idx = ByteBuffer.allocate(100).putInt(0x801).putInt(Integer.MAX_VALUE - 8).array();
    assertUnreadable(idx, "cut short: wanted 2147483639 bytes of data, got 92");
    assertUnreadable(gzip(idx), "cut short: wanted 2147483639 bytes of data, got 92");

    ByteArrayOutputStream npy = new ByteArrayOutputStream();
    npy.write(Npy.header(new Npy.Layout(Npy.Type.FLOAT64, new long[] {100_000, 4}, false)));
    byte[] noise = new byte[8000];
    new Random(1).nextBytes(noise);
    npy.write(noise);
    FileContents zipped = FileContents.of("x", new ByteArrayInputStream(gzip(npy.toByteArray())));
    assertEquals(npy.size(), zipped.size);
    assertUnreadable(gzip(npy.toByteArray()), "wanted 3200000 bytes of data, got 8000");
  }

  @Test
  void doesNotTakeBinaryDataForAHeader() throws Exception {
    byte[] npy = npy(false);
    npy[0] = 'X';
    assertUnreadable(npy, "got binary data");
    assertUnreadable(("PAR1\25\4\25\0\n" + CLEAN).getBytes(UTF_8), "got binary data");
  }

  @Test
  void namesAQuoteThatIsLeftOpen() throws Exception {
    assertRefused("a,\"b,c,d\n" + CLEAN, ", line 1, column 2: wanted the quote to close");
    assertRefused("1,2,3,0\n1,2,\"3,0\n" + CLEAN, ", line 2, column 3: wanted the quote to close");
    assertReads(("a,\"b\nin 2020\",c,d\n" + CLEAN).getBytes(UTF_8));
  }

  @Test
  void readsTheRowsOfLargeImages() throws Exception {
    float[][] rows = Jobs.uniform(2, 150 * 150 + 1, 1);
    StringBuilder text = new StringBuilder("a pixel's name;".repeat(150 * 150) + "target\n");
    for (float[] row : rows) {
      text.append(Arrays.toString(row).replaceAll("[\\[\\]]", "").replace(',', ';')).append('\n');
    }
    FileSet file = new FileSet(write("wide", text.toString().getBytes(UTF_8)), null);
    ExampleFormat format = new ExampleFormat(150 * 150, 1, 1, false, false);
    assertArrayEquals(rows, file.readAll(format).toArray());
  }

  private static byte[] npy(boolean fortran) throws IOException {
    ByteBuffer values = ByteBuffer.allocate(48 * Double.BYTES).order(ByteOrder.nativeOrder());
    for (int i = 0; i < 48; i++) {
      values.putDouble(fortran ? ROWS[i % 12][i / 12] : ROWS[i / 4][i % 4]);
    }
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    file.write(Npy.header(new Npy.Layout(Npy.Type.FLOAT64, new long[] {12, 4}, fortran)));
    file.write(values.array());
    return file.toByteArray();
  }

  private static String csv(Function<float[], String> line) {
    return Arrays.stream(ROWS).map(line).collect(Collectors.joining("\n", "", "\n"));
  }

  private static byte[] gzip(byte[] bytes) throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(bytes);
    }
    return zipped.toByteArray();
  }

  private String write(String name, byte[] bytes) throws IOException {
    return Files.write(folder.resolve(name), bytes).toString();
  }

  private void assertReads(byte[] bytes) throws Exception {
    String file = write("data", bytes);
    assertTrainsAs(ROWS, job -> job.setTrainingSetPath(file));
  }

  private static void assertTrainsAs(float[][] rows, Consumer<HornJob> setData) throws Exception {
    HornJob wanted = Jobs.classifier();
    wanted.setTrainingSet(rows);
    HornJob got = Jobs.classifier();
    setData.accept(got);
    Jobs.assertSameWeights(Jobs.train(wanted), Jobs.train(got));
  }

  private void assertUnreadable(byte[] bytes, String cause) throws IOException {
    String file = write("unreadable", bytes);
    HornJob job = Jobs.classifier();
    job.setTrainingSetPath(file);
    IOException refusal = assertThrows(IOException.class, () -> Jobs.train(job));
    Jobs.assertContains(file + ": ", refusal);
    Jobs.assertContains(cause, refusal);
  }

  private void assertRefused(String text, String message) throws IOException {
    String file = write("bad.csv", text.getBytes(UTF_8));
    HornJob job = Jobs.classifier();
    job.setTrainingSetPath(file);
    Jobs.assertContains(
        file + message, assertThrows(IllegalArgumentException.class, () -> Jobs.train(job)));
  }
}
