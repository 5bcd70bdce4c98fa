package dev.jarosite.horn.internal;

import java.io.IOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The files of this machine. */
public final class LocalStorage implements Storage {
  /** One letter before the colon is a drive of Windows. */
  private static final Pattern ADDRESS = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]+:/");

  /**
   * Takes a path or a {@code file:} URI.
   *
   * @throws IllegalArgumentException for any other URI, which Java would take for a folder's name
   */
  public static Path pathOf(String name) {
    if (name.startsWith("file:/")) {
      return Path.of(URI.create(name.replace(" ", "%20")));
    }
    if (ADDRESS.matcher(name).lookingAt()) {
      throw new IllegalArgumentException(
          "wanted a path on this machine, got "
              + name
              + ": a SparkHornJob reaches Hadoop's file systems");
    }
    return Path.of(name);
  }

  @Override
  public List<String> list(String name) throws IOException {
    List<String> files = new ArrayList<>();
    addFiles(pathOf(name), files);
    return files;
  }

  @Override
  public Table open(String file) throws IOException {
    return TableFormats.open(FileContents.of(file));
  }

  private static void addFiles(Path path, List<String> files) throws IOException {
    if (!Files.isDirectory(path)) {
      files.add(path.toString());
      return;
    }
    try (DirectoryStream<Path> entries =
        Files.newDirectoryStream(path, each -> Storage.holdsData(each.getFileName().toString()))) {
      for (Path entry : entries) {
        addFiles(entry, files);
      }
    }
  }
}
