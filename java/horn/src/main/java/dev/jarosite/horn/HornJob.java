package dev.jarosite.horn;

import dev.jarosite.horn.internal.ArraySet;
import dev.jarosite.horn.internal.AtomicFile;
import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.FileSet;
import dev.jarosite.horn.internal.LocalStorage;
import dev.jarosite.horn.internal.ModelStore;
import dev.jarosite.horn.internal.Team;
import dev.jarosite.horn.internal.TrainingSet;
import dev.jarosite.horn.internal.Worker;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;

/**
 * Describes a layered network and trains it on threads, with the method names of Apache Horn.
 *
 * <p>In each superstep every worker trains on a batch from its own share of the examples, and then
 * their weights are averaged. The result follows from the data, the settings, the seed and the
 * number of workers. A job is not thread-safe. See {@code docs/training.md}.
 */
public class HornJob {
  private final boolean recurrent;
  private final Settings settings = new Settings();
  private final List<Layer> layers = new ArrayList<>();
  private final Map<String, Double> entries = new HashMap<>();
  private int inputs;
  private float inputKeep;
  private int steps = 1;
  private int outputSteps;
  private boolean hasOutputLayer;
  private OptionalInt workers = OptionalInt.empty();
  private TrainingSet trainingSet;
  private boolean labelsFirst;
  private String model;
  private LayeredNeuralNetwork trained;

  /** Starts the job of a plain network. */
  public HornJob() {
    this(LayeredNeuralNetwork.class);
  }

  /**
   * Starts the job of a {@link LayeredNeuralNetwork} or a {@link RecurrentLayeredNeuralNetwork}.
   */
  public HornJob(Class<? extends LayeredNeuralNetwork> network) {
    recurrent = Objects.requireNonNull(network, "network") == RecurrentLayeredNeuralNetwork.class;
  }

  /** Sets the number of features, which in a recurrent network is that of one time step. */
  public final void inputLayer(int features) {
    inputLayer(features, 1);
  }

  /**
   * Also sets the chance to <em>keep</em> a feature in training, which Horn calls the drop rate.
   * Those that are kept are divided by it, so that prediction needs no scaling.
   */
  public final void inputLayer(int features, float keep) {
    if (inputs > 0) {
      throw new IllegalStateException("inputLayer: the network has its input layer already");
    }
    Topology.checkInput(features, keep);
    inputs = features;
    inputKeep = keep;
  }

  /** As in Horn, the neuron class of the input layer has no effect. */
  public final void inputLayer(int features, float keep, Class<? extends Neuron> neuron) {
    inputLayer(features, keep);
  }

  /** Adds a hidden layer. In a recurrent network, it is recurrent. */
  public final void addLayer(
      int units, Class<? extends Activation> activation, Class<? extends Neuron> neuron) {
    addLayer(units, activation, neuron, true);
  }

  /** Adds a hidden layer. A plain network ignores {@code isRecurrent}. */
  public final void addLayer(
      int units,
      Class<? extends Activation> activation,
      Class<? extends Neuron> neuron,
      boolean isRecurrent) {
    if (inputs == 0 || hasOutputLayer) {
      throw new IllegalStateException("wanted inputLayer, then any addLayer, then one outputLayer");
    }
    layers.add(new Layer(units, activation.getSimpleName(), neuron, recurrent && isRecurrent));
  }

  /** Adds the last layer, which has an output at every time step. */
  public final void outputLayer(
      int units, Class<? extends Activation> activation, Class<? extends Neuron> neuron) {
    addLayer(units, activation, neuron, false);
    hasOutputLayer = true;
  }

  /** Gives only the last {@code numOutCells} time steps an output and a loss; 0 means all. */
  public final void outputLayer(
      int units,
      Class<? extends Activation> activation,
      Class<? extends Neuron> neuron,
      int numOutCells) {
    checkRecurrent("outputLayer with numOutCells");
    checkAtLeast("outputLayer's numOutCells", 0, numOutCells);
    outputLayer(units, activation, neuron);
    outputSteps = numOutCells;
  }

  /** Sets the number of time steps of a recurrent network. The default is 1. */
  public final void setRecurrentStepSize(int steps) {
    checkRecurrent("setRecurrentStepSize");
    this.steps = checkAtLeast("setRecurrentStepSize", 1, steps);
  }

  /** Sets the cost, which has no default. */
  public final void setCostFunction(Class<? extends CostFunction> cost) {
    settings.cost = CostFunction.of(cost).getClass();
  }

