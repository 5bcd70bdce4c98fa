/**
 * The names under which nd4j-native serializes its buffers. Java makes one of these only to read
 * such a stream, in which all the data is that of ND4J's own base class.
 */
package org.nd4j.linalg.cpu.nativecpu.buffer;
