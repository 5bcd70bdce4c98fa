package dev.jarosite.internal;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Finds and loads the native library: the file that a property names, or else the jar's copy, or
 * else one that is installed on {@code java.library.path}.
 */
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
    boolean isLoaded =
        named == null
            ? loader.loadFromJar() || loader.loadInstalled()
            : loader.loadNamed(Path.of(named));
    if (!isLoaded) {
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
  static String platform(String osName, String osArch, boolean isMusl) {
    String os = osName.toLowerCase(Locale.ROOT).replace(" ", "");
    if (os.startsWith("mac")) {
      os = "macosx";
    } else if (os.startsWith("windows")) {
      os = "windows";
    }
    String arch = osArch.toLowerCase(Locale.ROOT);
    arch = arch.replace("amd64", "x86_64").replace("aarch64", "arm64");
    return os + (isMusl ? "-musl-" : "-") + arch;
  }

  /**
   * Asks which linker the program names in its first page. A system may have both C libraries, and
   * the file that musl is mapped from has no fixed name.
   */
  private static boolean runsOnMusl() {
    try (InputStream program = new FileInputStream("/proc/self/exe")) {
      byte[] page = program.readNBytes(4096);
      return new String(page, StandardCharsets.ISO_8859_1).contains("/ld-musl-");
    } catch (IOException | SecurityException e) {
      return false;
    }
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
    String platform =
        platform(System.getProperty("os.name"), System.getProperty("os.arch"), runsOnMusl());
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

  /** This serves a container in which no folder can be both written and run from. */
  private boolean loadInstalled() {
    try {
      System.loadLibrary("jarosite");
      return true;
    } catch (UnsatisfiedLinkError | SecurityException e) {
      return failed("java.library.path", e);
    }
  }

  private boolean loadCopy(LibraryFile library) {
    String chosen = System.getProperty(CACHE_PROPERTY);
    if (chosen != null) {
      List<Path> folder = List.of(Path.of(chosen));
      return loadCached(library, folder, false) || loadUnnamed(library, folder);
    }
    List<Path> caches = new ArrayList<>();
    List<Path> open = temporaryFolders();
    for (Path temporary : open) {
      caches.add(ownFolderIn(temporary));
    }
    // A user with no account entry, as in many containers, has the home "?".
    if (HOME_FOLDER.isAbsolute()) {
      caches.add(0, HOME_FOLDER.toPath());
      open.add(HOME_FOLDER.toPath());
    }
    return loadCached(library, caches, true) || loadUnnamed(library, open);
  }

  private boolean loadUnnamed(LibraryFile library, List<Path> folders) {
    for (Path folder : UnnamedCopy.isPossible() ? folders : List.<Path>of()) {
      try {
        UnnamedCopy.load(folder, library);
      } catch (IOException | UnsatisfiedLinkError | SecurityException e) {
        failed("an unnamed file in " + folder, e);
        continue;
      }
      try {
        shareWithJavaCpp(PrivateFolder.create(ownFolderIn(folder)));
      } catch (IOException | SecurityException e) {
        // JavaCPP has folders of its own to try.
      }
      return true;
    }
    return false;
  }

  private boolean loadCached(LibraryFile library, List<Path> folders, boolean checksParents) {
    for (Path folder : folders) {
      try {
        PrivateFolder cache = PrivateFolder.create(folder);
        if (checksParents) {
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

  private static List<Path> temporaryFolders() {
    List<Path> folders = new ArrayList<>();
    folders.add(Path.of(System.getProperty("java.io.tmpdir")));
    // Hardened systems often forbid programs in one temporary folder and not in the other.
    if (Files.isDirectory(LASTING_TEMPORARY_FOLDER)) {
      folders.add(LASTING_TEMPORARY_FOLDER);
    }
    return folders;
  }

  private static Path ownFolderIn(Path shared) {
    return shared.resolve(
        "jarosite-" + System.getProperty("user.name").replaceAll("[^\\w.-]", "_"));
  }

  private static boolean isTakenByAnotherClassLoader(UnsatisfiedLinkError e) {
    return String.valueOf(e.getMessage()).contains("in another classloader");
  }

  private boolean failed(Object place, Object reason) {
    failures.add(place + ": " + reason);
    return false;
  }
}
