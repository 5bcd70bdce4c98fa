package dev.jarosite.spark;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.array_max;
import static org.apache.spark.sql.functions.array_position;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.size;
import static org.apache.spark.sql.functions.when;

import dev.jarosite.horn.LayeredNeuralNetwork;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.functions;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsWriter;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * A trained network as a stage of a Spark ML pipeline. It adds the columns that MLlib's evaluators
 * read, but for any whose name is empty. Parameters go by their names, as in {@link HornEstimator}.
 */
public final class HornModel extends Model<HornModel> implements MLWritable {
  static final String PREDICTION = "the column of the likeliest class, or of the first output";
  static final String RAW_PREDICTION = "the column of a vector with each class's score or output";
  static final String PROBABILITY = "the column in which a classifier repeats that vector";

  private static final long serialVersionUID = 1;

  /** The file of a saved stage that holds the network. */
  private static final String SAVED_FILE = "network.horn";

  private final String uid;
  private final Param<String> featuresCol;
  private final Param<String> predictionCol;
  private final Param<String> rawPredictionCol;
  private final Param<String> probabilityCol;
  private final BooleanParam classifies;

  /** Null while Spark copies or loads the stage. */
  private LayeredNeuralNetwork network;

  /** Wraps the network of any job, as a classifier. */
  public HornModel(LayeredNeuralNetwork network) {
    this("hornModel_" + UUID.randomUUID(), Objects.requireNonNull(network, "network"));
  }

  /** For Spark, which gives a copy or a loaded stage the identity of the first. */
  public HornModel(String uid) {
    this(uid, null);
  }

  HornModel(String uid, LayeredNeuralNetwork network) {
    this.uid = uid;
    this.network = network;
    featuresCol = new Param<>(uid, "featuresCol", "the column of the features");
    predictionCol = new Param<>(uid, "predictionCol", PREDICTION);
    rawPredictionCol = new Param<>(uid, "rawPredictionCol", RAW_PREDICTION);
    probabilityCol = new Param<>(uid, "probabilityCol", PROBABILITY);
    classifies = new BooleanParam(uid, "classifies", "whether the outputs are those of classes");
    for (Param<String> column :
        List.of(featuresCol, predictionCol, rawPredictionCol, probabilityCol)) {
      setDefault(column, column.name().replace("Col", ""));
    }
    setDefault(classifies, true);
  }

  public LayeredNeuralNetwork network() {
    if (network == null) {
      throw new IllegalStateException("wanted a stage with a network, got one made from an id");
    }
    return network;
  }

  /** Sets a parameter by its name. */
  public HornModel with(String name, Object value) {
    set(getParam(name), value);
    return this;
  }

  @Override
  public Param<?>[] params() {
    return new Param<?>[] {
      classifies, featuresCol, predictionCol, probabilityCol, rawPredictionCol
    };
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public HornModel copy(ParamMap extra) {
    HornModel copy = defaultCopy(extra);
    copy.network = network;
    return copy.setParent(parent());
  }

  /** Returns the columns that it adds, in order. */
  private List<Param<String>> added() {
    boolean hasShares = (Boolean) getOrDefault(classifies);
    return Stream.of(rawPredictionCol, probabilityCol, predictionCol)
        .filter(own -> !getOrDefault(own).isEmpty() && (hasShares || !own.equals(probabilityCol)))
        .collect(Collectors.toList());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    Columns.named(schema, getOrDefault(featuresCol));
    for (Param<String> column : added()) {
      String name = getOrDefault(column);
      if (Stream.of(schema.fieldNames()).anyMatch(name::equalsIgnoreCase)) {
        throw new IllegalArgumentException(column.name() + ": wanted a new column, got " + name);
      }
      schema =
          schema.add(
              name,
              column.equals(predictionCol) ? DataTypes.DoubleType : SQLDataTypes.VectorType());
    }
    return schema;
  }

  @Override
  public Dataset<Row> transform(Dataset<?> rows) {
    transformSchema(rows.schema());
    String temporary = "outputs_" + UUID.randomUUID().toString().replace('-', '_');
    Dataset<Row> scored =
        SparkScoring.score(network(), rows.toDF(), temporary, getOrDefault(featuresCol));
    Column outputs = scored.col(temporary);
    Column prediction = outputs.getItem(0);
    if ((Boolean) getOrDefault(classifies)) {
      // A single output is the chance of class 1.
      outputs =
          when(size(outputs).equalTo(1), array(lit(1f).minus(prediction), prediction))
              .otherwise(outputs);
      prediction = array_position(outputs, array_max(outputs)).minus(1);
    }
    for (Param<String> column : added()) {
      Column values =
          column.equals(predictionCol)
              ? prediction.cast(DataTypes.DoubleType)
              : functions.array_to_vector(outputs);
      scored = scored.withColumn(getOrDefault(column), values);
    }
    return scored.drop(temporary);
  }

  @Override
  public MLWriter write() {
    return new Writer(this);
  }

  @Override
  public void save(String path) throws IOException {
    write().save(path);
  }

  /** For Spark, which loads the stages of a pipeline through this. */
  public static MLReader<HornModel> read() {
    return new Reader();
  }

  public static HornModel load(String path) {
    return read().load(path);
  }

  private static final class Writer extends MLWriter {
    private final HornModel stage;

    Writer(HornModel stage) {
      this.stage = stage;
    }

    @Override
    public void saveImpl(String path) {
      new DefaultParamsWriter(stage).session(sparkSession()).saveImpl(path);
      try {
        SparkHornJob.save(sc(), stage.network(), new Path(path, SAVED_FILE).toString());
      } catch (IOException e) {
        throw new UncheckedIOException(e.getMessage(), e);
      }
    }
  }

  private static final class Reader extends MLReader<HornModel> {
    @Override
    public HornModel load(String path) {
      MLReader<HornModel> settings = new DefaultParamsReader<>();
      HornModel stage = settings.session(sparkSession()).load(path);
      try {
        stage.network = SparkHornJob.load(sc(), new Path(path, SAVED_FILE).toString());
      } catch (IOException e) {
        throw new UncheckedIOException(e.getMessage(), e);
      }
      return stage;
    }
  }
}
