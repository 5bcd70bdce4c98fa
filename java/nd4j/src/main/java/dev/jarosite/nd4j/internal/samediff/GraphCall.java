package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.Program;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.factory.Nd4j;

/** One call of a graph in the engine: its program, and the arrays for that. */
public final class GraphCall {
  private final SameDiff graph;
  private final ProgramCache cache;
  private final List<String> outputs;
  private final Map<String, INDArray> feeds;
  private final Subgraph subgraph;
  private final GraphProgram program;

  /** Changes if any of the arrays is replaced, or written to by ND4J. */
  private final long fingerprint;

  /** Null once it has run, so that no weight or converted feed outlives its use. */
  private INDArray[] arrays;

  /** The random stream before the call, if that draws. */
  private long root;

  private long node;

  GraphCall(SameDiff graph, ProgramCache cache, Map<String, INDArray> feeds, List<String> outputs)
      throws Obstacle {
    this(graph, cache, feeds, outputs, new Subgraph(graph, outputs));
  }

  GraphCall(
      SameDiff graph,
      ProgramCache cache,
      Map<String, INDArray> feeds,
      List<String> outputs,
      Subgraph subgraph)
      throws Obstacle {
    if (outputs.isEmpty()) {
      throw new Obstacle("it has no outputs");
    }
    for (String name : feeds.keySet()) {
      if (!graph.hasVariable(name)) {
        throw new Obstacle("the graph has no variable '" + name + "' to feed");
      }
    }
    this.graph = graph;
    this.cache = cache;
    this.outputs = outputs;
    this.feeds = new LinkedHashMap<>(feeds);
    this.subgraph = subgraph;
    arrays = findArrays();
    fingerprint = fingerprint(arrays);
    program = cache.get(graph, subgraph);
    if (subgraph.draws > 0) {
      root = Nd4j.getRandom().rootState();
      node = Nd4j.getRandom().nodeState();
    }
  }

  /** Returns a call for {@link #listing} or {@link #profile}. */
  public static GraphCall inspect(
      SameDiff graph, Map<String, INDArray> feeds, List<String> outputs) {
    try {
      return new GraphCall(
          graph, CompiledSession.cacheOf(graph), feeds == null ? Map.of() : feeds, outputs);
    } catch (Obstacle obstacle) {
      throw new UnsupportedOperationException(
          "SameDiff's interpreter runs this call, because " + obstacle.getMessage(), obstacle);
    }
  }

  /** Returns the graph as compiled. */
  public String listing() {
    return program.program.listing(begin());
  }

  /** Returns the time of each op, slowest first, in a run that follows one to compile. */
  public Map<String, Duration> profile() {
    program.program.run(begin(), false);
    long[] costs = program.program.run(begin(), true).costs;
    List<Map.Entry<String, Duration>> times = new ArrayList<>();
    for (int at = 0; at < costs.length && costs[at] < program.labels.length; at += 3) {
      times.add(Map.entry(program.labels[(int) costs[at]], Duration.ofNanos(costs[at + 1])));
    }
    times.sort(Collections.reverseOrder(Map.Entry.comparingByValue()));
    Map<String, Duration> profile = new LinkedHashMap<>();
    times.forEach(time -> profile.put(time.getKey(), time.getValue()));
    return profile;
  }

  /** Runs it, and advances this thread's random stream. An output that is dead is left out. */
  Map<String, SDValue> run() {
    Call call = begin();
    Map<String, SDValue> values = execute(call);
    if (subgraph.draws > 0) {
      Random random = Nd4j.getRandom();
      random.setStates(call.randomRoot(), call.randomNode());
    }
    return values;
  }

  /**
   * Returns the value that a variable had in the run, by computing it again. Returns null if it had
   * none outside a loop, or if an input has changed since.
   */
  SDValue recompute(String name) {
    if (!subgraph.has(name)) {
      return null;
    }
    // Each random op draws what it drew only if all the others draw too.
    List<String> wanted = new ArrayList<>(subgraph.draws > 0 ? outputs : List.of());
    wanted.add(name);
    try {
      if (fingerprint(findArrays()) != fingerprint) {
        return null;
      }
      GraphCall again = new GraphCall(graph, cache, feeds, wanted);
      again.root = root;
      again.node = node;
      return again.execute(again.begin()).get(name);
    } catch (Obstacle obstacle) {
      return null;
    }
  }

  private INDArray[] findArrays() throws Obstacle {
    INDArray[] found = new INDArray[subgraph.inputs.size()];
    for (int i = 0; i < found.length; i++) {
      SDVariable input = subgraph.inputs.get(i).variable.getVariable();
      String name = input.name();
      INDArray array = subgraph.inputs.get(i).isFed ? feeds.get(name) : weightOf(input);
      if (array == null || array.wasClosed()) {
        throw new Obstacle("'" + name + "' has no array");
      }
      // What an op makes of the empty array without a shape is a rule of each op's own.
      if (array.isEmpty() ? array.rank() == 0 : !(array.data() instanceof JarositeBuffer)) {
        throw new Obstacle("'" + name + "' is compressed, or empty without a shape");
      }
      found[i] = array;
    }
    return found;
  }

  /** Spares the two searches of the trie that {@link SameDiff#getArrForVarName} makes. */
  private INDArray weightOf(SDVariable weight) {
    return (weight.isConstant() ? graph.getConstantArrays() : graph.getVariablesArrays())
        .getArray(weight.name());
  }

  private static long fingerprint(INDArray[] arrays) {
    long sum = 0;
    for (INDArray array : arrays) {
      long version = array.isEmpty() ? 0 : JarositeBuffer.from(array.data()).memory().version();
      sum = 31 * (sum + array.getId()) + version;
    }
    return sum;
  }

  private Call begin() {
    // Converting a feed is a call too, so it comes before this one's frame is begun.
    long[] stamps = new long[arrays.length];
    for (int i = 0; i < arrays.length; i++) {
      SDVariable input = subgraph.inputs.get(i).variable.getVariable();
      if (!subgraph.inputs.get(i).isFed) {
        stamps[i] = program.watches[i].stamp(arrays[i], input.isConstant());
      } else if (input.dataType() != arrays[i].dataType()) {
        arrays[i] = arrays[i].castTo(input.dataType());
      }
    }
    Call call = Program.begin().random(root, node);
    for (int i = 0; i < arrays.length; i++) {
      Operands.input(call, arrays[i]).integer(stamps[i]);
    }
    return call;
  }

  private Map<String, SDValue> execute(Call call) {
    Iterator<DenseArray> results = program.program.run(call, false).arrays.iterator();
    Map<String, SDValue> values = new LinkedHashMap<>();
    for (int i = 0; i < outputs.size(); i++) {
      // As in the interpreter, an output that is an input is that very array.
      Subgraph.Value output = subgraph.outputs[i];
      INDArray array = output.maker == null ? arrays[output.number] : adopt(results.next());
      if (array != null) {
        values.put(outputs.get(i), SDValue.create(array));
      }
    }
    arrays = null;
    return values;
  }

  /** Returns a result of the engine as an array that owns it, or null for null. */
  public static INDArray adopt(DenseArray result) {
    if (result == null) {
      return null;
    }
    DataType type = ElementTypes.dataType(result.type().code());
    long[] shape = result.shape();
    if (result.count() == 0) {
      return JarositeArray.allocate(type, shape, 'c', false, null);
    }
    JarositeBuffer buffer = JarositeBuffer.wrap(type, result.memory());
    return JarositeArray.owning(buffer, shape, Layouts.denseStrides(shape, 'c'), 'c');
  }
}
