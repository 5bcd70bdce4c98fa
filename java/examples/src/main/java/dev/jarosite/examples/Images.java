package dev.jarosite.examples;

import dev.jarosite.horn.internal.FileContents;
import dev.jarosite.horn.internal.IdxFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Labelled grey images, kept as bytes and turned into arrays one batch at a time. */
final class Images {
  static final int SIDE = 28;
  static final int CLASSES = 10;
  static final int PIXELS = SIDE * SIDE;

  /** The names of a part's two files, after that of the part. */
  static final String IMAGES = "-images-idx3-ubyte";

  static final String LABELS = "-labels-idx1-ubyte";

  private final byte[] pixels;
  private final byte[] labels;

  private Images(IdxFile images, IdxFile labels) throws IOException {
    if (images.shape[1] != SIDE || images.shape[2] != SIDE) {
      throw new IOException(
          String.format(
              "%s: wanted images of %d x %d, got %d x %d",
              images.name, SIDE, SIDE, images.shape[1], images.shape[2]));
    }
    if (labels.shape[0] != images.shape[0]) {
      throw new IOException(
          String.format(
              "%s: wanted %d labels, one for each image, got %d",
              labels.name, images.shape[0], labels.shape[0]));
    }
    for (byte label : labels.bytes) {
      if (Byte.toUnsignedInt(label) >= CLASSES) {
        throw new IOException(
            String.format(
                "%s: wanted labels below %d, got %d",
                labels.name, CLASSES, Byte.toUnsignedInt(label)));
      }
    }
    this.pixels = images.bytes;
    this.labels = labels.bytes;
  }

  /** Loads the part {@code train} or {@code t10k} of a folder, or of the sample if that is null. */
  static Images load(Path folder, String part) throws IOException {
    return new Images(read(folder, part + IMAGES, 3), read(folder, part + LABELS, 1));
  }

  int count() {
    return labels.length;
  }

  /** Returns the images at some positions, scaled to 0..1, with one-hot labels. */
  DataSet batch(List<Integer> positions) {
    int size = positions.size();
    float[] features = new float[size * PIXELS];
    float[] oneHot = new float[size * CLASSES];
    for (int row = 0; row < size; row++) {
      int image = positions.get(row);
      System.arraycopy(row(image), 0, features, row * PIXELS, PIXELS);
      oneHot[row * CLASSES + labels[image]] = 1;
    }
    return new DataSet(
        Nd4j.create(features, new long[] {size, 1, SIDE, SIDE}, 'c'),
        Nd4j.create(oneHot, new long[] {size, CLASSES}, 'c'));
  }

  /** Returns every image as a row, scaled to 0..1. */
  float[][] rows() {
    float[][] rows = new float[count()][];
    Arrays.setAll(rows, this::row);
    return rows;
  }

  int[] classes() {
    return IntStream.range(0, count()).map(image -> labels[image]).toArray();
  }

  /** Returns the file of a name in a folder, with or without {@code .gz}. */
  static Path find(Path folder, String name) throws IOException {
    for (Path file : List.of(folder.resolve(name), folder.resolve(name + ".gz"))) {
      if (Files.exists(file)) {
        return file;
      }
    }
    throw new IOException(folder.resolve(name) + ": no such file, with or without .gz");
  }

  private float[] row(int image) {
    float[] row = new float[PIXELS];
    for (int pixel = 0; pixel < PIXELS; pixel++) {
      row[pixel] = Byte.toUnsignedInt(pixels[image * PIXELS + pixel]) / 255f;
    }
    return row;
  }

  private static IdxFile read(Path folder, String name, int rank) throws IOException {
    String resource = "fashion-mnist/" + name + ".gz";
    IdxFile idx =
        IdxFile.read(
            folder == null
                ? FileContents.of(resource, Images.class.getResourceAsStream(resource))
                : FileContents.of(find(folder, name).toString()));
    if (idx.shape.length != rank) {
      throw new IOException(idx.name + ": wanted rank " + rank + ", got rank " + idx.shape.length);
    }
    return idx;
  }
}
