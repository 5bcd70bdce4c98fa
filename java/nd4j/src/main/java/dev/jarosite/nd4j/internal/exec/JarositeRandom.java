package dev.jarosite.nd4j.internal.exec;

import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.nd4j.rng.NativeRandom;

/**
 * The random stream, equal to stock's for a seed. Its state is two words: ops draw from them by
 * element index and hand back the next state, and single draws are computed here.
 */
public final class JarositeRandom extends NativeRandom {
  /** Sign-extended, as stock's is. */
  private static final long NODE_MASK = 0xFFFFFFFFDEADBEEFL;

  private static final long DEFAULT_NODE = 1298567341;

  // No initializers: the base constructor calls init() before they would run.
  private long root;
  private long node;

  /** Seeds the stream from the clock. */
  public JarositeRandom() {}

  public JarositeRandom(long seed) {
    super(seed);
  }

  /** The form that ND4J calls by reflection. The stream has no buffer, so the size is unused. */
  public JarositeRandom(long seed, long size) {
    super(seed, size);
  }

  @Override
  public void init() {
    setSeed(seed);
  }

  /**
   * The state has no address. ND4J's distributions only test this against null, to choose between
   * the engine's ops and a sampler in Java that cannot use this class.
   */
  @Override
  public Pointer getStatePointer() {
    return new Pointer();
  }

  @Override
  public synchronized void setSeed(long seed) {
    this.seed = seed;
    currentPosition.set(0);
    setStates(seed, seed ^ NODE_MASK);
  }

  @Override
  public synchronized long getSeed() {
    return seed;
  }

  @Override
  public synchronized long rootState() {
    return root;
  }

  @Override
  public synchronized long nodeState() {
    return node;
  }

  /** As on stock, a root of 0 stands for the clock, and a node of 0 for a fixed value. */
  @Override
  public synchronized void setStates(long root, long node) {
    this.root = root == 0 ? System.currentTimeMillis() : root;
    this.node = node == 0 ? DEFAULT_NODE : node;
  }

  @Override
  public synchronized int nextInt() {
    int bits = bitsAt(1);
    advance();
    return bits >= 0 ? bits : Integer.remainderUnsigned(bits, Integer.MAX_VALUE);
  }

  @Override
  public synchronized long nextLong() {
    long bits = ((long) bitsAt(1) << 32) | Integer.toUnsignedLong(bitsAt(1L << 32));
    advance();
    return bits >= 0 ? bits : Long.remainderUnsigned(bits, Long.MAX_VALUE);
  }

  @Override
  public synchronized float nextFloat() {
    int bits = bitsAt(1);
    advance();
    return (bits >>> 9) * 0x1p-23f;
  }

  /** Has only the 23 bits of a float, as on stock. */
  @Override
  public double nextDouble() {
    return nextFloat();
  }

  @Override
  public PointerPointer<?> getExtraPointers() {
    return null;
  }

  @Override
  public void close() {}

  private int bitsAt(long index) {
    long counter = index + 2;
    long first = root | (counter * (node + 24243287));
    long second = node ^ (counter * (first + 723829));
    return Integer.rotateLeft((int) (first ^ second) * 0x9E3779BB, 5) * 5;
  }

  private void advance() {
    int low = (int) node;
    int mixed = low ^ (int) (node >>> 32);
    int nextLow = Integer.rotateLeft(low, 26) ^ mixed ^ (mixed << 9);
    node = ((long) Integer.rotateLeft(mixed, 13) << 32) | Integer.toUnsignedLong(nextLow);
  }
}