  /** Sets the factor of the gradient in an update. The default is 0.5. */
  public final void setLearningRate(double rate) {
    check((float) rate > 0 && rate <= Float.MAX_VALUE, "setLearningRate", "a number above 0", rate);
    settings.learningRate = (float) rate;
  }

  /** Sets the factor of the previous update in an update. The default is 0.1. */
  public final void setMomentumWeight(double weight) {
    check(weight >= 0 && weight <= 1, "setMomentumWeight", "0 to 1", weight);
    settings.momentum = (float) weight;
  }

  /** Sets the weight decay: this times each weight is added to its gradient. The default is 0. */
  public final void setRegularizationWeight(double weight) {
    check(weight >= 0 && weight < 1, "setRegularizationWeight", "0 or more, below 1", weight);
    settings.weightDecay = (float) weight;
  }

  /** Sets how many examples <em>each worker</em> draws for a step. The default is 5. */
  public final void setBatchSize(int examples) {
    settings.batchSize = checkAtLeast("setBatchSize", 1, examples);
  }

  /** Sets the number of supersteps. Without one, the job runs until it has converged. */
  public final void setMaxIteration(int supersteps) {
    settings.supersteps = checkAtLeast("setMaxIteration", 0, supersteps);
  }

  /**
   * Sets the length of a window of supersteps. The job has converged when a window's mean loss is
   * no lower than that of the one before. The default is 100.
   */
  public final void setConvergenceCheckInterval(int supersteps) {
    settings.convergenceInterval = checkAtLeast("setConvergenceCheckInterval", 1, supersteps);
  }

  /** Takes the only method that there is. */
  public final void setTrainingMethod(TrainingMethod method) {
    Objects.requireNonNull(method, "method");
  }

  /** Sets where the targets come from. The default is {@link LearningStyle#SUPERVISED}. */
  public final void setLearningStyle(LearningStyle style) {
    settings.style = Objects.requireNonNull(style, "style");
  }

  /** Sets the seed of the first weights, the batches and dropout. The default is 0. */
  public final void setSeed(long seed) {
    settings.seed = seed;
  }

  /** Sets the number of workers. The default is 1, or on Spark its default parallelism. */
  public final void setWorkerCount(int count) {
    workers = OptionalInt.of(checkAtLeast("setWorkerCount", 1, count));
  }

  /** Sets how many batches a worker trains on in a superstep. The default is 1, as in Horn. */
  public final void setLocalSteps(int steps) {
    settings.localSteps = checkAtLeast("setLocalSteps", 1, steps);
  }

  /** Stores a value for {@link Neuron#getDouble}. It is saved with the model. */
  public final void setDouble(String name, double value) {
    entries.put(Objects.requireNonNull(name, "name"), value);
  }

  /**
   * Trains on a file, or on the files under a folder in the order of their paths. A row has the
   * features, and then either a column for each output or the number of its class, from 0.
   */
  public final void setTrainingSetPath(String path) {
    useTrainingSet(new FileSet(Objects.requireNonNull(path, "path"), null));
  }

  /** Trains on one file of features and one of labels, such as MNIST's. */
  public final void setTrainingSetPath(String features, String labels) {
    useTrainingSet(
        new FileSet(
            Objects.requireNonNull(features, "features"),
            Objects.requireNonNull(labels, "labels")));
  }

  /** Trains on rows like those of a file. Arrays are read when the job runs, and not changed. */
  public final void setTrainingSet(float[][] rows) {
    useTrainingSet(new ArraySet(Objects.requireNonNull(rows, "rows"), null));
  }

  /** Trains on features and labels, with a row of each for an example. */
  public final void setTrainingSet(float[][] features, float[][] labels) {
    useTrainingSet(
        new ArraySet(
            Objects.requireNonNull(features, "features"),
            Objects.requireNonNull(labels, "labels")));
  }

  /** Trains on features and the number of each example's class, from 0. */
  public final void setTrainingSet(float[][] features, int[] classes) {
    float[][] labels = new float[classes.length][];
    for (int i = 0; i < classes.length; i++) {
      labels[i] = new float[] {(float) classes[i]};
    }
    setTrainingSet(features, labels);
  }

  /** Says that a row's labels come before its features. By default they come after. */
  public final void setLabelsFirst(boolean first) {
    labelsFirst = first;
  }

