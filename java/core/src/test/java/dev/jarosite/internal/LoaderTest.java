package dev.jarosite.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class LoaderTest {
  private static final byte[] LIBRARY = {1, 2, 3};
  private static final String JAVACPP_CACHE = "org.bytedeco.javacpp.cachedir";

  @TempDir Path folder;

  @Test
  void namesPlatformsAsTheBuildDoes() {
    assertEquals("linux-x86_64", Loader.platform("Linux", "amd64", false));
    assertEquals("linux-musl-arm64", Loader.platform("Linux", "aarch64", true));
    assertEquals("macosx-arm64", Loader.platform("Mac OS X", "aarch64", false));
    assertEquals("windows-x86_64", Loader.platform("Windows 11", "amd64", false));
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

  private LibraryCache cache() throws IOException {
    URL source = Files.write(folder.resolve("source"), LIBRARY).toUri().toURL();
    return new LibraryCache(PrivateFolder.create(folder), "library", new LibraryFile(source));
  }

  @Test
  void replacesADamagedCopy() throws IOException {
    LibraryCache cache = cache();
    Files.write(cache.file(0), new byte[] {1, 2, 4});
    assertArrayEquals(LIBRARY, Files.readAllBytes(cache.file(0)));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void replacesACopyThatOthersCanWrite() throws IOException {
    LibraryCache cache = cache();
    openToAll(cache.file(0));
    assertEquals(
        "rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(cache.file(0))));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void refusesAFolderThatOthersCanWriteOrReplace() throws IOException {
    PrivateFolder inner = PrivateFolder.create(folder.resolve("inner"));
    Path link = Files.createSymbolicLink(folder.resolve("link"), inner.path());
    assertThrows(IOException.class, () -> PrivateFolder.create(link));
    inner.checkParents();
    openToAll(folder);
    assertThrows(IOException.class, inner::checkParents);
    assertThrows(IOException.class, () -> PrivateFolder.create(folder));
  }

  @Test
  void jvmsWithoutAUsableHomeStartTogetherAndShareOneCopy() throws Exception {
    Path home = Files.createFile(folder.resolve("home"));
    Path temporary = Files.createDirectory(folder.resolve("temporary"));
    List<Process> jvms = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      jvms.add(start("-Duser.home=" + home, "-Djava.io.tmpdir=" + temporary));
    }
    for (Process jvm : jvms) {
      assertTrue(outputOf(jvm).endsWith(Loader.VERSION));
    }
    try (Stream<Path> files = Files.walk(temporary)) {
      assertEquals(1, files.filter(Files::isRegularFile).count());
    }
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void javaCppFollowsToAFolderOutsideTheHomeUnlessItWasGivenOne() throws Exception {
    String cache = "-Djarosite.cache=" + folder;
    assertTrue(outputOf(start(cache)).contains(folder.toRealPath().resolve("javacpp") + " "));
    assertTrue(outputOf(start(cache, "-D" + JAVACPP_CACHE + "=mine")).contains("mine "));
    assertTrue(outputOf(start("-Duser.home=" + folder)).contains("null "));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void loadsFromAFolderThatOthersCanWriteAndLeavesNoFile() throws Exception {
    openToAll(folder);
    String output = outputOf(start("-Djarosite.cache=" + folder));
    assertTrue(output.endsWith(" " + Loader.VERSION), output);
    try (Stream<Path> files = Files.walk(folder)) {
      assertEquals(0, files.filter(Files::isRegularFile).count());
    }
  }

  @Test
  void anInstalledLibraryServesWhereNoFolderDoes() throws Exception {
    String name = System.mapLibraryName("jarosite");
    String platform = System.getProperty("jarosite.test.platform");
    try (InputStream packed =
        Loader.class.getResourceAsStream("/dev/jarosite/native/" + platform + "/" + name)) {
      Files.copy(packed, folder.resolve(name));
    }
    Path file = Files.createFile(folder.resolve("no-folder"));
    String output = outputOf(start("-Djarosite.cache=" + file, "-Djava.library.path=" + folder));
    assertTrue(output.endsWith(" " + Loader.VERSION), output);
  }

  @Test
  void aFailureSaysWhatWasTriedAndWhatToSet() throws Exception {
    Path file = Files.createFile(folder.resolve("no-folder"));
    String output = outputOf(start("-Djarosite.cache=" + file));
    assertTrue(output.contains(file + ": ") && output.contains("Set -Djarosite.library"), output);
    output = outputOf(start("-Dos.arch=sparc"));
    assertTrue(output.contains("-sparc, or shaded"), output);
  }

  /** The program of the JVMs that these tests start. */
  static final class PrintVersion {
    public static void main(String[] arguments) {
      String version = NativeOps.version();
      System.out.print(System.getProperty(JAVACPP_CACHE) + " " + version);
    }
  }

  private static Process start(String... options) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(options));
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), PrintVersion.class.getName()));
    return new ProcessBuilder(command).redirectErrorStream(true).start();
  }

  private static String outputOf(Process jvm) throws IOException {
    return new String(jvm.getInputStream().readAllBytes(), UTF_8);
  }

  private static void openToAll(Path file) throws IOException {
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxrwxrwx"));
  }
}
