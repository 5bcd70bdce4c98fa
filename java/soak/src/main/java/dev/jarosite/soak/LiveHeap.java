package dev.jarosite.soak;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** A service's own 2 GB of small objects, and the collections that it suffers from then on. */
final class LiveHeap {
  private static final int LISTS = 27_000;
  private static final int ENTRIES = 1000;

  private final List<Object[]> lists = new ArrayList<>();
  private final Map<String, LongSummaryStatistics> millis = new TreeMap<>();

  LiveHeap() {
    for (int list = 0; list < LISTS; list++) {
      Object[] entry = null;
      for (int i = 0; i < ENTRIES; i++) {
        entry = new Object[] {"key " + i, entry};
      }
      lists.add(entry);
    }
    System.gc();
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      long before = collector.getCollectionCount();
      ((NotificationEmitter) collector)
          .addNotificationListener((news, unused) -> note(news, before), null, null);
    }
  }

  /** News of earlier collections may still be on its way. */
  private synchronized void note(Notification news, long before) {
    GarbageCollectionNotificationInfo collection =
        GarbageCollectionNotificationInfo.from((CompositeData) news.getUserData());
    if (collection.getGcInfo().getId() > before) {
      millis
          .computeIfAbsent(collection.getGcName(), name -> new LongSummaryStatistics())
          .accept(collection.getGcInfo().getDuration());
    }
  }

  synchronized String describePauses() {
    StringBuilder text = new StringBuilder("beside " + lists.size() * ENTRIES + " live entries");
    millis.forEach(
        (name, all) ->
            text.append(
                String.format(
                    "; %s: %d collections, %d ms in all, the longest %d ms",
                    name, all.getCount(), all.getSum(), all.getMax())));
    return text.toString();
  }
}
