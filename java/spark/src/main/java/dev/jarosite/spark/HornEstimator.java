package dev.jarosite.spark;

import dev.jarosite.horn.Activation;
import dev.jarosite.horn.CategoricalCrossEntropy;
import dev.jarosite.horn.CostFunction;
import dev.jarosite.horn.CrossEntropy;
import dev.jarosite.horn.DropoutNeuron;
import dev.jarosite.horn.IdentityFunction;
import dev.jarosite.horn.ReLU;
import dev.jarosite.horn.Sigmoid;
import dev.jarosite.horn.SoftMax;
import dev.jarosite.horn.SquaredError;
import dev.jarosite.horn.StandardNeuron;
import dev.jarosite.horn.Tanh;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.DoubleParam;
import org.apache.spark.ml.param.IntArrayParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.LongParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsWriter;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/**
 * A {@link SparkHornJob} as a stage of a Spark ML pipeline. Its parameters are the job's settings,
 * with the same defaults, and go by their names: {@code stage.with("batchSize", 10)}. Those that
 * are commonly tuned have methods, for a {@code ParamGridBuilder}. See {@code docs/training.md}.
 */
public final class HornEstimator extends Estimator<HornModel> implements MLWritable {
  private static final long serialVersionUID = 1;
  private static final List<Class<? extends Activation>> ACTIVATIONS =
      List.of(ReLU.class, Sigmoid.class, Tanh.class, SoftMax.class, IdentityFunction.class);
  private static final List<Class<? extends CostFunction>> COSTS =
      List.of(CrossEntropy.class, CategoricalCrossEntropy.class, SquaredError.class);

  private final String uid;
  private final Param<String> featuresCol;
  private final Param<String> labelCol;
  private final Param<String> predictionCol;
  private final Param<String> rawPredictionCol;
  private final Param<String> probabilityCol;
  private final IntArrayParam layers;
  private final Param<String> activation;
  private final Param<String> outputActivation;
  private final Param<String> costFunction;
  private final BooleanParam dropout;
  private final DoubleParam inputKeep;
  private final DoubleParam learningRate;
  private final DoubleParam momentumWeight;
  private final DoubleParam regularizationWeight;
  private final IntParam batchSize;
  private final IntParam localSteps;
  private final IntParam maxIteration;
  private final IntParam workerCount;
  private final LongParam seed;

  public HornEstimator() {
    this("hornEstimator_" + UUID.randomUUID());
  }

  /** For Spark, which gives a copy or a loaded stage the identity of the first. */
  public HornEstimator(String uid) {
    this.uid = uid;
    featuresCol = text("featuresCol", "the column of the features", "features");
    labelCol = text("labelCol", "the column of the class, or of a value for each output", "label");
    predictionCol = text("predictionCol", HornModel.PREDICTION, "prediction");
    rawPredictionCol = text("rawPredictionCol", HornModel.RAW_PREDICTION, "rawPrediction");
    probabilityCol = text("probabilityCol", HornModel.PROBABILITY, "probability");
    layers = new IntArrayParam(this, "layers", "the units of each layer, from input to output");
    activation = choice("activation", "of the hidden layers", ACTIVATIONS, ReLU.class);
    outputActivation = choice("outputActivation", "of the last layer", ACTIVATIONS, SoftMax.class);
    costFunction =
        choice("costFunction", "SquaredError means regression", COSTS, CrossEntropy.class);
    dropout = new BooleanParam(uid, "dropout", "whether hidden units are kept half the time");
    inputKeep = new DoubleParam(uid, "inputKeep", "the chance to keep a feature in training");
    learningRate = new DoubleParam(uid, "learningRate", "the factor of the gradient");
    momentumWeight = new DoubleParam(uid, "momentumWeight", "the factor of the previous update");
    regularizationWeight = new DoubleParam(uid, "regularizationWeight", "the weight decay");
    batchSize = new IntParam(uid, "batchSize", "the examples in a step of each worker");
    localSteps = new IntParam(uid, "localSteps", "the steps in a superstep");
    maxIteration = new IntParam(uid, "maxIteration", "the supersteps; by default until converged");
    workerCount = new IntParam(uid, "workerCount", "by default Spark's default parallelism");
    seed = new LongParam(uid, "seed", "of the first weights, the batches and dropout");
    setDefault(dropout, false);
    setDefault(inputKeep, 1.0);
  }

  private Param<String> text(String name, String meaning, String usual) {
    Param<String> param = new Param<>(uid, name, meaning);
    setDefault(param, usual);
    return param;
  }

  private Param<String> choice(
      String name, String meaning, List<? extends Class<?>> all, Class<?> usual) {
    String[] names = all.stream().map(Class::getSimpleName).toArray(String[]::new);
    String doc = meaning + ": one of " + List.of(names);
    Param<String> param = new Param<>(uid, name, doc, ParamValidators.inArray(names));
    setDefault(param, usual.getSimpleName());
    return param;
  }

