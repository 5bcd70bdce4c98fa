package dev.jarosite.internal;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Finds and loads the native library: the file that a property names, or else the jar's copy. */
final class Loader {
  /** The version that the library must report. */
  static final String VERSION = "0.1.0";

  private static final String LIBRARY_PROPERTY = "jarosite.library";
  private static final String CACHE_PROPERTY = "jarosite.cache";
  private static final String JAVACPP_CACHE_PROPERTY = "org.bytedeco.javacpp.cachedir";
  private static final String JAVACPP_CAMEL_CASE_PROPERTY = "org.bytedeco.javacpp.cacheDir";
  private static final File HOME_FOLDER =
      new File(System.getProperty("user.home"), ".cache/jarosite");
  private static final Path LASTING_TEMPORARY_FOLDER = Path.of("/var/tmp");

  /** A JVM lets only one class loader load a file, so each further one takes the next copy. */
  private static final int MOST_COPIES = 256;

  private final String fileName = System.mapLibraryName("jarosite");
  private final List<String> failures = new ArrayList<>();

  private Loader() {}

  static void load() {
    Loader loader = new Loader();
    String named = System.getProperty(LIBRARY_PROPERTY);
    if (!(named == null ? loader.loadFromJar() : loader.loadNamed(Path.of(named)))) {
      throw new UnsatisfiedLinkError(
          String.format(
              "Jarosite could not load its native library. Tried:%n  %s%n"
                  + "Set -D%s to a library file, or -D%s to a folder that may hold programs.",
              String.join(System.lineSeparator() + "  ", loader.failures),
              LIBRARY_PROPERTY,
              CACHE_PROPERTY));
    }
    String version = libraryVersion();
    if (!version.equals(VERSION)) {
      throw new UnsatisfiedLinkError(
          "wanted version " + VERSION + " of Jarosite's native library, got " + version);
    }
  }

  /** Returns the resource folder's name for a system, such as {@code linux-x86_64}. */
  static String platform(String osName, String osArch) {
    String os = osName.toLowerCase(Locale.ROOT).replace(" ", "");
    if (os.startsWith("mac")) {
      os = "macosx";
    } else if (os.startsWith("windows")) {
      os = "windows";
    }
    String arch = osArch.toLowerCase(Locale.ROOT);
    return os + "-" + arch.replace("amd64", "x86_64").replace("aarch64", "arm64");
  }

  private static String libraryVersion() {
    try {
      return NativeOps.version();
    } catch (UnsatisfiedLinkError e) {
      throw new UnsatisfiedLinkError(
          "The native library has no methods for "
              + NativeOps.class.getName()
              + ". It must be Jarosite's, and a shaded jar must not relocate Jarosite's packages.");
    }
  }

  private boolean loadNamed(Path file) {
    try {
      System.load(file.toAbsolutePath().toString());
      return true;
    } catch (UnsatisfiedLinkError e) {
      if (!isTakenByAnotherClassLoader(e)) {
        return failed(file, e);
      }
    }
    try {
      return loadCopy(new LibraryFile(file.toUri().toURL()));
    } catch (IOException e) {
      return failed(file, e);
    }
  }

  private boolean loadFromJar() {
    String platform = platform(System.getProperty("os.name"), System.getProperty("os.arch"));
    String resource = "/dev/jarosite/native/" + platform + "/" + fileName;
    URL packed = Loader.class.getResource(resource);
    try {
      if (packed == null) {
        return failed(
            resource,
            "not on the class path, so the jar was built without "
                + platform
                + ", or shaded with Jarosite's packages relocated");
      }
      return loadCopy(new LibraryFile(packed));
    } catch (IOException e) {
      return failed(resource, e);
    }
  }

  private boolean loadCopy(LibraryFile library) {
    String chosen = System.getProperty(CACHE_PROPERTY);
    for (Path folder : chosen == null ? usualFolders() : List.of(Path.of(chosen))) {
      try {
        PrivateFolder cache = PrivateFolder.create(folder);
        if (chosen == null) {
          cache.checkParents();
        }
        loadFirstFreeCopy(new LibraryCache(cache, fileName, library));
        if (!folder.toFile().equals(HOME_FOLDER)) {
          shareWithJavaCpp(cache);
        }
        return true;
      } catch (IOException | UnsatisfiedLinkError | SecurityException e) {
        failed(folder, e);
      }
    }
    return false;
  }

  private static void loadFirstFreeCopy(LibraryCache cache) throws IOException {
    for (int copy = 0; ; copy++) {
      try {
        System.load(cache.file(copy).toString());
        return;
      } catch (UnsatisfiedLinkError e) {
        if (copy == MOST_COPIES || !isTakenByAnotherClassLoader(e)) {
          throw e;
        }
      }
    }
  }

  /**
   * ND4J needs JavaCPP's library too. Without a home, JavaCPP would unpack it to the temporary
   * folder, whether or not that is private and may hold programs.
   */
  private static void shareWithJavaCpp(PrivateFolder cache) {
    if (System.getProperty(JAVACPP_CAMEL_CASE_PROPERTY) == null) {
      String folder = cache.path().resolve("javacpp").toString();
      System.getProperties().putIfAbsent(JAVACPP_CACHE_PROPERTY, folder);
    }
  }

  private static List<Path> usualFolders() {
    String name = "jarosite-" + System.getProperty("user.name").replaceAll("[^\\w.-]", "_");
    List<Path> folders = new ArrayList<>();
    // A user with no account entry, as in many containers, has the home "?".
    if (HOME_FOLDER.isAbsolute()) {
      folders.add(HOME_FOLDER.toPath());
    }
    folders.add(Path.of(System.getProperty("java.io.tmpdir"), name));
    // Hardened systems often forbid programs in one temporary folder and not in the other.
    if (Files.isDirectory(LASTING_TEMPORARY_FOLDER)) {
      folders.add(LASTING_TEMPORARY_FOLDER.resolve(name));
    }
    return folders;
  }

  private static boolean isTakenByAnotherClassLoader(UnsatisfiedLinkError e) {
    return String.valueOf(e.getMessage()).contains("in another classloader");
  }

  private boolean failed(Object place, Object reason) {
    failures.add(place + ": " + reason);
    return false;
  }
}
