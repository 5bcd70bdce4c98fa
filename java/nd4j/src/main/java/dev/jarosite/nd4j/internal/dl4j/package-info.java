/**
 * What DL4J, Spark and ND4J's readers expect of a backend without saying so: the switch of DL4J's
 * fused layers, and the few answers that depend on who asks.
 */
package dev.jarosite.nd4j.internal.dl4j;
