package dev.jarosite.examples;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Labelled grey images, kept as bytes and turned into arrays one batch at a time. */
final class Images {
  static final int SIDE = 28;
  static final int CLASSES = 10;

  private static final int PIXELS = SIDE * SIDE;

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
    return new Images(
        read(folder, part + "-images-idx3-ubyte", 3), read(folder, part + "-labels-idx1-ubyte", 1));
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
      for (int pixel = 0; pixel < PIXELS; pixel++) {
        features[row * PIXELS + pixel] = Byte.toUnsignedInt(pixels[image * PIXELS + pixel]) / 255f;
      }
      oneHot[row * CLASSES + labels[image]] = 1;
    }
    return new DataSet(
        Nd4j.create(features, new long[] {size, 1, SIDE, SIDE}, 'c'),
        Nd4j.create(oneHot, new long[] {size, CLASSES}, 'c'));
  }

  private static IdxFile read(Path folder, String name, int rank) throws IOException {
    if (folder == null) {
      String resource = "fashion-mnist/" + name + ".gz";
      return IdxFile.read(resource, Images.class.getResourceAsStream(resource), rank);
    }
    for (Path file : List.of(folder.resolve(name), folder.resolve(name + ".gz"))) {
      if (Files.exists(file)) {
        return IdxFile.read(file.toString(), new FileInputStream(file.toFile()), rank);
      }
    }
    throw new IOException(folder.resolve(name) + ": no such file, with or without .gz");
  }
}
