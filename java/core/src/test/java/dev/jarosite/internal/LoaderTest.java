package dev.jarosite.internal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class LoaderTest {
  private static final byte[] LIBRARY = {1, 2, 3};

  @TempDir Path folder;

  @Test
  void namesPlatformsAsTheBuildDoes() {
    assertEquals("linux-x86_64", Loader.platform("Linux", "amd64"));
    assertEquals("macosx-arm64", Loader.platform("Mac OS X", "aarch64"));
    assertEquals("windows-x86_64", Loader.platform("Windows 11", "amd64"));
  }

  @Test
  void loadsInASecondClassLoader() throws Exception {
    assertEquals(Loader.VERSION, NativeOps.version());
    String[] entries = System.getProperty("java.class.path").split(File.pathSeparator, -1);
    URL[] urls = new URL[entries.length];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = Path.of(entries[i]).toUri().toURL();
    }
    try (URLClassLoader second = new URLClassLoader(urls, ClassLoader.getPlatformClassLoader())) {
      Class<?> ops = second.loadClass(NativeOps.class.getName());
      assertNotEquals(NativeOps.class, ops);
      assertEquals(Loader.VERSION, ops.getMethod("version").invoke(null));
    }
  }

  @Test
  void replacesADamagedCopy() throws IOException {
    LibraryCache cache = new LibraryCache(folder.resolve("cache"), "library", LIBRARY);
    Files.write(cache.file(0), new byte[] {1, 2, 4});
    assertArrayEquals(LIBRARY, Files.readAllBytes(cache.file(0)));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void refusesAFolderThatOthersCanWrite() throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThrows(IOException.class, () -> new LibraryCache(folder, "library", LIBRARY));
  }
}
