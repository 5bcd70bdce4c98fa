package dev.jarosite.nd4j.internal.nativeops;

import dev.jarosite.internal.NativeOps;
import dev.jarosite.nd4j.internal.dl4j.OffHeapGauge;
import dev.jarosite.nd4j.internal.engine.JarositeEnvironment;
import dev.jarosite.nd4j.internal.io.NumpyArrays;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;

/**
 * What {@code NativeOpsHolder} hands out: the few calls of libnd4j's C interface that DL4J, Spark
 * and Python bridges make. The others throw, in a base class that {@code NativeOpsGenerator} writes
 * during the build.
 */
@SuppressWarnings("rawtypes") // The interface declares PointerPointer raw.
public final class JarositeNativeOps extends UnsupportedNativeOps {
  private volatile boolean initializing;

  @Override
  public void initializeDevicesAndFunctions() {
    initializing = true;
  }

  /** Skips the holder's own call, whose core count ignores the limits of a container. */
  @Override
  public void setOmpNumThreads(int count) {
    if (!initializing) {
      JarositeEnvironment.getInstance().setMaxThreads(count);
    }
    initializing = false;
  }

  @Override
  public int ompGetMaxThreads() {
    return NativeOps.threads();
  }

  @Override
  public int ompGetNumThreads() {
    return NativeOps.threads();
  }

  @Override
  public void setElementThreshold(int threshold) {
    JarositeEnvironment.getInstance().setElementwiseThreshold(threshold);
  }

  @Override
  public void setTADThreshold(int threshold) {
    JarositeEnvironment.getInstance().setTadThreshold(threshold);
  }

  @Override
  public void enableDebugMode(boolean enabled) {
    JarositeEnvironment.getInstance().setDebug(enabled);
  }

  @Override
  public void enableVerboseMode(boolean enabled) {
    JarositeEnvironment.getInstance().setVerbose(enabled);
  }

  @Override
  public boolean isExperimentalEnabled() {
    return false;
  }

  @Override
  public String buildInfo() {
    return NativeOps.buildInfo();
  }

  /** Always 0: errors arrive as exceptions. */
  @Override
  public int lastErrorCode() {
    return 0;
  }

  @Override
  public String lastErrorMessage() {
    return "";
  }

  /** Counts GPUs, so it is 0, as on stock. DL4J asks this wherever it reports on memory. */
  @Override
  public int getAvailableDevices() {
    OffHeapGauge.refresh();
    return 0;
  }

  @Override
  public int getDevice() {
    return 0;
  }

  @Override
  public String getDeviceName(int device) {
    return "CPU";
  }

  @Override
  public int getDeviceMajor(int device) {
    return 0;
  }

  @Override
  public int getDeviceMinor(int device) {
    return 0;
  }

  @Override
  public long getDeviceFreeMemory(int device) {
    return 0;
  }

  @Override
  public long getDeviceFreeMemoryDefault() {
    return 0;
  }

  @Override
  public long getDeviceTotalMemory(int device) {
    return 0;
  }

  @Override
  public boolean isP2PAvailable() {
    return false;
  }

  @Override
  public Pointer pointerForAddress(long address) {
    return address == 0 ? null : new PagedPointer(address);
  }

  @Override
  public Pointer mallocHost(long bytes, int flags) {
    return Pointer.malloc(bytes);
  }

  /** Returns 1, which is success to libnd4j's callers. */
  @Override
  public int freeHost(Pointer pointer) {
    Pointer.free(pointer);
    return 1;
  }

  /** The file's own bytes serve as the handle. */
  @Override
  public Pointer loadNpyFromHeader(Pointer file) {
    return file;
  }

  @Override
  public Pointer dataPointForNumpyStruct(Pointer file) {
    return NumpyArrays.elementsOf(file);
  }

  @Override
  public void ravelMultiIndex(
      PointerPointer extras,
      LongPointer coordinates,
      LongPointer flat,
      long count,
      LongPointer shapeInfo,
      int mode) {
    new CoordinateList(coordinates, count, shapeInfo).ravelInto(flat, mode);
  }

  @Override
  public void unravelIndex(
      PointerPointer extras,
      LongPointer coordinates,
      LongPointer flat,
      long count,
      LongPointer shapeInfo) {
    new CoordinateList(coordinates, count, shapeInfo).unravelFrom(flat);
  }

  @Override
  public void sortCooIndices(
      PointerPointer extras,
      LongPointer coordinates,
      Pointer values,
      long count,
      LongPointer shapeInfo) {
    new CoordinateList(coordinates, count, shapeInfo).sortWith(values);
  }
}
