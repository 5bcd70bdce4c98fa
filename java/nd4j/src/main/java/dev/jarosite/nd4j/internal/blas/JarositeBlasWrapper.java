package dev.jarosite.nd4j.internal.blas;

import org.nd4j.linalg.factory.BaseBlasWrapper;

/** What {@code Nd4j.getBlasWrapper()} returns. The base class finds the levels in the factory. */
public final class JarositeBlasWrapper extends BaseBlasWrapper {}