  private <T> Class<? extends T> chosen(Param<String> param, List<Class<? extends T>> all) {
    String name = getOrDefault(param);
    return all.stream().filter(own -> own.getSimpleName().equals(name)).findFirst().orElseThrow();
  }

  /** Sets the number of features, and then the units of each layer. */
  public HornEstimator setLayers(int... units) {
    set(layers, units.clone());
    return this;
  }

  public IntArrayParam layers() {
    return layers;
  }

  public DoubleParam learningRate() {
    return learningRate;
  }

  public DoubleParam momentumWeight() {
    return momentumWeight;
  }

  public DoubleParam regularizationWeight() {
    return regularizationWeight;
  }

  public IntParam batchSize() {
    return batchSize;
  }

  public IntParam maxIteration() {
    return maxIteration;
  }

  /** Sets a parameter by its name. */
  public HornEstimator with(String name, Object value) {
    set(getParam(name), value);
    return this;
  }

  @Override
  public Param<?>[] params() {
    return new Param<?>[] {
      activation,
      batchSize,
      costFunction,
      dropout,
      featuresCol,
      inputKeep,
      labelCol,
      layers,
      learningRate,
      localSteps,
      maxIteration,
      momentumWeight,
      outputActivation,
      predictionCol,
      probabilityCol,
      rawPredictionCol,
      regularizationWeight,
      seed,
      workerCount
    };
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public HornEstimator copy(ParamMap extra) {
    return defaultCopy(extra);
  }

  @Override
  public StructType transformSchema(StructType schema) {
    Columns.named(schema, getOrDefault(labelCol));
    return withSettings(new HornModel(uid)).transformSchema(schema);
  }

  private HornModel withSettings(HornModel model) {
    for (Param<String> column :
        List.of(featuresCol, predictionCol, rawPredictionCol, probabilityCol)) {
      model.with(column.name(), getOrDefault(column));
    }
    return model.with("classifies", chosen(costFunction, COSTS) != SquaredError.class);
  }

  @Override
  public HornModel fit(Dataset<?> rows) {
    transformSchema(rows.schema());
    SparkHornJob job = new SparkHornJob(rows.sparkSession().sparkContext());
    addLayers(job);
    job.setCostFunction(chosen(costFunction, COSTS));
    ifSet(learningRate, value -> job.setLearningRate(value.doubleValue()));
    ifSet(momentumWeight, value -> job.setMomentumWeight(value.doubleValue()));
    ifSet(regularizationWeight, value -> job.setRegularizationWeight(value.doubleValue()));
    ifSet(batchSize, value -> job.setBatchSize(value.intValue()));
    ifSet(localSteps, value -> job.setLocalSteps(value.intValue()));
    ifSet(maxIteration, value -> job.setMaxIteration(value.intValue()));
    ifSet(workerCount, value -> job.setWorkerCount(value.intValue()));
    ifSet(seed, value -> job.setSeed(value.longValue()));
    job.setTrainingSet(rows.select(getOrDefault(featuresCol), getOrDefault(labelCol)));
    try {
      job.waitForCompletion(false);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException(e.getMessage());
    }
    return withSettings(new HornModel(uid, job.getNeuralNetwork())).setParent(this);
  }

  private void ifSet(Param<Object> param, Consumer<Number> setter) {
    if (isSet(param)) {
      setter.accept((Number) getOrDefault(param));
    }
  }

  private void addLayers(SparkHornJob job) {
    int[] units = isSet(layers) ? getOrDefault(layers) : new int[0];
    if (units.length < 2) {
      throw new IllegalArgumentException(
          "layers: wanted the sizes of 2 or more, got " + units.length);
    }
    job.inputLayer(units[0], ((Number) getOrDefault(inputKeep)).floatValue());
    boolean drops = (Boolean) getOrDefault(dropout);
    for (int layer = 1; layer < units.length - 1; layer++) {
      job.addLayer(
          units[layer],
          chosen(activation, ACTIVATIONS),
          drops ? DropoutNeuron.class : StandardNeuron.class);
    }
    job.outputLayer(
        units[units.length - 1], chosen(outputActivation, ACTIVATIONS), StandardNeuron.class);
  }

  @Override
  public MLWriter write() {
    return new DefaultParamsWriter(this);
  }

  @Override
  public void save(String path) throws IOException {
    write().save(path);
  }

  /** For Spark, which loads the stages of a pipeline through this. */
  public static MLReader<HornEstimator> read() {
    return new DefaultParamsReader<>();
  }

  public static HornEstimator load(String path) {
    return read().load(path);
  }
}
