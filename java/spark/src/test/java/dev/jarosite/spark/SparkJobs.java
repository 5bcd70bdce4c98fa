package dev.jarosite.spark;

import dev.jarosite.horn.HornJob;
import dev.jarosite.horn.Jobs;
import org.apache.spark.SparkConf;

/** Spark on loopback, and a job that is the same wherever it runs. */
final class SparkJobs {
  private SparkJobs() {}

  static SparkConf configuration(String master) {
    return new SparkConf()
        .setMaster(master)
        .setAppName("test")
        .set("spark.ui.enabled", "false")
        .set("spark.driver.host", "127.0.0.1");
  }

  /** Describes a classifier into 3 classes, with dropout, momentum, decay and local steps. */
  static <J extends HornJob> J classifier(J job, int features, int workers) {
    Jobs.classifier(job, features);
    job.setLocalSteps(2);
    job.setMaxIteration(3);
    job.setSeed(5);
    job.setWorkerCount(workers);
    return job;
  }

  /** Returns rows of features and then a class. */
  static float[][] rows(int count, int features) {
    float[][] rows = new float[count][features + 1];
    for (int row = 0; row < count; row++) {
      for (int column = 0; column < features; column++) {
        rows[row][column] = (float) Math.sin(row * 7 + column);
      }
      rows[row][features] = row % 3;
    }
    return rows;
  }
}
