/** Arrays in other forms: NumPy's files, and ND4J's compressed buffers. */
package dev.jarosite.nd4j.internal.io;
