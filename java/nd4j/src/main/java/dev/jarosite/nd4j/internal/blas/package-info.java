/** ND4J's BLAS and LAPACK interfaces, on the engine's products and factorisations. */
package dev.jarosite.nd4j.internal.blas;
