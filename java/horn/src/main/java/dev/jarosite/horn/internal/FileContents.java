package dev.jarosite.horn.internal;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/**
 * The bytes of a file, unzipped if it is gzipped, and their exact number.
 *
 * <p>A gzipped file is first read to its end. Its checksum is there, and damage would otherwise
 * pass for data, or for a mistake in the data. Its size is known only then, too.
 */
public final class FileContents {
  private static final int GZIP_MAGIC = 0x1F8B;
  private static final int BUFFER_BYTES = 1 << 16;

  /** What messages call the file. */
  public final String name;

  public final long size;
  private final Source source;

  /** Opens a file at its start, as often as it is asked to. */
  public interface Source {
    InputStream open() throws IOException;
  }

  private FileContents(String name, long size, Source source) {
    this.name = name;
    this.size = size;
    this.source = source;
  }

  /** Takes a file of so many bytes, as it is stored. */
  public static FileContents of(String name, long storedSize, Source stored) throws IOException {
    try (InputStream in = stored.open()) {
      if (((in.read() << 8) | in.read()) != GZIP_MAGIC) {
        return new FileContents(name, storedSize, stored);
      }
    }
    try (InputStream zipped = stored.open();
        InputStream in = unzipped(zipped)) {
      long size = in.transferTo(OutputStream.nullOutputStream());
      return new FileContents(name, size, () -> unzipped(stored.open()));
    } catch (EOFException e) {
      throw new IOException(name + ": cut short: the gzip data has no end", e);
    } catch (ZipException e) {
      throw new IOException(name + ": damaged gzip data: " + e.getMessage(), e);
    }
  }

  /** Takes a stream that can be read only once, and closes it. Its bytes stay in the heap. */
  public static FileContents of(String name, InputStream in) throws IOException {
    try (in) {
      byte[] bytes = in.readAllBytes();
      return of(name, bytes.length, () -> new ByteArrayInputStream(bytes));
    }
  }

  /** Takes a file or a pipe of this machine. */
  public static FileContents of(String file) throws IOException {
    Path path = Path.of(file);
    return Files.isRegularFile(path)
        ? of(file, Files.size(path), () -> new FileInputStream(file))
        : of(file, new FileInputStream(file));
  }

  /** Returns a new stream, which supports marks. */
  public InputStream open() throws IOException {
    return new BufferedInputStream(source.open(), BUFFER_BYTES);
  }

  private static InputStream unzipped(InputStream zipped) throws IOException {
    return new GZIPInputStream(zipped, BUFFER_BYTES);
  }
}
