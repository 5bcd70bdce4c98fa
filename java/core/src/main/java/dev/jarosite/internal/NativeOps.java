package dev.jarosite.internal;

import java.nio.ByteBuffer;

/**
 * Every native method. Those that take addresses trust them, so they stay inside this package,
 * behind classes that pin memory and check bounds. See {@code docs/native-interface.md}.
 */
public final class NativeOps {
  static {
    Loader.load();
  }

  private NativeOps() {}

  /** Returns the library's version, which must be the jar's. */
  public static native String version();

  /** Returns the target, the compiler and the SIMD level in use, as one line for people. */
  public static native String buildInfo();

  /** Returns how many threads one large op may use, the caller's included. */
  public static native int threads();

  /** Sets how many threads one large op may use. */
  public static native void setThreads(int count);

  /** Returns the bytes in use, kernels' temporaries included. */
  public static native long liveBytes();

  /** Returns the highest value that {@link #liveBytes} has had. */
  public static native long peakBytes();

  /** Returns the freed bytes that are kept for reuse. */
  public static native long pooledBytes();

  /** Gives freed blocks back to the system, oldest first, until at most so many bytes are kept. */
  public static native void trim(long keptBytes);

  /** Returns a block aligned to 64 bytes, or 0 if the system refuses. */
  static native long allocate(long bytes, boolean zeroed);

  /** Frees a block, given the size that it was allocated with. */
  static native void free(long address, long bytes);

  /** Returns a direct buffer over memory that it does not own. */
  static native ByteBuffer window(long address, int bytes);

  /** Returns the address of a direct buffer. */
  static native long address(ByteBuffer direct);

  /** Copies bytes; the ranges may overlap. */
  static native void copy(long to, long from, long bytes);

  /** Sets bytes to zero. */
  static native void zero(long address, long bytes);

  /** Converts elements of a primitive array, read as {@code arrayType}, into native memory. */
  static native void upload(
      Object array, int arrayType, int start, int count, long address, int type);

  /** Converts elements in native memory into a primitive array, written as {@code arrayType}. */
  static native void download(
      Object array, int arrayType, int start, int count, long address, int type);

  /** Returns a row for each name of each op. */
  static native String[] opTable();

  /** Runs the op in a call frame. Returns its UTF-8 outputs in order, or null if it has none. */
  static native byte[][] execute(long frame, int words);

  /** Returns type, rank and sizes for each output of the op in a call frame, end to end. */
  static native long[] shapes(long frame, int words);
}