  /**
   * Sets the file that the model is saved to when the job ends. By default there is none. Only a
   * job on Spark reaches other machines' files, such as {@code hdfs://host/model}.
   */
  public final void setModelPath(String path) {
    model = Objects.requireNonNull(path, "path");
  }

  /** Also saves the model after every so many supersteps. The default, 0, means never. */
  public final void setCheckpointInterval(int supersteps) {
    settings.checkpointInterval = checkAtLeast("setCheckpointInterval", 0, supersteps);
  }

  /**
   * Makes the job go on from the model at its path, if there is one. The supersteps that made that
   * model count towards {@link #setMaxIteration}.
   */
  public final void setResume(boolean resume) {
    settings.resume = resume;
  }

  /** Returns the network that the last run trained, or before any run the untrained one. */
  public final LayeredNeuralNetwork getNeuralNetwork() {
    return trained != null ? trained : Checkpoint.first(topology(), settings.seed).network();
  }

  /**
   * Checks all the data, trains, and saves the model. After a failure, the model's file is the last
   * one that was saved whole.
   *
   * @param verbose whether to print progress, loss and speed to standard output
   * @return true, as in Horn; every failure is an exception
   * @throws IllegalArgumentException if an example does not fit the network, naming its place, or a
   *     path is on a file system that this job cannot reach
   * @throws IllegalStateException if the job is incomplete, or the loss turns NaN or infinite
   * @throws IOException if a file cannot be read or written
   */
  public final boolean waitForCompletion(boolean verbose) throws IOException, InterruptedException {
    Topology topology = topology();
    if (settings.cost == null) {
      throw new IllegalStateException("the job wants setCostFunction");
    }
    if (trainingSet == null) {
      throw new IllegalStateException("the job wants setTrainingSetPath or setTrainingSet");
    }
    Descent descent = new Descent(topology, settings);
    ExampleFormat format =
        new ExampleFormat(
            topology.featureCount(),
            descent.isAutoencoder() ? 0 : topology.outputSteps,
            topology.units(topology.last()),
            labelsFirst,
            descent.cost().wantsProbabilities());
    Training training = new Training(descent, model == null ? null : storeAt(model));
    PrintStream out =
        verbose
            ? System.out
            : new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);
    try (Team team = startTeam(trainingSet, format, workers, descent)) {
      trained = training.run(team, out);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    return true;
  }

  /** For {@code jarosite-spark}, and not public API: sets the data. */
  protected final void useTrainingSet(TrainingSet data) {
    trainingSet = data;
  }

  /** For {@code jarosite-spark}, and not public API: loads the data and shares it out. */
  protected Team startTeam(
      TrainingSet data, ExampleFormat format, OptionalInt size, Worker.Factory factory)
      throws IOException {
    return new ThreadTeam(factory, size.orElse(1), data.readAll(format));
  }

  /** For {@code jarosite-spark}, and not public API: finds the place that a model's path names. */
  protected ModelStore storeAt(String path) throws IOException {
    return new AtomicFile(LocalStorage.pathOf(path));
  }

  /** For {@code jarosite-spark}, and not public API: reads a model. */
  protected static LayeredNeuralNetwork networkIn(ModelStore store) throws IOException {
    return ModelFile.read(store).network();
  }

  /** For {@code jarosite-spark}, and not public API: writes a model that has no progress. */
  protected static void putNetwork(LayeredNeuralNetwork network, ModelStore store)
      throws IOException {
    float[] updates = new float[network.weights.length];
    store.prepare();
    ModelFile.write(
        store, new Checkpoint(network.topology, new Progress(), network.weights, updates));
  }

  private Topology topology() {
    if (!hasOutputLayer) {
      throw new IllegalStateException("the job wants inputLayer and outputLayer");
    }
    int cells = outputSteps == 0 ? steps : outputSteps;
    return new Topology(recurrent, steps, cells, inputs, inputKeep, layers, entries);
  }

  private void checkRecurrent(String call) {
    if (!recurrent) {
      throw new IllegalStateException(
          call + " wants a job that was made with RecurrentLayeredNeuralNetwork.class");
    }
  }

  private static int checkAtLeast(String call, int least, int value) {
    check(value >= least, call, least + " or more", value);
    return value;
  }

  private static void check(boolean holds, String call, String wanted, Number value) {
    if (!holds) {
      throw new IllegalArgumentException(call + ": wanted " + wanted + ", got " + value);
    }
  }
}
