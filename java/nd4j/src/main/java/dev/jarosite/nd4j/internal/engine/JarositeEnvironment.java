package dev.jarosite.nd4j.internal.engine;

import dev.jarosite.internal.NativeOps;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.nd4j.linalg.factory.Environment;

/**
 * What {@code Nd4j.getEnvironment()} returns. The thread counts size the engine's pool, and {@link
 * #allowHelpers} switches DL4J's fused layers. The rest tune libnd4j or a GPU, and are only kept so
 * that they read back.
 */
public final class JarositeEnvironment implements Environment {
  private static final JarositeEnvironment INSTANCE = new JarositeEnvironment();
  private static final long NO_LIMIT = 0;

  private final Map<Integer, Long> groupLimits = new ConcurrentHashMap<>();
  private final Map<Integer, Long> deviceLimits = new ConcurrentHashMap<>();
  private volatile boolean verbose;
  private volatile boolean debug;
  private volatile boolean profiling;
  private volatile boolean detectingLeaks;
  private volatile boolean helpersAllowed = true;
  private volatile int tadThreshold = 1;
  private volatile int elementwiseThreshold = 1024;

  private JarositeEnvironment() {}

  public static JarositeEnvironment getInstance() {
    return INSTANCE;
  }

  @Override
  public boolean isCPU() {
    return true;
  }

  @Override
  public int maxThreads() {
    return NativeOps.threads();
  }

  /** Ignores a count below 1, as stock does. */
  @Override
  public void setMaxThreads(int count) {
    if (count > 0) {
      NativeOps.setThreads(count);
    }
  }

  @Override
  public int maxMasterThreads() {
    return maxThreads();
  }

  @Override
  public void setMaxMasterThreads(int count) {
    setMaxThreads(count);
  }

  @Override
  public boolean helpersAllowed() {
    return helpersAllowed;
  }

  @Override
  public void allowHelpers(boolean allowed) {
    helpersAllowed = allowed;
  }

  @Override
  public int blasMajorVersion() {
    return 0;
  }

  @Override
  public int blasMinorVersion() {
    return 0;
  }

  @Override
  public int blasPatchVersion() {
    return 0;
  }

  @Override
  public boolean isVerbose() {
    return verbose;
  }

  @Override
  public void setVerbose(boolean verbose) {
    this.verbose = verbose;
  }

  @Override
  public boolean isDebug() {
    return debug;
  }

  @Override
  public void setDebug(boolean debug) {
    this.debug = debug;
  }

  @Override
  public boolean isDebugAndVerbose() {
    return debug && verbose;
  }

  @Override
  public boolean isProfiling() {
    return profiling;
  }

  @Override
  public void setProfiling(boolean profiling) {
    this.profiling = profiling;
  }

  @Override
  public boolean isDetectingLeaks() {
    return detectingLeaks;
  }

  @Override
  public void setLeaksDetector(boolean detecting) {
    detectingLeaks = detecting;
  }

  @Override
  public int tadThreshold() {
    return tadThreshold;
  }

  @Override
  public void setTadThreshold(int threshold) {
    tadThreshold = threshold;
  }

  @Override
  public int elementwiseThreshold() {
    return elementwiseThreshold;
  }

  @Override
  public void setElementwiseThreshold(int threshold) {
    elementwiseThreshold = threshold;
  }

  /** Has no effect: the limit on native memory is {@code org.bytedeco.javacpp.maxbytes}. */
  @Override
  public void setMaxPrimaryMemory(long bytes) {}

  /** Has no effect: special memory is a GPU's. */
  @Override
  public void setMaxSpecialMemory(long bytes) {}

  /** Has no effect: device memory is a GPU's. */
  @Override
  public void setMaxDeviceMemory(long bytes) {}

  @Override
  public long getGroupLimit(int group) {
    return groupLimits.getOrDefault(group, NO_LIMIT);
  }

  @Override
  public void setGroupLimit(int group, long bytes) {
    groupLimits.put(group, bytes);
  }

  @Override
  public long getDeviceLimit(int device) {
    return deviceLimits.getOrDefault(device, NO_LIMIT);
  }

  @Override
  public void setDeviceLimit(int device, long bytes) {
    deviceLimits.put(device, bytes);
  }

  @Override
  public long getDeviceCouner(int device) {
    return NativeOps.liveBytes();
  }
}
