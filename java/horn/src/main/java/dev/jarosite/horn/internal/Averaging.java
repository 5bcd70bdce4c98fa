package dev.jarosite.horn.internal;

import java.util.ArrayList;
import java.util.List;

/**
 * The order in which workers' states are added, which is what makes threads and Spark agree.
 *
 * <p>Each run of {@link #FAN_IN} neighbours is added from the left, and so are the runs of those
 * sums, until one is left.
 */
public final class Averaging {
  public static final int FAN_IN = 8;

  private Averaging() {}

  /** Returns the sum of one level of the tree, which is left in its first vector. */
  public static FloatVector sum(List<FloatVector> level) {
    if (level.size() > FAN_IN) {
      List<FloatVector> sums = new ArrayList<>();
      for (int start = 0; start < level.size(); start += FAN_IN) {
        sums.add(sum(level.subList(start, Math.min(start + FAN_IN, level.size()))));
      }
      return sum(sums);
    }
    FloatVector total = level.get(0);
    for (FloatVector term : level.subList(1, level.size())) {
      total.setSum(total, term);
    }
    return total;
  }

  /** Sets {@code mean} to that of so many workers, given one level of their tree. */
  public static void average(List<FloatVector> level, int workers, FloatVector mean) {
    mean.setScaled(1f / workers, sum(level));
  }
}
