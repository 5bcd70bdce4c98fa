package dev.jarosite.examples;

import dev.jarosite.Model;
import dev.jarosite.Tensor;
import dev.jarosite.TensorSpec;
import dev.jarosite.types.UInt8;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** Made-up inputs for any model: random floats, ones for integers, and empty strings. */
public final class SampleFeeds {
  private static final int IMAGE_SIDE = 224;
  private static final int SEQUENCE_LENGTH = 16;

  /** The shape of an input, or the one number of a free size, by its name. */
  private final Map<String, long[]> chosen = new HashMap<>();

  private final Model model;

  /** Each choice is as {@code pixels=1x3x224x224} or {@code batch=8}. */
  public SampleFeeds(Model model, List<String> choices) {
    this.model = model;
    Set<String> names = new HashSet<>(model.inputs().keySet());
    for (TensorSpec spec : model.inputs().values()) {
      for (int axis = 0; axis < spec.shape().numDimensions(); axis++) {
        names.add(spec.sizeName(axis));
      }
    }
    for (String choice : choices) {
      String name = choice.replaceFirst("=\\d{1,9}(x\\d{1,9})*$", "");
      if (name.equals(choice) || !names.contains(name)) {
        throw new IllegalArgumentException(
            "wanted a shape for an input or a free size of " + model.inputs() + ", got " + choice);
      }
      String[] sizes = choice.substring(name.length() + 1).split("x");
      chosen.put(name, Arrays.stream(sizes).mapToLong(Long::parseLong).toArray());
    }
  }

  /** Returns a tensor for each input. */
  public Map<String, Tensor<?>> make() {
    Map<String, Tensor<?>> feeds = new LinkedHashMap<>();
    model.inputs().forEach((name, spec) -> feeds.put(name, filled(spec, shapeOf(name, spec))));
    return feeds;
  }

  private long[] shapeOf(String name, TensorSpec spec) {
    long[] shape = new long[Math.max(0, spec.shape().numDimensions())];
    Arrays.setAll(shape, axis -> sizeOf(spec, axis));
    return chosen.getOrDefault(name, shape);
  }

  private long sizeOf(TensorSpec spec, int axis) {
    String name = spec.sizeName(axis);
    if (spec.shape().size(axis) >= 0) {
      return spec.shape().size(axis);
    } else if (chosen.containsKey(name)) {
      return chosen.get(name)[0];
    } else if (axis == 0) {
      return 1;
    } else if (name.contains("channel")) {
      return 3;
    }
    boolean isImage = spec.shape().numDimensions() == 4 && !name.contains("sequence");
    return isImage ? IMAGE_SIDE : SEQUENCE_LENGTH;
  }

  private static Tensor<?> filled(TensorSpec spec, long[] shape) {
    int count = Math.toIntExact(Arrays.stream(shape).reduce(1, Math::multiplyExact));
    Random random = new Random(1);
    switch (spec.dataType()) {
      case FLOAT:
        FloatBuffer floats = FloatBuffer.allocate(count);
        random.doubles(count).forEach(value -> floats.put((float) value));
        return Tensor.create(shape, floats.flip());
      case DOUBLE:
        return Tensor.create(shape, DoubleBuffer.wrap(random.doubles(count).toArray()));
      case INT32:
        int[] ints = new int[count];
        Arrays.fill(ints, 1);
        return Tensor.create(shape, IntBuffer.wrap(ints));
      case INT64:
        long[] longs = new long[count];
        Arrays.fill(longs, 1);
        return Tensor.create(shape, LongBuffer.wrap(longs));
      case BOOL:
        return Tensor.create(Boolean.class, shape, ByteBuffer.allocate(count));
      case UINT8:
        return Tensor.create(UInt8.class, shape, ByteBuffer.allocate(count));
      default:
        // An offset of 0 and a length of 0 for each.
        return Tensor.create(String.class, shape, ByteBuffer.allocate(count * (Long.BYTES + 1)));
    }
  }
}
