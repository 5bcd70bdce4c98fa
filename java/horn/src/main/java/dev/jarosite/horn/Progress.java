package dev.jarosite.horn;

/** How far a job has come, and what it needs to judge convergence. */
final class Progress {
  long supersteps;

  /** The supersteps since the last check, and the sum of their losses. */
  int windowLength;

  double windowLoss;

  /** The mean loss of the window before. */
  double earlierLoss = Double.POSITIVE_INFINITY;

  /** Whether the last whole window had no lower a loss than the one before it. */
  boolean converged;

  void record(float loss, int checkInterval) {
    supersteps++;
    windowLoss += loss;
    if (++windowLength >= checkInterval) {
      double mean = windowLoss / windowLength;
      converged = mean >= earlierLoss;
      earlierLoss = mean;
      windowLength = 0;
      windowLoss = 0;
    }
  }
}
