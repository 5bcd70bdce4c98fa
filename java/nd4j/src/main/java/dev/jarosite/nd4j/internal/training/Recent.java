package dev.jarosite.nd4j.internal.training;

import java.nio.LongBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** What was made of the programs that have been used of late, by their words. */
public final class Recent<T> {
  private static final int MOST_KEPT = 16;

  /** The least recently used first. */
  private final Map<LongBuffer, T> kept = new LinkedHashMap<>(MOST_KEPT, 0.75f, true);

  public T get(long[] words, Supplier<T> make) {
    T found = kept.computeIfAbsent(LongBuffer.wrap(words), absent -> make.get());
    if (kept.size() > MOST_KEPT) {
      kept.remove(kept.keySet().iterator().next());
    }
    return found;
  }
}
