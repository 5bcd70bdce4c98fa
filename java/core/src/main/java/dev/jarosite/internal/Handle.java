package dev.jarosite.internal;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/**
 * Owns an object of the engine, and releases it on {@link #close} or after being collected.
 *
 * <p>The engine checks every handle, so a call that races with {@code close} either completes or
 * throws {@link IllegalStateException}.
 */
public final class Handle implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();

  private final long value;
  private final String whenClosed;
  private final Cleaner.Cleanable release;
  private volatile boolean closed;

  /** Takes a handle. {@code whenClosed} is the message for any use after {@link #close}. */
  public Handle(long value, String whenClosed) {
    this(value, whenClosed, () -> {});
  }

  /** Also runs {@code afterRelease} once, which must not refer to whatever holds this. */
  public Handle(long value, String whenClosed, Runnable afterRelease) {
    this.value = value;
    this.whenClosed = whenClosed;
    this.release =
        CLEANER.register(
            this,
            () -> {
              NativeOps.release(value);
              afterRelease.run();
            });
  }

  /** Applies a function to the handle, which is not collected meanwhile. */
  public <R> R get(LongFunction<R> function) {
    if (closed) {
      throw new IllegalStateException(whenClosed);
    }
    try {
      return function.apply(value);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** As {@link #get}, for an action without a result. */
  public void use(LongConsumer action) {
    get(
        handle -> {
          action.accept(handle);
          return null;
        });
  }

  @Override
  public void close() {
    closed = true;
    release.clean();
  }
}
