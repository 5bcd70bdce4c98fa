/** What {@code Trainer} does for any model, and for a SameDiff graph. It needs no DL4J. */
package dev.jarosite.nd4j.internal.training;
