package dev.jarosite.spark;

import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.Examples;
import dev.jarosite.horn.internal.FileContents;
import dev.jarosite.horn.internal.FileSet;
import dev.jarosite.horn.internal.Storage;
import dev.jarosite.horn.internal.Table;
import dev.jarosite.horn.internal.TableFormats;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.SerializableConfiguration;
import org.apache.spark.util.TaskCompletionListener;

/** The files that Hadoop reaches. */
final class HadoopStorage implements Storage, Serializable {
  private static final long serialVersionUID = 1;

  private final SerializableConfiguration configuration;

  /** The driver's, since each executor works in a folder of its own. */
  private final String workingFolder;

  HadoopStorage(Configuration configuration) throws IOException {
    this.configuration = new SerializableConfiguration(configuration);
    this.workingFolder = FileSystem.get(configuration).getWorkingDirectory().toString();
  }

  /** Returns the examples of some files, each of which one task reads. */
  JavaRDD<float[]> read(JavaSparkContext spark, FileSet files, ExampleFormat format)
      throws IOException {
    List<FileSet> parts = files.parts(this);
    return spark
        .parallelize(parts, parts.size())
        .flatMap(part -> closedWithTask(part.open(this, format)));
  }

  @Override
  public List<String> list(String name) throws IOException {
    Path path = new Path(workingFolder, name);
    FileSystem system = path.getFileSystem(configuration.value());
    if (system.getFileStatus(path).isFile()) {
      return List.of(name);
    }
    List<String> files = new ArrayList<>();
    for (FileStatus file : system.listStatus(path, each -> Storage.holdsData(each.getName()))) {
      files.add(file.getPath().toString());
    }
    return files;
  }

  @Override
  public Table open(String file) throws IOException {
    Path path = new Path(workingFolder, file);
    FileSystem system = path.getFileSystem(configuration.value());
    long size = system.getFileStatus(path).getLen();
    FileContents contents = FileContents.of(file, size, () -> system.open(path));
    return TableFormats.isSequenceFile(contents)
        ? SequenceTable.open(contents, configuration.value())
        : TableFormats.open(contents);
  }

  private static Examples closedWithTask(Examples examples) {
    TaskCompletionListener closing =
        task -> {
          try {
            examples.close();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    TaskContext.get().addTaskCompletionListener(closing);
    return examples;
  }
}
