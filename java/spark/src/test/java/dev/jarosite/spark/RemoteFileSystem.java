package dev.jarosite.spark;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** Local files under a scheme that only Hadoop knows. As on HDFS, a rename replaces nothing. */
public final class RemoteFileSystem extends RawLocalFileSystem {
  @Override
  public URI getUri() {
    return URI.create("remote:///");
  }

  /** The superclass reads permissions only under its own scheme. */
  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FileStatus plain = super.getFileStatus(path);
    PosixFileAttributes access =
        Files.readAttributes(pathToFile(path).toPath(), PosixFileAttributes.class);
    return new FileStatus(
        plain.getLen(),
        plain.isDirectory(),
        1,
        plain.getBlockSize(),
        0,
        0,
        FsPermission.valueOf("-" + PosixFilePermissions.toString(access.permissions())),
        access.owner().getName(),
        access.group().getName(),
        plain.getPath());
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    return !exists(to) && super.rename(from, to);
  }
}
