package dev.jarosite.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * A folder in which no other user can put or swap a file.
 *
 * <p>Windows has no owners and modes to check. There the home and the temporary folder are private
 * to a user as they come.
 */
final class PrivateFolder {
  private static final int ROOT = 0;
  private static final int NO_USER = -1;
  private static final int GROUP_OR_OTHERS_WRITE = 0b000_010_010;

  /** In a folder with this bit, such as /tmp, only an entry's owner can rename or remove it. */
  private static final int STICKY = 1 << 9;

  private final Path path;
  private final int user;

  private PrivateFolder(Path path, int user) {
    this.path = path;
    this.user = user;
  }

  /** Makes the folder if need be, and throws if it is a link, another user's, or open to others. */
  static PrivateFolder create(Path path) throws IOException {
    if (!path.getFileSystem().supportedFileAttributeViews().contains("unix")) {
      return new PrivateFolder(Files.createDirectories(path).toAbsolutePath(), NO_USER);
    }
    Files.createDirectories(
        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    // Links above it are resolved once, so that what is checked is what is used.
    Path absolute = path.toAbsolutePath();
    Path real = absolute.getParent().toRealPath().resolve(absolute.getFileName());
    if (Files.isSymbolicLink(real)) {
      throw new IOException("wanted a folder, got a link");
    }
    PrivateFolder folder = new PrivateFolder(real, ownerOfNewFile(real));
    if (!folder.isPrivate(real)) {
      throw new IOException("wanted a folder of this user's that no other can write");
    }
    return folder;
  }

  Path path() {
    return path;
  }

  /** Returns whether a file is this user's, and no other can write it. */
  boolean isPrivate(Path file) throws IOException {
    return user == NO_USER
        || (attribute(file, "uid") == user
            && (attribute(file, "mode") & GROUP_OR_OTHERS_WRITE) == 0);
  }

  /** Throws if another user could replace this folder, or one above it, with their own. */
  void checkParents() throws IOException {
    if (user == NO_USER) {
      return;
    }
    for (Path parent = path.getParent(); parent != null; parent = parent.getParent()) {
      int owner = attribute(parent, "uid");
      int mode = attribute(parent, "mode");
      boolean isOpen = (mode & GROUP_OR_OTHERS_WRITE) != 0 && (mode & STICKY) == 0;
      if (isOpen || (owner != user && owner != ROOT)) {
        throw new IOException("another user could replace what is in " + parent);
      }
    }
  }

  /** This finds the user's number even if the user has no name. */
  private static int ownerOfNewFile(Path folder) throws IOException {
    Path probe = Files.createTempFile(folder, "owner", null);
    try {
      return attribute(probe, "uid");
    } finally {
      Files.delete(probe);
    }
  }

  private static int attribute(Path file, String name) throws IOException {
    return (Integer) Files.getAttribute(file, "unix:" + name, LinkOption.NOFOLLOW_LINKS);
  }
}
