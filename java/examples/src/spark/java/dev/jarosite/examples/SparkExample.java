package dev.jarosite.examples;

import dev.jarosite.spark.SparkHornJob;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Horn's recipe on Spark. It has its own class path, so that the other examples need no Spark. */
public final class SparkExample {
  /** Scheduling a Spark job takes as long as hundreds of batches. */
  static final int LOCAL_STEPS = 500;

  private SparkExample() {}

  /** Takes the command line of {@link Main}, with the job {@code spark}. */
  public static void main(String[] args) throws InterruptedException {
    Map<String, Example> examples = Map.of("spark", SparkExample::trainAndTest);
    System.exit(Main.run(examples, List.of(args), System.out, System.err));
  }

  static JavaSparkContext start(String master) {
    SparkConf configuration =
        new SparkConf().setMaster(master).setAppName("Horn").set("spark.ui.enabled", "false");
    if (master.startsWith("local")) {
      configuration.set("spark.driver.host", "127.0.0.1");
    }
    // A cluster has Spark, and gets the rest from here, as it would from `spark-submit --jars`.
    String[] jars =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(path -> new File(path).getName().matches("(jarosite|fastcsv)-.*\\.jar"))
            .toArray(String[]::new);
    return new JavaSparkContext(configuration.setJars(jars));
  }

  private static void trainAndTest(Images training, Images test, Options options, PrintStream out)
      throws IOException, InterruptedException {
    try (JavaSparkContext spark = start(options.master)) {
      HornRecipe.run(new SparkHornJob(spark.sc()), LOCAL_STEPS, training, test, options, out);
    }
  }
}
