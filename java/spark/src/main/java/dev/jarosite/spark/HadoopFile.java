package dev.jarosite.spark;

import dev.jarosite.horn.internal.AtomicFile;
import dev.jarosite.horn.internal.ModelStore;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.AccessControlException;

/**
 * A model on one of Hadoop's file systems.
 *
 * <p>HDFS replaces a file in one step, but object stores delete it and then rename. So a draft that
 * is complete first takes a known name, from which the next job finishes an interrupted save.
 */
final class HadoopFile implements ModelStore {
  private final FileSystem system;
  private final Path file;
  private final Path complete;

  private HadoopFile(FileSystem system, Path file) {
    this.system = system;
    this.file = file;
    this.complete = file.suffix(".complete.tmp");
  }

  /** A local file gets no checksum file of Hadoop's, which a job on threads would leave stale. */
  static ModelStore at(String name, Configuration configuration) throws IOException {
    FileSystem system = new Path(name).getFileSystem(configuration);
    Path file = system.makeQualified(new Path(name));
    return file.toUri().getScheme().equals("file")
        ? new AtomicFile(new File(file.toUri().getPath()).toPath())
        : new HadoopFile(system, file);
  }

  @Override
  public void prepare() throws IOException {
    if (exists() && system.getFileStatus(file).isDirectory()) {
      throw new IOException(file + ": wanted a file to write, got a folder");
    }
    try {
      if (system.exists(complete)) {
        move(complete, file);
      }
      Path draft = newDraft();
      system.create(draft, false).close();
      system.delete(draft, false);
    } catch (IOException e) {
      throw new IOException(file + ": cannot be written: " + e, e);
    }
  }

  @Override
  public boolean exists() throws IOException {
    return system.exists(file);
  }

  @Override
  public <T> T read(Parser<T> parser) throws IOException {
    long size = system.getFileStatus(file).getLen();
    try (InputStream in = system.open(file)) {
      return parser.parse(in, size);
    }
  }

  @Override
  public void replace(Contents contents) throws IOException {
    Path draft = newDraft();
    try {
      try (OutputStream out = system.create(draft, false)) {
        copyAccessTo(draft);
        contents.writeTo(out);
      }
      move(draft, complete);
    } catch (IOException e) {
      throw new IOException(file + ": not saved, and left as it was: " + e, e);
    } finally {
      system.delete(draft, false);
    }
    try {
      move(complete, file);
    } catch (IOException e) {
      throw new IOException(file + ": saved only as " + complete + ": " + e, e);
    }
  }

  @Override
  public String toString() {
    return file.toString();
  }

  private Path newDraft() {
    return file.suffix("." + UUID.randomUUID() + ".tmp");
  }

  private void move(Path from, Path to) throws IOException {
    FileUtil.rename(system, from, to, Options.Rename.OVERWRITE);
  }

  private void copyAccessTo(Path draft) throws IOException {
    if (!exists()) {
      return;
    }
    FileStatus old = system.getFileStatus(file);
    system.setPermission(draft, old.getPermission());
    try {
      system.setOwner(draft, null, old.getGroup());
      system.setOwner(draft, old.getOwner(), null);
    } catch (AccessControlException notAllowed) {
      // Only a member may choose a group, and only a superuser an owner.
    }
  }
}
