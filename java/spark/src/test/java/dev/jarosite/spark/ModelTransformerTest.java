package dev.jarosite.spark;

import static dev.jarosite.testing.OnnxFiles.FLOAT;
import static dev.jarosite.testing.OnnxFiles.INT64;
import static dev.jarosite.testing.OnnxFiles.STRING;
import static dev.jarosite.testing.OnnxFiles.input;
import static dev.jarosite.testing.OnnxFiles.model;
import static dev.jarosite.testing.OnnxFiles.node;
import static dev.jarosite.testing.OnnxFiles.output;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.Graph;
import dev.jarosite.Shape;
import dev.jarosite.op.Ops;
import dev.jarosite.testing.OnnxFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModelTransformerTest {
  private static SparkSession session;

  @TempDir Path folder;

  @BeforeAll
  static void start() {
    session = SparkSession.builder().config(SparkJobs.configuration("local[2]")).getOrCreate();
  }

  @AfterAll
  static void stop() {
    session.stop();
  }

  @Test
  void rowWithNullsGetsNulls() {
    ModelTransformer stage = new ModelTransformer().setModel(OnnxFiles.dense()).setBatchSize(2);
    assertEquals(
        List.of("[0.0, 24.0]", "null", "null", "[7.0, 0.0]"),
        scored(stage, "array(1, 2, 3)", "null", "array(1, null, 3)", "array(2, 0, -1)"));
  }

  @Test
  void pipelineKeepsItsModelWhenSavedOverItself() throws IOException {
    Files.createDirectory(folder.resolve("data"));
    Path weights = Files.write(folder.resolve("data/w 1"), OnnxFiles.WEIGHTS);
    Path file = Files.write(folder.resolve("my m.onnx"), OnnxFiles.denseWithWeightsIn("data/w 1"));
    PipelineStage[] stages = {
      new VectorAssembler().setInputCols(new String[] {"x", "x", "x"}).setOutputCol("features"),
      new ModelTransformer()
          .setModelPath(file.toString())
          .setInputCols("features")
          .setOutputNames("product")
          .setOutputCols("y")
    };
    String saved = folder.resolve("pipeline").toString();
    new Pipeline().setStages(stages).fit(rows("2")).save(saved);
    Files.delete(file);
    Files.delete(weights);
    PipelineModel.load(saved).write().overwrite().save(saved);
    assertEquals(List.of("[-2.0, 16.0]"), scored(PipelineModel.load(saved), "2"));
  }

  @Test
  void rowsOfOtherLengthsKeepTheirOrder() {
    ModelTransformer stage = stage("Neg", INT64, "batch", "steps");
    assertEquals(
        List.of("[-1]", "[-2, -3]", "[-4]"), scored(stage, "array(1)", "array(2, 3)", "array(4)"));
  }

  @Test
  void flatCellsTakeTheDeclaredShapeAndBatch() {
    assertEquals(
        List.of("[[-1.0], [-2.0]]", "[[-3.0], [-4.0]]", "[[-5.0], [-6.0]]"),
        scored(stage("Neg", FLOAT, 2, 2, 1), "array(1, 2)", "array(3, 4)", "array(5, 6)"));
    assertEquals(List.of("-1", "-2"), scored(stage("Neg", INT64).setBatched(false), "1", "2"));
    assertEquals(List.of("[é]", "[]"), scored(stage("Identity", STRING, "n", 1), "'é'", "''"));
  }

  @Test
  void frozenGraphIsToldItsEnds() {
    Graph graph = new Graph();
    Ops ops = Ops.create(graph);
    ops.withName("y").neg(ops.withName("x").placeholder(Double.class, Shape.make(-1)));
    ModelTransformer stage = new ModelTransformer().setModel(graph.toGraphDef());
    assertEquals(List.of("-1.5"), scored(stage.setInputNames("x").setOutputNames("y"), "1.5"));
  }

  @Test
  void savedModelIsOneSignature() {
    ModelTransformer stage =
        new ModelTransformer()
            .setModelPath(System.getProperty("jarosite.savedModels") + "/counter")
            .setBatched(false)
            .setInputCols("x")
            .setOutputNames("before")
            .setOutputCols("y");
    assertEquals(List.of("10.0"), scored(stage.setSignature("serving_default"), "2"));
    assertSays("serving_default", stage.setSignature("absent"), "2");
  }

  @Test
  void unfitColumnsAreNamed() {
    assertSays("wanted FLOAT[n], got string", stage("Neg", FLOAT, "n"), "'a'");
    assertSays("column z", stage("Neg", FLOAT, "n").setInputCols("z"), "1");
    assertSays("wanted a new column", stage("Neg", FLOAT, "n").setOutputCols("x"), "1");
    assertSays("some of [y]", stage("Neg", FLOAT, "n").setOutputNames("z"), "1");
    assertSays("of the type INT64, got 1.5", stage("Neg", INT64, "n"), "1.5");
    assertSays("shape [2, 2], got [3]", stage("Neg", FLOAT, "n", 2, 2), "array(1, 2, 3)");
    assertSays("one length", stage("Neg", FLOAT, "n", 2, 2), "array(array(1), array(2, 3))");
    assertSays("setBatched(false)", stage("Neg", FLOAT), "1");
    assertSays("absent", new ModelTransformer().setModelPath(folder + "/absent"), "1");
  }

  private static void assertSays(String words, Transformer stage, String cell) {
    String message = assertThrows(Exception.class, () -> scored(stage, cell)).getMessage();
    assertTrue(message.contains(words), message);
  }

  private static ModelTransformer stage(String op, int type, Object... sizes) {
    return new ModelTransformer()
        .setModel(model(input("x", type, sizes), node(op, "x", "y"), output("y", type, sizes)));
  }

  private static Dataset<Row> rows(String... cells) {
    return session.sql("select explode(array(" + String.join(", ", cells) + ")) as x");
  }

  private static List<String> scored(Transformer stage, String... cells) {
    return stage.transform(rows(cells)).selectExpr("string(y)").collectAsList().stream()
        .map(row -> String.valueOf(row.getString(0)))
        .collect(Collectors.toList());
  }
}
