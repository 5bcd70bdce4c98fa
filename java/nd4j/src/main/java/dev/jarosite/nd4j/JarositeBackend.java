package dev.jarosite.nd4j;

import dev.jarosite.internal.NativeOps;
import dev.jarosite.nd4j.internal.dl4j.LayerHelpers;
import dev.jarosite.nd4j.internal.engine.JarositeEnvironment;
import dev.jarosite.nd4j.internal.samediff.CompiledSession;
import org.nd4j.common.config.ND4JSystemProperties;
import org.nd4j.common.io.ClassPathResource;
import org.nd4j.common.io.Resource;
import org.nd4j.linalg.factory.Environment;
import org.nd4j.linalg.factory.Nd4jBackend;
import org.slf4j.LoggerFactory;

/** The service by which ND4J finds Jarosite. */
public final class JarositeBackend extends Nd4jBackend {
  /** Above nd4j-native, so that a leftover copy of it loses, and below the CUDA backend. */
  private static final int PRIORITY = 50;

  /** Called by the service loader. */
  public JarositeBackend() {}

  @Override
  public int getPriority() {
    return PRIORITY;
  }

  /** Always true: a library that cannot load should say why, not look like a missing backend. */
  @Override
  public boolean isAvailable() {
    return true;
  }

  @Override
  public boolean canRun() {
    return true;
  }

  @Override
  public boolean allowsOrder() {
    return false;
  }

  @Override
  public Resource getConfigurationResource() {
    return new ClassPathResource(
        "dev/jarosite/nd4j/backend.properties", JarositeBackend.class.getClassLoader());
  }

  @Override
  public Class<?> getNDArrayClass() {
    return JarositeArray.class;
  }

  @Override
  public Environment getEnvironment() {
    return JarositeEnvironment.getInstance();
  }

  @Override
  public String buildInfo() {
    return NativeOps.buildInfo();
  }

  @Override
  public void logBackendInit() {
    LayerHelpers.enable();
    CompiledSession.install();
    if (Boolean.parseBoolean(System.getProperty(ND4JSystemProperties.LOG_INITIALIZATION, "true"))) {
      LoggerFactory.getLogger(JarositeBackend.class).info("Jarosite backend: {}", buildInfo());
    }
  }
}
