package dev.jarosite.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.storage.StorageLevel;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.spark.api.RDDTrainingApproach;
import org.deeplearning4j.spark.impl.multilayer.SparkDl4jMultiLayer;
import org.deeplearning4j.spark.impl.paramavg.ParameterAveragingTrainingMaster;
import org.deeplearning4j.spark.parameterserver.python.ArrayDescriptor;
import org.deeplearning4j.spark.parameterserver.python.DataSetDescriptor;
import org.deeplearning4j.spark.parameterserver.python.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Programs that were written for nd4j-native on Spark. */
class Nd4jOnSparkTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void arraysTravelInRddsAndBroadcasts(boolean kryo) {
    INDArray matrix = Nd4j.createFromArray(new float[][] {{1, 2, 3}, {4, 5, 6}});
    List<INDArray> arrays =
        new ArrayList<>(List.of(matrix, matrix.dup('f'), matrix.transpose(), matrix.getColumn(1)));
    for (DataType type :
        List.of(DataType.DOUBLE, DataType.FLOAT16, DataType.INT64, DataType.INT8)) {
      arrays.add(matrix.castTo(type));
    }
    arrays.add(Nd4j.scalar(7f));
    try (JavaSparkContext spark = start("local[2]", kryo)) {
      JavaRDD<INDArray> stored = spark.parallelize(arrays, 3).persist(StorageLevel.DISK_ONLY());
      assertEquals(arrays, stored.collect());

      Broadcast<INDArray> weights = spark.broadcast(Nd4j.createFromArray(1f, 10f, 100f));
      INDArray total =
          spark
              .parallelize(Collections.nCopies(4, matrix), 2)
              .repartition(3)
              .map(each -> each.mmul(weights.value().reshape(3, 1)))
              .reduce(INDArray::add);
      assertEquals(Nd4j.createFromArray(new float[][] {{4 * 321}, {4 * 654}}), total);
    }
  }

  @ParameterizedTest
  @CsvSource({"false, Direct", "false, Export", "true, Direct"})
  void parameterAveragingLearns(boolean kryo, RDDTrainingApproach approach, @TempDir Path folder) {
    List<DataSet> examples = new ArrayList<>();
    for (float[] row : SparkJobs.rows(256, 2)) {
      float above = row[0] > row[1] ? 1 : 0;
      examples.add(
          new DataSet(
              Nd4j.createFromArray(new float[][] {{row[0], row[1]}}),
              Nd4j.createFromArray(new float[][] {{above, 1 - above}})));
    }
    MultiLayerConfiguration layers =
        new NeuralNetConfiguration.Builder()
            .seed(1)
            .updater(new Adam(0.05))
            .list()
            .layer(new DenseLayer.Builder().nIn(2).nOut(8).activation(Activation.TANH).build())
            .layer(new OutputLayer.Builder(LossFunction.MCXENT).nIn(8).nOut(2).build())
            .build();
    try (JavaSparkContext spark = start("local[2]", kryo)) {
      ParameterAveragingTrainingMaster master =
          new ParameterAveragingTrainingMaster.Builder(1)
              .batchSizePerWorker(8)
              .averagingFrequency(8)
              .rddTrainingApproach(approach)
              .exportDirectory(folder.toUri().toString())
              .build();
      SparkDl4jMultiLayer network = new SparkDl4jMultiLayer(spark, layers, master);
      JavaRDD<DataSet> data = spark.parallelize(examples, 2);
      double before = network.calculateScore(data, true);
      network.fit(data);
      network.fit(data);
      assertTrue(network.calculateScore(data, true) < before / 2);
      Evaluation evaluation = network.evaluate(data);
      assertTrue(evaluation.accuracy() > 0.9, evaluation.stats());
    }
  }

  @Test
  void anArrayOutlivesItsBroadcast() {
    INDArray weights = Nd4j.createFromArray(1f, 2f, 3f);
    try (JavaSparkContext spark = start("local[1]", true)) {
      spark.broadcast(weights).destroy(true);
      assertEquals(6, weights.sumNumber().intValue());
    }
    weights.close();
    assertTrue(weights.wasClosed());
  }

  /** A descriptor is an address, so its array must stay alive, in this process. */
  @Test
  void descriptorsShareMemory() throws Exception {
    INDArray features = Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}});
    INDArray labels = Nd4j.createFromArray(new double[][] {{5}, {6}});
    DataSet set = new DataSet(features, labels);
    try (JavaSparkContext spark = start("local[2]", false)) {
      JavaRDD<INDArray> arrays =
          Utils.getArrayRDD(spark.parallelize(List.of(new ArrayDescriptor(features))));
      arrays.foreach(array -> array.addi(10));
      assertEquals(Nd4j.createFromArray(new float[][] {{11, 12}, {13, 14}}), features);
      ArrayDescriptor described = Utils.getArrayDescriptorRDD(arrays).first();
      assertEquals(features.data().address(), described.getAddress());

      JavaRDD<DataSet> sets =
          Utils.getDataSetRDD(spark.parallelize(List.of(new DataSetDescriptor(set))));
      assertEquals(labels, sets.map(DataSet::getLabels).first());
      DataSet again = Utils.getDatasetDescriptorRDD(sets).first().getDataSet();
      assertEquals(features, again.getFeatures());
      assertEquals(labels, again.getLabels());
      assertNull(again.getFeaturesMaskArray());
    }
  }

  @Test
  void tasksOfAnExecutorShareOnePool() {
    assumeTrue(Files.isDirectory(Path.of("/proc/self/task")));
    int threads = Nd4j.getEnvironment().maxThreads();
    Nd4j.getEnvironment().setMaxThreads(3);
    try (JavaSparkContext spark = start("local[6]", false)) {
      List<Long> helpers =
          spark
              .parallelize(List.of(1, 2, 3, 4, 5, 6), 6)
              .map(
                  value -> {
                    INDArray x = Nd4j.valueArrayOf(new long[] {400, 400}, value, DataType.FLOAT);
                    for (int i = 0; i < 20; i++) {
                      assertEquals(400 * value * value, x.mmul(x).minNumber().intValue());
                    }
                    return helperThreads();
                  })
              .collect();
      assertEquals(2, Collections.max(helpers));
    } finally {
      Nd4j.getEnvironment().setMaxThreads(threads);
    }
  }

  private static long helperThreads() throws IOException {
    long count = 0;
    for (String thread : Path.of("/proc/self/task").toFile().list()) {
      try {
        String name = Files.readString(Path.of("/proc/self/task", thread, "comm"));
        count += name.matches("jarosite-\\d+\n") ? 1 : 0;
      } catch (NoSuchFileException ended) {
        // A thread that has ended since the listing is no longer in any pool.
      }
    }
    return count;
  }

  private static JavaSparkContext start(String master, boolean kryo) {
    SparkConf configuration = SparkJobs.configuration(master);
    if (kryo) {
      configuration
          .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
          .set("spark.kryo.registrator", "org.nd4j.kryo.Nd4jRegistrator");
    }
    return new JavaSparkContext(configuration);
  }
}
