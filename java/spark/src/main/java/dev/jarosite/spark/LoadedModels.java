package dev.jarosite.spark;

import dev.jarosite.Model;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/** The models that this process used last, which all its tasks share. */
final class LoadedModels {
  /** One that falls out is freed once no task uses it. */
  private static final int MOST = 8;

  private static final Map<Object, Model> RECENT = new LinkedHashMap<>(MOST, 1, true);

  interface Loader {
    Model load() throws IOException;
  }

  private LoadedModels() {}

  /** Tasks that start together wait for one of them to load. */
  static synchronized Model get(Object key, Loader loader) throws IOException {
    if (!RECENT.containsKey(key)) {
      RECENT.put(key, loader.load());
      if (RECENT.size() > MOST) {
        RECENT.remove(RECENT.keySet().iterator().next());
      }
    }
    return RECENT.get(key);
  }
}
