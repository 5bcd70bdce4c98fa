/**
 * The engine in ND4J's terms: its element types, its numbered ops and its settings. Nothing here
 * knows a buffer or an array.
 */
package dev.jarosite.nd4j.internal.engine;
