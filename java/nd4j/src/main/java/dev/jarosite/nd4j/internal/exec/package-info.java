/**
 * Runs ND4J's op objects, named and numbered, one native call for each. The random stream that they
 * draw from is here too.
 */
package dev.jarosite.nd4j.internal.exec;
