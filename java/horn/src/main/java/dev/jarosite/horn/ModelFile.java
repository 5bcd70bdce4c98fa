package dev.jarosite.horn;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.jarosite.horn.internal.ModelStore;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.CRC32;

/** Reads and writes the model format that {@code docs/training.md} describes. */
final class ModelFile {
  private static final byte[] MAGIC = "JAROHORN".getBytes(US_ASCII);
  private static final int VERSION = 1;

  /** The magic, and then the version, the length of the body and its checksum. */
  private static final int HEADER_BYTES = 8 + 3 * Integer.BYTES;

  private ModelFile() {}

  static void write(ModelStore file, Checkpoint checkpoint) throws IOException {
    file.replace(out -> write(out, checkpoint));
  }

  static Checkpoint read(ModelStore file) throws IOException {
    return file.read(
        (in, size) -> {
          try {
            return parse(readBody(in, size));
          } catch (EOFException e) {
            throw new IOException(file + ": damaged: its description is cut short", e);
          } catch (IOException | IllegalArgumentException e) {
            throw new IOException(file + ": " + e.getMessage(), e);
          }
        });
  }

  private static void write(OutputStream out, Checkpoint checkpoint) throws IOException {
    ByteArrayOutputStream description = new ByteArrayOutputStream();
    writeTopology(new DataOutputStream(description), checkpoint.topology);
    writeProgress(new DataOutputStream(description), checkpoint.progress);
    ByteBuffer body =
        ByteBuffer.allocate(description.size() + 2 * Float.BYTES * checkpoint.weights.length);
    body.put(description.toByteArray());
    body.asFloatBuffer().put(checkpoint.weights).put(checkpoint.updates);
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).put(MAGIC).putInt(VERSION);
    out.write(header.putInt(body.capacity()).putInt(checksum(body.array())).array());
    out.write(body.array());
  }

  private static byte[] readBody(InputStream in, long fileSize) throws IOException {
    ByteBuffer header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES));
    int compared = Math.min(MAGIC.length, header.capacity());
    if (!Arrays.equals(header.array(), 0, compared, MAGIC, 0, compared)) {
      throw new IOException("not a model that a HornJob of Jarosite saved");
    }
    if (header.capacity() < HEADER_BYTES) {
      throw new IOException("cut short: got only " + header.capacity() + " bytes");
    }
    int version = header.position(MAGIC.length).getInt();
    if (version != VERSION) {
      throw new IOException(
          "wanted format " + VERSION + ", got " + version + ": use a later release of Jarosite");
    }
    int length = header.getInt();
    long left = fileSize - HEADER_BYTES;
    if (left != length) {
      String cause = left < length ? "cut short" : "damaged";
      throw new IOException(cause + ": wanted " + length + " bytes of data, got " + left);
    }
    byte[] body = in.readNBytes(length);
    if (header.getInt() != checksum(body)) {
      throw new IOException("damaged: the checksum does not match");
    }
    return body;
  }

  private static Checkpoint parse(byte[] body) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(body));
    Topology topology = readTopology(in);
    Progress progress = readProgress(in);
    int count = topology.weightCount();
    int left = in.available();
    if (left != 2 * Float.BYTES * count) {
      throw new IOException("damaged: wanted " + count + " weights, got " + left + " bytes");
    }
    float[] weights = new float[count];
    float[] updates = new float[count];
    ByteBuffer.wrap(body, body.length - left, left).asFloatBuffer().get(weights).get(updates);
    return new Checkpoint(topology, progress, weights, updates);
  }

  private static void writeTopology(DataOutputStream out, Topology topology) throws IOException {
    out.writeBoolean(topology.recurrent);
    out.writeInt(topology.steps);
    out.writeInt(topology.outputSteps);
    out.writeInt(topology.units(0));
    out.writeFloat(topology.inputKeep);
    out.writeInt(topology.last());
    for (int index = 1; index <= topology.last(); index++) {
      Layer layer = topology.layer(index);
      out.writeInt(layer.units);
      out.writeUTF(layer.activationName);
      out.writeUTF(layer.neuron.getName());
      out.writeBoolean(layer.recurrent);
    }
    out.writeInt(topology.entries.size());
    for (Map.Entry<String, Double> entry : topology.entries.entrySet()) {
      out.writeUTF(entry.getKey());
      out.writeDouble(entry.getValue());
    }
  }

  private static Topology readTopology(DataInputStream in) throws IOException {
    boolean recurrent = in.readBoolean();
    int steps = in.readInt();
    int outputSteps = in.readInt();
    int inputs = in.readInt();
    float inputKeep = in.readFloat();
    List<Layer> layers = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      layers.add(
          new Layer(in.readInt(), in.readUTF(), neuronClass(in.readUTF()), in.readBoolean()));
    }
    Map<String, Double> entries = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      entries.put(in.readUTF(), in.readDouble());
    }
    return new Topology(recurrent, steps, outputSteps, inputs, inputKeep, layers, entries);
  }

  /** No code of a class runs before it is known to be a neuron. */
  private static Class<? extends Neuron> neuronClass(String name) throws IOException {
    ClassLoader own = ModelFile.class.getClassLoader();
    ClassLoader loader =
        name.startsWith(ModelFile.class.getPackageName() + ".")
            ? own
            : Objects.requireNonNullElse(Thread.currentThread().getContextClassLoader(), own);
    try {
      return Class.forName(name, false, loader).asSubclass(Neuron.class);
    } catch (ClassNotFoundException | ClassCastException e) {
      throw new IOException("wanted the neuron class " + name + " on the class path", e);
    }
  }

  private static void writeProgress(DataOutputStream out, Progress progress) throws IOException {
    out.writeLong(progress.supersteps);
    out.writeInt(progress.windowLength);
    out.writeDouble(progress.windowLoss);
    out.writeDouble(progress.earlierLoss);
    out.writeBoolean(progress.converged);
  }

  private static Progress readProgress(DataInputStream in) throws IOException {
    Progress progress = new Progress();
    progress.supersteps = in.readLong();
    progress.windowLength = in.readInt();
    progress.windowLoss = in.readDouble();
    progress.earlierLoss = in.readDouble();
    progress.converged = in.readBoolean();
    return progress;
  }

  private static int checksum(byte[] body) {
    CRC32 crc = new CRC32();
    crc.update(body);
    return (int) crc.getValue();
  }
}
