package dev.jarosite.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * Keeps copies of a library, named by its content, in a folder that only this user can write.
 *
 * <p>The checksum keeps versions apart and finds damage. Trust rests on the folder being private.
 */
final class LibraryCache {
  private final PrivateFolder folder;
  private final String fileName;
  private final LibraryFile library;

  LibraryCache(PrivateFolder folder, String fileName, LibraryFile library) {
    this.folder = folder;
    this.fileName = Long.toHexString(library.checksum()) + "-" + fileName;
    this.library = library;
  }

  /** Returns the numbered copy, written now if it is absent, damaged or open to others. */
  Path file(int copy) throws IOException {
    Path file = folder.path().resolve(copy + "-" + fileName);
    if (isIntact(file)) {
      return file;
    }
    // Renaming a finished file means that JVMs which start together never see half of one.
    Path partial = Files.createTempFile(folder.path(), "partial", null);
    try {
      Files.write(partial, library.read());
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
        && folder.isPrivate(file)
        && library.matches(Files.readAllBytes(file));
  }
}
