/**
 * Runs SameDiff's graphs: compiled in the engine, or, where only SameDiff's interpreter gives them
 * a meaning, in that, whose arrays it reuses. {@code SDValueKey} belongs here, but programs hold
 * its name.
 */
package dev.jarosite.nd4j.internal.samediff;
