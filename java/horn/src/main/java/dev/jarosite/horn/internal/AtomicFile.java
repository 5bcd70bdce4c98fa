package dev.jarosite.horn.internal;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.UUID;

/** A file of this machine that, whatever happens during a save, is either all old or all new. */
public final class AtomicFile implements ModelStore {
  private final Path file;

  /** Takes a file that need not exist. */
  public AtomicFile(Path file) {
    this.file = file;
  }

  @Override
  public void prepare() throws IOException {
    Path target = target();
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

  @Override
  public boolean exists() {
    return Files.exists(file);
  }

  @Override
  public <T> T read(Parser<T> parser) throws IOException {
    // A save may replace the file meanwhile, so its size must come from the open channel.
    try (SeekableByteChannel channel = Files.newByteChannel(file)) {
      return parser.parse(Channels.newInputStream(channel), channel.size());
    }
  }

  @Override
  public void replace(Contents contents) throws IOException {
    Path target = target();
    Path draft = draftOf(target);
    try {
      try (FileChannel channel = FileChannel.open(draft, CREATE_NEW, WRITE)) {
        copyAccess(target, draft);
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

  @Override
  public String toString() {
    return file.toString();
  }

  /** A link stays a link. */
  private Path target() throws IOException {
    return Files.exists(file) ? file.toRealPath() : file.toAbsolutePath();
  }

  private static Path draftOf(Path target) {
    return target.resolveSibling(target.getFileName() + "." + UUID.randomUUID() + ".tmp");
  }

  private static void copyAccess(Path target, Path draft) throws IOException {
    PosixFileAttributeView access = Files.getFileAttributeView(draft, PosixFileAttributeView.class);
    if (access == null || !Files.exists(target)) {
      return;
    }
    PosixFileAttributes old = Files.readAttributes(target, PosixFileAttributes.class);
    if (!old.permissions().equals(access.readAttributes().permissions())) {
      access.setPermissions(old.permissions());
    }
    try {
      access.setGroup(old.group());
      access.setOwner(old.owner());
    } catch (FileSystemException notAllowed) {
      // Only a member may choose a group, and only root an owner. Others save a file of their own.
    }
  }
}
