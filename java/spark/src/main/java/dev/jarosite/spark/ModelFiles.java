package dev.jarosite.spark;

import dev.jarosite.Model;
import dev.jarosite.internal.NativeOps;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkFiles;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.SerializableConfiguration;

/**
 * The driver's own copy of a model's files, in a folder that Spark deletes as it stops. Scoring and
 * saving work from the copy, so a pipeline can be saved over the place that it was loaded from.
 */
final class ModelFiles {
  /** Tells this copy from any other, as the same path may hold another model later. */
  final String identity = UUID.randomUUID().toString();

  /** The name of the file or the folder to load. */
  final String entry;

  private final File folder;
  private final List<String> names = new ArrayList<>();

  /** Null for a model that came as bytes. */
  private AtPath origin;

  private Broadcast<Map<String, byte[]>> broadcast;

  /** Opens a model's files, by their paths down from the folder that holds its entry. */
  interface Source extends Serializable {
    InputStream open(String name) throws IOException;
  }

  private ModelFiles(String entry) throws IOException {
    this.entry = entry;
    this.folder = newFolder();
  }

  static ModelFiles of(byte[] bytes) throws IOException {
    ModelFiles files = new ModelFiles("model");
    files.add(name -> new ByteArrayInputStream(bytes), files.entry);
    return files;
  }

  /** Copies a folder, or a file with the external data that it names. */
  static ModelFiles at(String location, Configuration configuration) throws IOException {
    FileSystem system = new Path(location).getFileSystem(configuration);
    FileStatus status = system.getFileStatus(new Path(location));
    if (status.isFile() && status.getPath().getName().equals("saved_model.pb")) {
      status = system.getFileStatus(status.getPath().getParent());
    }
    ModelFiles files = new ModelFiles(status.getPath().getName());
    files.origin = new AtPath(status.getPath().getParent(), configuration);
    files.addAll(system, status, files.entry);
    if (status.isFile()) {
      for (String name : NativeOps.modelCompanions(files.local().toString())) {
        files.add(files.origin, name);
      }
    }
    return files;
  }

  private void addAll(FileSystem system, FileStatus status, String name) throws IOException {
    if (status.isFile()) {
      add(origin, name);
      return;
    }
    Files.createDirectories(new File(folder, name).toPath());
    for (FileStatus inner : system.listStatus(status.getPath())) {
      addAll(system, inner, name + "/" + inner.getPath().getName());
    }
  }

  private void add(Source source, String name) throws IOException {
    if (!names.contains(name)) {
      fetch(source, name, folder);
      names.add(name);
    }
  }

  /** Returns the path to load, which is gone once Spark has stopped. */
  File local() {
    return new File(folder, entry);
  }

  /** Returns where an executor gets the files from. Those that came as bytes are broadcast. */
  synchronized Shipment ship(JavaSparkContext spark, boolean byBroadcast) throws IOException {
    if (!byBroadcast && origin != null) {
      return new Shipment(entry, names, origin);
    }
    if (broadcast == null) {
      Map<String, byte[]> contents = new HashMap<>();
      for (String name : names) {
        File file = new File(folder, name);
        if (file.length() >= Integer.MAX_VALUE - Long.BYTES) {
          throw new IOException("wanted " + name + " under 2 GiB: call setBroadcast(false)");
        }
        contents.put(name, Files.readAllBytes(file.toPath()));
      }
      broadcast = spark.broadcast(contents);
    }
    Broadcast<Map<String, byte[]>> shared = broadcast;
    return new Shipment(entry, names, name -> new ByteArrayInputStream(shared.value().get(name)));
  }

  void saveIn(Path target, Configuration configuration) throws IOException {
    FileSystem system = target.getFileSystem(configuration);
    for (String name : names) {
      try (OutputStream out = system.create(below(target, name))) {
        Files.copy(new File(folder, name).toPath(), out);
      }
    }
  }

  /** A name stays a name, even one that looks like a URI. */
  static Path below(Path folder, String name) {
    return new Path(folder, new Path(null, null, "./" + name));
  }

  private static File newFolder() throws IOException {
    File root = new File(SparkFiles.getRootDirectory()).getAbsoluteFile();
    return Files.createTempDirectory(root.toPath(), "jarosite-model").toFile();
  }

  private static void fetch(Source source, String name, File folder) throws IOException {
    File file = new File(folder, name);
    Files.createDirectories(file.getParentFile().toPath());
    try (InputStream in = source.open(name)) {
      Files.copy(in, file.toPath());
    }
  }

  /** What an executor needs to make a copy of its own. */
  static final class Shipment implements Serializable {
    private static final long serialVersionUID = 1;

    private final String entry;
    private final String[] names;
    private final Source source;

    private Shipment(String entry, List<String> names, Source source) {
      this.entry = entry;
      this.names = names.toArray(new String[0]);
      this.source = source;
    }

    /** Loads from a copy that is then deleted, since a loaded model reads no file. */
    Model load(ModelChoice choice) throws IOException {
      File folder = newFolder();
      try {
        for (String name : names) {
          fetch(source, name, folder);
        }
        return choice.load(new File(folder, entry));
      } finally {
        FileUtil.fullyDelete(folder);
      }
    }
  }

  private static final class AtPath implements Source {
    private static final long serialVersionUID = 1;

    private final String folder;
    private final SerializableConfiguration configuration;

    AtPath(Path folder, Configuration configuration) {
      this.folder = folder.toString();
      this.configuration = new SerializableConfiguration(configuration);
    }

    @Override
    public InputStream open(String name) throws IOException {
      Path path = below(new Path(folder), name);
      return path.getFileSystem(configuration.value()).open(path);
    }
  }
}
