package dev.jarosite.horn;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;

/** Replaces a file so that, whatever happens meanwhile, it is either all old or all new. */
final class AtomicFile {
  private AtomicFile() {}

  /** Writes the new contents, and leaves the stream open. */
  interface Contents {
    void writeTo(OutputStream out) throws IOException;
  }

  /** Makes the file's folder, and throws if {@link #replace} is bound to fail. */
  static void prepare(Path file) throws IOException {
    Path target = target(file);
    if (Files.isDirectory(target)) {
      throw new IOException(file + ": wanted a file to write, got a folder");
    }
    try {
      if (!Files.isDirectory(target.getParent())) {
        Files.createDirectories(target.getParent());
      }
      Files.delete(Files.createFile(draftOf(target)));
    } catch (IOException e) {
      throw new IOException(file + ": cannot be written: " + e, e);
    }
  }

  static void replace(Path file, Contents contents) throws IOException {
    Path target = target(file);
    Path draft = draftOf(target);
    try {
      try (FileChannel channel = FileChannel.open(draft, CREATE_NEW, WRITE)) {
        contents.writeTo(Channels.newOutputStream(channel));
        channel.force(true);
      }
      Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new IOException(file + ": not saved, and left as it was: " + e, e);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** A link stays a link. */
  private static Path target(Path file) throws IOException {
    return Files.exists(file) ? file.toRealPath() : file.toAbsolutePath();
  }

  private static Path draftOf(Path target) {
    return target.resolveSibling(target.getFileName() + "." + UUID.randomUUID() + ".tmp");
  }
}
