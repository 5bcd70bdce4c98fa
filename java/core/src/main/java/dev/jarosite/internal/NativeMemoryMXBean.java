package dev.jarosite.internal;

/** The attributes of {@code dev.jarosite:type=NativeMemory} in JMX. */
public interface NativeMemoryMXBean {
  /** Returns the bytes in use, those of arrays not yet collected and of running ops included. */
  long getLiveBytes();

  /** Returns the most bytes that were ever in use. */
  long getPeakBytes();

  /** Returns the freed bytes that are kept for reuse. */
  long getPooledBytes();

  /** Returns the most bytes that arrays may hold. */
  long getLimitBytes();

  /** Returns how many garbage collections Jarosite has caused. */
  long getCollections();

  /** Returns how many of those stopped every thread to collect the whole heap. */
  long getFullCollections();

  /** Returns how many elementwise steps have been deferred. */
  long getDeferrals();
}
