package dev.jarosite.horn.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files of this machine. */
final class LocalStorage implements Storage {
  @Override
  public List<String> list(String path) throws IOException {
    if (!Files.isDirectory(Path.of(path))) {
      return List.of(path);
    }
    try (Stream<Path> files = Files.list(Path.of(path))) {
      return files
          .filter(file -> Storage.holdsData(file.getFileName().toString()))
          .map(Path::toString)
          .collect(Collectors.toList());
    }
  }

  @Override
  public Table open(String file) throws IOException {
    return TableFormats.open(FileContents.of(file));
  }
}
