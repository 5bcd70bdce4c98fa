package dev.jarosite.nd4j.internal.array;

import org.nd4j.linalg.profiler.OpProfiler;
import org.nd4j.linalg.profiler.ProfilerConfig;

/** What ND4J's profiler currently asks of a backend. */
public final class Profiling {
  private static final OpProfiler PROFILER = OpProfiler.getInstance();

  private Profiling() {}

  /** Returns whether the profiler must see an object for every op. */
  public static boolean isActive() {
    ProfilerConfig config = PROFILER.getConfig();
    return config != null
        && (config.isCheckForNAN()
            || config.isCheckForINF()
            || config.isStackTrace()
            || config.isCheckElapsedTime()
            || config.isNativeStatistics()
            || config.isNotOptimalTAD()
            || config.isNotOptimalArguments());
  }

  /** Returns whether ops must refuse arrays that have outlived their workspace scope. */
  static boolean checksWorkspaces() {
    ProfilerConfig config = PROFILER.getConfig();
    return config != null && config.isCheckWorkspaces();
  }
}
