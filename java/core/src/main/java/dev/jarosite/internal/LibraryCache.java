package dev.jarosite.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * Keeps copies of a library, named by its content, in a folder that only this user can write.
 *
 * <p>The checksum only keeps versions apart. A copy is trusted after a comparison of every byte.
 */
final class LibraryCache {
  private final Path folder;
  private final String fileName;
  private final byte[] library;

  LibraryCache(Path folder, String fileName, byte[] library) throws IOException {
    CRC32 checksum = new CRC32();
    checksum.update(library);
    this.folder = folder.toAbsolutePath();
    this.fileName = Long.toHexString(checksum.getValue()) + "-" + fileName;
    this.library = library;
    if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      createPrivateFolder();
    } else {
      Files.createDirectories(folder);
    }
  }

  /** Returns the numbered copy, written now if it is absent or damaged. */
  Path file(int copy) throws IOException {
    Path file = folder.resolve(copy + "-" + fileName);
    if (isIntact(file)) {
      return file;
    }
    // Renaming a finished file means that JVMs which start together never see half of one.
    Path partial = Files.createTempFile(folder, "partial", null);
    try {
      Files.write(partial, library);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      // Windows refuses to replace a copy that a faster JVM has loaded meanwhile.
      if (!isIntact(file)) {
        throw e;
      }
    } finally {
      Files.deleteIfExists(partial);
    }
    return file;
  }

  private boolean isIntact(Path file) throws IOException {
    return Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
        && Arrays.equals(Files.readAllBytes(file), library);
  }

  private void createPrivateFolder() throws IOException {
    Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    PosixFileAttributes attributes =
        Files.readAttributes(folder, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    if (!attributes.isDirectory()
        || attributes.permissions().contains(PosixFilePermission.GROUP_WRITE)
        || attributes.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
      throw new IOException("wanted a folder that only its owner can write, and not a link");
    }
    // The owner of a new file is this user, even one who has no name.
    Path probe = Files.createTempFile(folder, "owner", null);
    try {
      if (!Files.getOwner(probe).equals(attributes.owner())) {
        throw new IOException("wanted a folder of this user, got one of " + attributes.owner());
      }
    } finally {
      Files.delete(probe);
    }
  }
}
