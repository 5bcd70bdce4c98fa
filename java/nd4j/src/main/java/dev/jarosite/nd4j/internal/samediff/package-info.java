/**
 * Runs SameDiff's graphs: whole in the engine where it can, and otherwise in SameDiff's
 * interpreter, whose arrays it reuses. {@code SDValueKey} belongs here, but programs hold its name.
 */
package dev.jarosite.nd4j.internal.samediff;
