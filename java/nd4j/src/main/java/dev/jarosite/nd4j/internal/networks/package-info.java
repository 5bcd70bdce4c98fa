/**
 * DL4J's networks as programs, for {@code Trainer}. Values keep the shapes that they have in DL4J.
 * These classes load only when a program asks for such a trainer, so DL4J stays optional.
 */
package dev.jarosite.nd4j.internal.networks;
