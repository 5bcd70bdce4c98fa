package dev.jarosite.spark;

import dev.jarosite.Model;
import dev.jarosite.TensorSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsWriter;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * A stage of a Spark ML pipeline that adds the outputs of any {@link Model} to a DataFrame. Each
 * executor loads the model once, and scores rows in batches. A row with a null among its inputs
 * gets nulls. Saving the stage saves the model's files with it.
 */
public final class ModelTransformer extends Transformer implements MLWritable {
  private static final long serialVersionUID = 1;
  private static final int DEFAULT_BATCH_SIZE = 64;

  /** The folder of a saved stage that holds the model's files. */
  private static final String SAVED_FILES = "model";

  private final String uid;
  private final Param<String> modelPath;
  private final Param<String> signature;
  private final StringArrayParam inputNames;
  private final StringArrayParam inputCols;
  private final StringArrayParam outputNames;
  private final StringArrayParam outputCols;
  private final IntParam batchSize;
  private final BooleanParam batched;
  private final BooleanParam broadcast;

  /** Null unless the model came as bytes. */
  private byte[] bytes;

  /** A copy of what {@link #filesPath} held, made on first use. */
  private transient ModelFiles files;

  private transient String filesPath;

  public ModelTransformer() {
    this("modelTransformer_" + UUID.randomUUID());
  }

  /** For Spark, which gives a copy or a loaded stage the identity of the first. */
  public ModelTransformer(String uid) {
    this.uid = uid;
    modelPath = new Param<>(uid, "modelPath", "the Hadoop path of the model");
    signature = new Param<>(uid, "signature", "of a SavedModel; by default its serving one");
    inputNames = new StringArrayParam(this, "inputNames", "the inputs to feed; by default all");
    inputCols = new StringArrayParam(this, "inputCols", "their columns; by default their names");
    outputNames = new StringArrayParam(this, "outputNames", "the outputs to add; by default all");
    outputCols = new StringArrayParam(this, "outputCols", "their columns; by default their names");
    batchSize = new IntParam(uid, "batchSize", "the most rows in a run", ParamValidators.gt(0));
    batched = new BooleanParam(uid, "batched", "whether the model's first axis is for rows");
    broadcast = new BooleanParam(uid, "broadcast", "whether the driver sends out the model");
    for (StringArrayParam names : List.of(inputNames, inputCols, outputNames, outputCols)) {
      setDefault(names, new String[0]);
    }
    setDefault(signature, "");
    setDefault(batchSize, DEFAULT_BATCH_SIZE);
    setDefault(batched, true);
    setDefault(broadcast, true);
  }

  /** Takes the model from a path that Hadoop reaches. The driver reads it on first use. */
  public ModelTransformer setModelPath(String path) {
    files = null;
    return with(modelPath, path);
  }

  /** Takes the model from the bytes of its one file. */
  public ModelTransformer setModel(byte[] model) {
    bytes = model.clone();
    files = null;
    clear(modelPath);
    return this;
  }

  /** Chooses among the signatures of a SavedModel. */
  public ModelTransformer setSignature(String name) {
    return with(signature, name);
  }

  /** Chooses the inputs to feed, or names those of a frozen GraphDef. */
  public ModelTransformer setInputNames(String... names) {
    return with(inputNames, names.clone());
  }

  /** Names a column for each input, in order. By default it has the input's name. */
  public ModelTransformer setInputCols(String... columns) {
    return with(inputCols, columns.clone());
  }

  /** Chooses the outputs to add, or names those of a frozen GraphDef. */
  public ModelTransformer setOutputNames(String... names) {
    return with(outputNames, names.clone());
  }

  /** Names a new column for each output, in order. By default it has the output's name. */
  public ModelTransformer setOutputCols(String... columns) {
    return with(outputCols, columns.clone());
  }

  public ModelTransformer setBatchSize(int rows) {
    return with(batchSize, rows);
  }

  /** With false, a cell is a whole input or output, and rows run one by one. */
  public ModelTransformer setBatched(boolean firstAxisIsForRows) {
    return with(batched, firstAxisIsForRows);
  }

  /** With false, each executor reads the model's path itself. */
  public ModelTransformer setBroadcast(boolean fromTheDriver) {
    return with(broadcast, fromTheDriver);
  }

  private <T> ModelTransformer with(Param<T> param, T value) {
    set(param, value);
    return this;
  }

