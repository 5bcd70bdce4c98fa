package dev.jarosite.internal;

import java.lang.ref.Cleaner;

/** A list of engine ops that runs as one op, on plans. It is freed when it is collected. */
public final class Program {
  private static final Cleaner CLEANER = Cleaner.create();

  private Program() {}

  /** Returns the op for words of the form in {@code docs/native-interface.md}. */
  public static Op define(long[] words) {
    long handle = NativeOps.programNew(words);
    Op op = Op.program(handle);
    CLEANER.register(op, () -> NativeOps.release(handle));
    return op;
  }
}
