package dev.jarosite.types;

/** Names the unsigned 8-bit type, as in {@code Tensor<UInt8>}. Its values travel as bytes. */
public final class UInt8 {
  private UInt8() {}
}