  @Override
  public Param<?>[] params() {
    return new Param<?>[] {
      batchSize,
      batched,
      broadcast,
      inputCols,
      inputNames,
      modelPath,
      outputCols,
      outputNames,
      signature
    };
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public ModelTransformer copy(ParamMap extra) {
    ModelTransformer copy = defaultCopy(extra);
    copy.bytes = bytes;
    copy.files = files;
    copy.filesPath = filesPath;
    return copy;
  }

  @Override
  public StructType transformSchema(StructType schema) {
    try {
      return scorer(schema, files(SparkSession.active())).schema;
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  @Override
  public Dataset<Row> transform(Dataset<?> rows) {
    try {
      ModelFiles own = files(rows.sparkSession());
      BatchScorer scorer = scorer(rows.schema(), own);
      JavaSparkContext spark = new JavaSparkContext(rows.sparkSession().sparkContext());
      ModelFiles.Shipment shipment = own.ship(spark, (Boolean) getOrDefault(broadcast));
      ModelChoice choice = choice();
      Object key = choice.key(own.identity);
      int size = (Integer) getOrDefault(batchSize);
      MapPartitionsFunction<Row, Row> scoring =
          part -> {
            Model model = LoadedModels.get(key, () -> shipment.load(choice));
            return new InBatches(part, size, batch -> scorer.score(model, batch));
          };
      return rows.toDF().mapPartitions(scoring, Encoders.row(scorer.schema));
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private ModelChoice choice() {
    return new ModelChoice(
        getOrDefault(signature), getOrDefault(inputNames), getOrDefault(outputNames));
  }

  private synchronized ModelFiles files(SparkSession session) throws IOException {
    String path = isSet(modelPath) ? getOrDefault(modelPath) : "";
    if (files == null || !path.equals(filesPath) || !files.local().exists()) {
      if (path.isEmpty() && bytes == null) {
        throw new IllegalStateException("wanted a model: call setModelPath or setModel");
      }
      files = path.isEmpty() ? ModelFiles.of(bytes) : ModelFiles.at(path, hadoop(session));
      filesPath = path;
    }
    return files;
  }

  private static Configuration hadoop(SparkSession session) {
    return session.sessionState().newHadoopConf();
  }

  private BatchScorer scorer(StructType schema, ModelFiles own) throws IOException {
    ModelChoice choice = choice();
    Model model = LoadedModels.get(choice.key(own.identity), () -> choice.load(own.local()));
    boolean byRows = (Boolean) getOrDefault(batched);
    String[] fed = chosen(inputNames, model.inputs());
    String[] from = columns(inputCols, fed);
    InputColumn[] inputs = new InputColumn[fed.length];
    Arrays.setAll(
        inputs, i -> new InputColumn(schema, from[i], fed[i], model.inputs().get(fed[i])));
    String[] got = chosen(outputNames, model.outputs());
    String[] to = columns(outputCols, got);
    OutputColumn[] outputs = new OutputColumn[got.length];
    Arrays.setAll(
        outputs, i -> new OutputColumn(to[i], got[i], model.outputs().get(got[i]), byRows));
    return new BatchScorer(schema, inputs, outputs, byRows);
  }

  private String[] chosen(StringArrayParam param, Map<String, TensorSpec> all) {
    List<String> names = List.of(getOrDefault(param));
    if (!all.keySet().containsAll(names) || new HashSet<>(names).size() < names.size()) {
      throw new IllegalArgumentException(
          param.name() + ": wanted some of " + all.keySet() + " once each, got " + names);
    }
    return (names.isEmpty() ? all.keySet() : names).toArray(new String[0]);
  }

  private String[] columns(StringArrayParam param, String[] names) {
    String[] columns = getOrDefault(param);
    if (columns.length != 0 && columns.length != names.length) {
      throw new IllegalArgumentException(
          String.format(
              "%s: wanted a column for each of %s, got %s",
              param.name(), List.of(names), List.of(columns)));
    }
    return columns.length == 0 ? names : columns;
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
  public static MLReader<ModelTransformer> read() {
    return new Reader();
  }

  public static ModelTransformer load(String path) {
    return read().load(path);
  }

  /** The saved path is the name of the model within the stage's own folder. */
  private static final class Writer extends MLWriter {
    private final ModelTransformer stage;

    Writer(ModelTransformer stage) {
      this.stage = stage;
    }

    @Override
    public void save(String path) throws IOException {
      // Overwriting deletes the folder first, and the model may lie in it.
      stage.files(sparkSession());
      super.save(path);
    }

    @Override
    public void saveImpl(String path) {
      try {
        ModelFiles files = stage.files(sparkSession());
        ModelTransformer saved = stage.copy(ParamMap.empty()).setModelPath(files.entry);
        new DefaultParamsWriter(saved).session(sparkSession()).saveImpl(path);
        files.saveIn(new Path(path, SAVED_FILES), hadoop(sparkSession()));
      } catch (IOException e) {
        throw new UncheckedIOException(e.getMessage(), e);
      }
    }
  }

  private static final class Reader extends MLReader<ModelTransformer> {
    @Override
    public ModelTransformer load(String path) {
      MLReader<ModelTransformer> settings = new DefaultParamsReader<>();
      ModelTransformer stage = settings.session(sparkSession()).load(path);
      String entry = stage.getOrDefault(stage.modelPath);
      try {
        if (entry.contains("/") || entry.equals("..")) {
          throw new IOException("wanted a model within " + path + ", got " + entry);
        }
        stage.setModelPath(ModelFiles.below(new Path(path, SAVED_FILES), entry).toString());
        stage.files(sparkSession());
      } catch (IOException e) {
        throw new UncheckedIOException(e.getMessage(), e);
      }
      return stage;
    }
  }
}
