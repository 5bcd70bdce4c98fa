package dev.jarosite.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLConnection;
import java.util.jar.JarEntry;
import java.util.zip.CRC32;

/**
 * The native library where it came from. A jar's index has its size and checksum, which spares
 * every start but the first the tenth of a second that unpacking takes.
 */
final class LibraryFile {
  private final URL source;
  private final long size;
  private final long checksum;

  LibraryFile(URL source) throws IOException {
    this.source = source;
    URLConnection connection = source.openConnection();
    JarEntry entry =
        connection instanceof JarURLConnection
            ? ((JarURLConnection) connection).getJarEntry()
            : null;
    if (entry != null && entry.getCrc() >= 0 && entry.getSize() >= 0) {
      size = entry.getSize();
      checksum = entry.getCrc();
    } else {
      byte[] bytes = read();
      size = bytes.length;
      checksum = checksumOf(bytes);
    }
  }

  long checksum() {
    return checksum;
  }

  byte[] read() throws IOException {
    try (InputStream in = source.openStream()) {
      return in.readAllBytes();
    }
  }

  boolean matches(byte[] copy) {
    return copy.length == size && checksumOf(copy) == checksum;
  }

  private static long checksumOf(byte[] bytes) {
    CRC32 checksum = new CRC32();
    checksum.update(bytes);
    return checksum.getValue();
  }
}
