package dev.jarosite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The start of a {@code .npy} file: magic bytes, version, length and a Python dictionary. */
final class NpyHeader {
  private static final byte[] MAGIC = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y'};
  private static final int ALIGNMENT = 64;

  /** The limit of version 1. Only record types, which are not read, need more. */
  private static final int MAX_LENGTH = 0xFFFF;

  /** The engine's limit. NumPy 2 allows 64. */
  private static final int MAX_RANK = 32;

  private static final Pattern TYPE = entry("descr", "(\\[|['\"][^'\"]*['\"])");
  private static final Pattern ORDER = entry("fortran_order", "(True|False)");
  private static final Pattern SHAPE = entry("shape", "\\(([^)]*)\\)");

  final Npy.Layout layout;
  final ByteOrder order;

  private NpyHeader(Npy.Layout layout, ByteOrder order) {
    this.layout = layout;
    this.order = order;
  }

  /** Reads a header, and refuses it unless its elements fit in a file of {@code size} bytes. */
  static NpyHeader read(InputStream in, long size) throws IOException {
    if (!Arrays.equals(take(in, MAGIC.length).array(), MAGIC)) {
      throw new IOException("not a .npy file: it does not start with \\x93NUMPY");
    }
    int version = Byte.toUnsignedInt(take(in, 2).get());
    if (version < 1 || version > 3) {
      throw new IOException("wanted format version 1, 2 or 3, got " + version);
    }
    ByteBuffer field = take(in, version == 1 ? Short.BYTES : Integer.BYTES);
    long length = version == 1 ? field.getChar() : Integer.toUnsignedLong(field.getInt());
    if (length > MAX_LENGTH) {
      throw new IOException("wanted a header of at most " + MAX_LENGTH + " bytes, got " + length);
    }
    byte[] text = take(in, (int) length).array();
    NpyHeader header = parse(new String(text, version == 3 ? UTF_8 : ISO_8859_1));

    int rank = header.layout.shape().length;
    if (rank > MAX_RANK) {
      throw new IOException("wanted at most " + MAX_RANK + " axes, got " + rank);
    }
    long wanted = header.layout.byteCount();
    long left = size - (MAGIC.length + 2 + field.capacity() + length);
    if (wanted > left) {
      throw new IOException("cut short: wanted " + wanted + " bytes of data, got " + left);
    }
    return header;
  }

  /** Returns a header of version 1, padded so that the elements are aligned. */
  static byte[] encode(Npy.Layout layout) {
    long[] shape = layout.shape();
    String sizes = Arrays.stream(shape).mapToObj(Long::toString).collect(joining(", "));
    char endian = ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? '>' : '<';
    String dictionary =
        String.format(
            "{'descr': '%c%s', 'fortran_order': %s, 'shape': (%s), }",
            layout.type().width == 1 ? '|' : endian,
            layout.type().code,
            layout.fortranOrder() ? "True" : "False",
            shape.length == 1 ? sizes + "," : sizes);
    int prefix = MAGIC.length + 2 + Short.BYTES;
    int padding = Math.floorMod(-(prefix + dictionary.length() + 1), ALIGNMENT);
    byte[] text = (dictionary + " ".repeat(padding) + "\n").getBytes(ISO_8859_1);
    if (text.length > MAX_LENGTH) {
      throw new IllegalArgumentException("a header has no room for " + shape.length + " axes");
    }
    ByteBuffer header = ByteBuffer.allocate(prefix + text.length).order(ByteOrder.LITTLE_ENDIAN);
    header.put(MAGIC).put(new byte[] {1, 0}).putChar((char) text.length).put(text);
    return header.array();
  }

  private static NpyHeader parse(String dictionary) throws IOException {
    String type = find(TYPE, "descr", dictionary).replaceAll("['\"]", "");
    boolean fortranOrder = find(ORDER, "fortran_order", dictionary).equals("True");
    String sizes = find(SHAPE, "shape", dictionary).strip();
    ByteOrder order = ByteOrder.nativeOrder();
    if (type.startsWith("<")) {
      order = ByteOrder.LITTLE_ENDIAN;
    } else if (type.startsWith(">")) {
      order = ByteOrder.BIG_ENDIAN;
    }
    try {
      return new NpyHeader(new Npy.Layout(parseType(type), parseShape(sizes), fortranOrder), order);
    } catch (IllegalArgumentException e) {
      throw new IOException("damaged header: (" + sizes + ") is not a possible shape", e);
    }
  }

  private static Npy.Type parseType(String description) throws IOException {
    String code = description.replaceFirst("^[<>|=]", "");
    for (Npy.Type type : Npy.Type.values()) {
      if (type.code.equals(code)) {
        return type;
      }
    }
    String got = description.equals("[") ? "records" : "type '" + description + "'";
    throw new IOException("wanted booleans, integers or floats of up to 64 bits, got " + got);
  }

  private static long[] parseShape(String sizes) {
    if (sizes.isEmpty()) {
      return new long[0];
    }
    // Python 2 ended long integers with an L.
    return Arrays.stream(sizes.split(","))
        .mapToLong(size -> Long.parseLong(size.strip().replaceFirst("L$", "")))
        .toArray();
  }

  private static Pattern entry(String key, String value) {
    return Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*" + value);
  }

  private static String find(Pattern entry, String key, String dictionary) throws IOException {
    Matcher matcher = entry.matcher(dictionary);
    if (!matcher.find()) {
      throw new IOException("damaged header: it has no readable '" + key + "'");
    }
    return matcher.group(1);
  }

  private static ByteBuffer take(InputStream in, int count) throws IOException {
    byte[] bytes = in.readNBytes(count);
    if (bytes.length < count) {
      throw new IOException("cut short inside the header");
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
