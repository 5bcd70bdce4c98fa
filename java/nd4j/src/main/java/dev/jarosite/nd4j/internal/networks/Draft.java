package dev.jarosite.nd4j.internal.networks;

import dev.jarosite.internal.OpTable;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.LongStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A program in the making. {@code docs/native-interface.md} describes its words. */
final class Draft {
  private static final int OP = 0;
  private static final int GRADIENTS = 16;
  private static final int SCALAR = -1;
  private static final int UNKNOWN_RANK = -1;
  private static final int WEIGHT = -2;

  /** The type of all floats in it. */
  final DataType type;

  /** What errors call the steps that are added from now on. */
  String label;

  final List<INDArray> inputs = new ArrayList<>();
  private final IdentityHashMap<INDArray, Value> weights = new IdentityHashMap<>();
  private final List<Step> steps = new ArrayList<>();
  private int made;

  Draft(DataType type) {
    this.type = type;
  }

  /** A call of an op, which takes its arguments until it is added by asking for its results. */
  final class Step {
    private final int kind;
    private final long detail;
    private final Value[] operands;
    private final String name = label;
    private long[] integers = {};
    private double[] floats = {};
    private boolean[] booleans = {};
    private DataType[] types = {};
    private int outputs;

    private Step(int kind, long detail, Value[] operands) {
      this.kind = kind;
      this.detail = detail;
      this.operands = operands;
    }

    Step integers(long... values) {
      integers = values;
      return this;
    }

    Step floats(double... values) {
      floats = values;
      return this;
    }

    Step booleans(boolean... values) {
      booleans = values;
      return this;
    }

    Step types(DataType... values) {
      types = values;
      return this;
    }

    Value result() {
      return results(1)[0];
    }

    Value[] results(int count) {
      outputs = count;
      steps.add(this);
      Value[] results = new Value[count];
      for (int i = 0; i < count; i++) {
        results[i] = new Value(Draft.this, Value.Source.STEP, made++, null);
      }
      return results;
    }
  }

  Step op(String name, Value... operands) {
    return new Step(OP, OpTable.named(name).index(), operands);
  }

  /** Returns each weight's gradient of the sum of the loss. A program does this at most once. */
  Value[] gradients(Value loss, List<Value> of) {
    List<Value> operands = new ArrayList<>(of);
    operands.add(0, loss);
    return new Step(GRADIENTS, 1, operands.toArray(new Value[0])).results(of.size());
  }

  /** Adds an input whose values, and whose sizes, may differ in each run. */
  Value feed(INDArray array) {
    inputs.add(array);
    return new Value(this, Value.Source.INPUT, inputs.size() - 1, null);
  }

  Value weight(INDArray array) {
    return weights.computeIfAbsent(array, this::feed);
  }

  boolean isWeight(INDArray input) {
    return weights.containsKey(input);
  }

  Value number(double value) {
    return new Value(this, Value.Source.SCALAR, Double.doubleToRawLongBits(value), type);
  }

  Value integer(long value) {
    return new Value(this, Value.Source.SCALAR, value, DataType.INT64);
  }

  String[] labels() {
    return steps.stream().map(step -> step.name).toArray(String[]::new);
  }

  long[] words(List<Value> results) {
    LongStream.Builder words = LongStream.builder().add(inputs.size());
    inputs.forEach(input -> words.add(isWeight(input) ? WEIGHT : UNKNOWN_RANK));
    words.add(steps.size());
    steps.forEach(step -> write(step, words));
    words.add(results.size());
    results.forEach(result -> write(result, words));
    return words.build().toArray();
  }

  private void write(Value value, LongStream.Builder words) {
    if (value.source == Value.Source.SCALAR) {
      words.add(SCALAR).add(value.scalarType.toInt());
    }
    words.add(value.word + (value.source == Value.Source.STEP ? inputs.size() : 0));
  }

  private void write(Step step, LongStream.Builder words) {
    words.add(step.kind).add(step.detail).add(step.outputs);
    for (int i = 0; i < step.outputs; i++) {
      words.add(0);
    }
    words.add(step.operands.length);
    for (Value operand : step.operands) {
      write(operand, words);
    }
    words.add(0).add(step.integers.length);
    for (long value : step.integers) {
      words.add(value);
    }
    words.add(step.floats.length);
    for (double value : step.floats) {
      words.add(Double.doubleToRawLongBits(value));
    }
    words.add(step.booleans.length);
    for (boolean value : step.booleans) {
      words.add(value ? 1 : 0);
    }
    words.add(step.types.length);
    for (DataType value : step.types) {
      words.add(value.toInt());
    }
  }
}
