package dev.jarosite.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.UUID;

/**
 * Loads a library on Linux from a folder that others can write, such as a Kubernetes {@code
 * emptyDir}. The copy is deleted before it is filled, and is loaded through its descriptor, so
 * there is no name under which another user could swap it.
 */
final class UnnamedCopy {
  private static final Path DESCRIPTORS = Path.of("/proc/self/fd");

  /**
   * The JVM resolves a descriptor's link, which reads "NAME (deleted)", and would load a file that
   * somebody made under that name. After a name of this length there can be none.
   */
  private static final int LONGEST_NAME = 255;

  /** The system knows a library by its path, so no other may get this descriptor's number. */
  @SuppressWarnings("UnusedVariable")
  private static FileChannel loaded;

  private UnnamedCopy() {}

  static boolean isPossible() {
    return Files.isDirectory(DESCRIPTORS);
  }

  static void load(Path folder, LibraryFile library) throws IOException {
    String unique = "jarosite-" + UUID.randomUUID();
    String name = unique + "_".repeat(LONGEST_NAME - unique.length());
    FileChannel copy =
        FileChannel.open(
            folder.resolve(name),
            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("r-x------")));
    try {
      Files.delete(folder.resolve(name));
      Path descriptor = descriptorOf(name + " (deleted)");
      for (ByteBuffer bytes = ByteBuffer.wrap(library.read()); bytes.hasRemaining(); ) {
        copy.write(bytes);
      }
      System.load(descriptor.toString());
      loaded = copy;
    } catch (IOException | RuntimeException | LinkageError e) {
      copy.close();
      throw e;
    }
  }

  private static Path descriptorOf(String name) throws IOException {
    try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(DESCRIPTORS)) {
      for (Path descriptor : descriptors) {
        try {
          if (Files.readSymbolicLink(descriptor).endsWith(name)) {
            return descriptor;
          }
        } catch (NoSuchFileException e) {
          // Another thread has closed that one.
        }
      }
    }
    throw new IOException("the copy was moved, or this file system renames what is deleted");
  }
}
