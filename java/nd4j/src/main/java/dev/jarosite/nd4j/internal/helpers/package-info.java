/**
 * Runs DL4J's convolution, batch-norm and LSTM layers as single ops. A helper that returns null
 * leaves the call to the layer's own code. These classes load only when DL4J asks for them.
 */
package dev.jarosite.nd4j.internal.helpers;
