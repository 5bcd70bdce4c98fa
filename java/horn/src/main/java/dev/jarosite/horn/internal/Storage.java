package dev.jarosite.horn.internal;

import java.io.IOException;
import java.util.List;

/** A file system. */
public interface Storage {
  /** Returns a file itself, or the files in a folder for which {@link #holdsData} is true. */
  List<String> list(String path) throws IOException;

  /** Opens a file that {@link #list} gave. */
  Table open(String file) throws IOException;

  /** Leaves out hidden files, and markers such as Hadoop's {@code _SUCCESS}. */
  static boolean holdsData(String fileName) {
    return !fileName.startsWith(".") && !fileName.startsWith("_");
  }
}
