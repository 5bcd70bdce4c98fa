package dev.jarosite.nd4j.internal.blas;

import dev.jarosite.nd4j.internal.engine.JarositeEnvironment;
import org.nd4j.linalg.api.blas.Blas;

/** The BLAS library as ND4J sees it. It is the engine itself, and shares the engine's threads. */
public final class JarositeBlas implements Blas {
  @Override
  public void setMaxThreads(int count) {
    JarositeEnvironment.getInstance().setMaxThreads(count);
  }

  @Override
  public int getMaxThreads() {
    return JarositeEnvironment.getInstance().maxThreads();
  }

  @Override
  public int getBlasVendorId() {
    return 0;
  }

  @Override
  public Vendor getBlasVendor() {
    return Vendor.UNKNOWN;
  }
}
