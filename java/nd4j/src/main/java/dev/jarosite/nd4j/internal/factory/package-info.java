/**
 * ND4J's array factory, which makes, joins and merges arrays, and hands out the BLAS levels and the
 * NumPy readers.
 */
package dev.jarosite.nd4j.internal.factory;
