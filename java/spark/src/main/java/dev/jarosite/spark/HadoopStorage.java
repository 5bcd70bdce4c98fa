package dev.jarosite.spark;

import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.Examples;
import dev.jarosite.horn.internal.FileContents;
import dev.jarosite.horn.internal.FileSet;
import dev.jarosite.horn.internal.Storage;
import dev.jarosite.horn.internal.Table;
import dev.jarosite.horn.internal.TableFormats;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathFilter;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.io.compress.GzipCodec;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.SerializableConfiguration;
import org.apache.spark.util.TaskCompletionListener;

/** The files that Hadoop reaches. */
final class HadoopStorage implements Storage, Serializable {
  private static final long serialVersionUID = 1;
  private static final PathFilter HOLDS_DATA = path -> Storage.holdsData(path.getName());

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

  /** Also takes a glob, unless a file has that very name. */
  @Override
  public List<String> list(String name) throws IOException {
    Path path = new Path(workingFolder, name);
    FileSystem system = path.getFileSystem(configuration.value());
    FileStatus[] found =
        system.exists(path)
            ? new FileStatus[] {system.getFileStatus(path)}
            : system.globStatus(path, HOLDS_DATA);
    if (found == null || found.length == 0) {
      throw new FileNotFoundException(system.makeQualified(path) + ": there is no such file");
    }
    if (found[0].isFile() && found[0].getPath().equals(system.makeQualified(path))) {
      return List.of(name);
    }
    List<String> files = new ArrayList<>();
    addFiles(system, found, files);
    return files;
  }

  @Override
  public Table open(String file) throws IOException {
    Path path = new Path(workingFolder, file);
    FileSystem system = path.getFileSystem(configuration.value());
    CompressionCodec codec = new CompressionCodecFactory(configuration.value()).getCodec(path);
    // Gzip is told by its contents, as on threads.
    FileContents contents =
        codec == null || codec instanceof GzipCodec
            ? FileContents.of(file, system.getFileStatus(path).getLen(), () -> system.open(path))
            : unpacked(file, () -> CodecStream.open(codec, system.open(path)));
    return TableFormats.isSequenceFile(contents)
        ? SequenceTable.open(contents, configuration.value())
        : TableFormats.open(contents);
  }

  private static void addFiles(FileSystem system, FileStatus[] entries, List<String> files)
      throws IOException {
    for (FileStatus entry : entries) {
      if (entry.isDirectory()) {
        addFiles(system, system.listStatus(entry.getPath(), HOLDS_DATA), files);
      } else {
        files.add(entry.getPath().toString());
      }
    }
  }

  /** Reads the file to its end first, for its size and so that damage cannot pass for data. */
  private static FileContents unpacked(String file, FileContents.Source source) throws IOException {
    long size;
    try (InputStream in = source.open()) {
      size = in.transferTo(OutputStream.nullOutputStream());
    } catch (EOFException e) {
      throw new IOException(file + ": cut short: the compressed data has no end", e);
    } catch (IOException | RuntimeException e) {
      // Some codecs report damage with unchecked exceptions.
      throw new IOException(file + ": cannot be unpacked: " + e, e);
    }
    return FileContents.of(file, size, source);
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
