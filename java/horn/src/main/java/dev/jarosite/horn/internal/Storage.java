package dev.jarosite.horn.internal;

import java.io.IOException;
import java.util.List;

/** A file system. */
public interface Storage {
  /** Returns a file itself, or the files under a folder by names for which {@link #holdsData}. */
  List<String> list(String path) throws IOException;

  /** Opens a file that {@link #list} gave. */
  Table open(String file) throws IOException;

  /**
   * Leaves out what Spark's own readers do: hidden files, copies under way, and markers such as
   * {@code _SUCCESS}, but not the partitions of a column such as {@code _day=3}.
   */
  static boolean holdsData(String fileName) {
    boolean isMarker = fileName.startsWith("_") && !fileName.contains("=");
    return !isMarker && !fileName.startsWith(".") && !fileName.endsWith("._COPYING_");
  }
}
