package dev.jarosite.horn.internal;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** Examples in files. */
public final class FileSet implements TrainingSet, Serializable {
  private static final long serialVersionUID = 1;

  private final String rows;
  private final String labels;

  /** Takes a file or a folder of rows and null, or a file of features and one of labels. */
  public FileSet(String rows, String labels) {
    this.rows = rows;
    this.labels = labels;
  }

  /** Returns, in order, the sets that can be opened apart. */
  public List<FileSet> parts(Storage storage) throws IOException {
    if (labels != null) {
      return List.of(new FileSet(onlyFile(storage, rows), onlyFile(storage, labels)));
    }
    List<FileSet> parts = new ArrayList<>();
    storage.list(rows).stream().sorted().forEach(file -> parts.add(new FileSet(file, null)));
    if (parts.isEmpty()) {
      throw new IOException(rows + ": wanted files of examples, got none");
    }
    return parts;
  }

  /** Opens one of the {@link #parts}. */
  public Examples open(Storage storage, ExampleFormat format) throws IOException {
    Table table = storage.open(rows);
    try {
      return new Examples(format, table, labels == null ? null : storage.open(labels));
    } catch (IOException | RuntimeException e) {
      table.close();
      throw e;
    }
  }

  @Override
  public List<float[]> readAll(ExampleFormat format) throws IOException {
    Storage storage = new LocalStorage();
    List<float[]> examples = new ArrayList<>();
    for (FileSet part : parts(storage)) {
      examples.addAll(part.open(storage, format).drain());
    }
    return examples;
  }

  /** Nothing would show whether several files of features and of labels are in step. */
  private static String onlyFile(Storage storage, String path) throws IOException {
    List<String> files = storage.list(path);
    if (files.size() != 1) {
      throw new IOException(
          path + ": with features and labels apart, wanted one file, got " + files.size());
    }
    return files.get(0);
  }
}
