package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.nd4j.internal.samediff.Subgraph.Step;
import dev.jarosite.nd4j.internal.samediff.Subgraph.Value;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.Enter;

/** Writes a subgraph as the words of a program, which {@code docs/native-interface.md} lists. */
final class ProgramWriter {
  private static final int SCALAR = -1;
  private static final int UNKNOWN_RANK = -1;
  private static final int WEIGHT = -2;
  private static final int GRADIENTS = 16;

  /** More than most steps and their inputs take. */
  private static final int WORDS_PER_STEP = 20;

  /** A loop's number is the place of its name. */
  private final List<String> loops = new ArrayList<>();

  private long[] words;
  private int length;

  /** How many have been numbered. */
  private int values;

  private ProgramWriter(int capacity) {
    words = new long[capacity];
  }

  /** The program's results are those outputs that a step computes. */
  static LongBuffer write(Subgraph subgraph) {
    ProgramWriter writer = begin(subgraph, 0);
    writer.add(countResults(subgraph));
    for (Value output : subgraph.outputs) {
      if (output.maker != null) {
        writer.add(output.number);
      }
    }
    return LongBuffer.wrap(writer.words, 0, writer.length);
  }

  /** The results are the weights' gradients of the first so many outputs, and then all outputs. */
  static long[] writeGradients(Subgraph subgraph, int losses, List<Value> weights) {
    ProgramWriter writer = begin(subgraph, 1);
    writer.add(GRADIENTS);
    writer.add(losses);
    writer.addList(new long[weights.size()]);
    writer.add(losses + weights.size());
    Arrays.stream(subgraph.outputs, 0, losses).forEach(loss -> writer.add(loss.number));
    weights.forEach(weight -> writer.add(weight.number));
    writer.add(0);
    writer.addArguments(new Instruction(Instruction.Kind.OP, null));
    writer.add(weights.size() + subgraph.outputs.length);
    for (int i = 0; i < weights.size(); i++) {
      writer.add(writer.values + i);
    }
    Arrays.stream(subgraph.outputs).forEach(output -> writer.add(output.number));
    return Arrays.copyOf(writer.words, writer.length);
  }

  /** Writes the inputs and the steps, which the caller follows with so many more. */
  private static ProgramWriter begin(Subgraph subgraph, int moreSteps) {
    ProgramWriter writer = new ProgramWriter(WORDS_PER_STEP * (subgraph.steps.size() + 1));
    writer.values = subgraph.inputs.size();
    for (Step step : subgraph.steps) {
      for (Value output : step.outputs) {
        output.number = writer.values++;
      }
    }
    writer.add(subgraph.inputs.size());
    for (Value input : subgraph.inputs) {
      writer.addInput(input);
    }
    writer.add(subgraph.steps.size() + moreSteps);
    for (Step step : subgraph.steps) {
      writer.addStep(step);
    }
    return writer;
  }

  static int countResults(Subgraph subgraph) {
    int count = 0;
    for (Value output : subgraph.outputs) {
      count += output.maker == null ? 0 : 1;
    }
    return count;
  }

  private void add(long word) {
    if (length == words.length) {
      words = Arrays.copyOf(words, 2 * length);
    }
    words[length++] = word;
  }

  private void addList(long[] list) {
    add(list.length);
    for (long word : list) {
      add(word);
    }
  }

  private void addInput(Value value) {
    SDVariable input = value.variable.getVariable();
    if (!value.isFed) {
      add(WEIGHT);
    } else if (!input.isPlaceHolder() || input.placeholderShape() == null) {
      add(UNKNOWN_RANK);
    } else {
      addList(input.placeholderShape());
    }
  }

  private void addStep(Step step) {
    Instruction instruction = step.instruction;
    add(instruction.kind.code);
    if (step.function instanceof Enter) {
      add(loopNumber(((Enter) step.function).getFrameName()));
    } else {
      add(instruction.op == null ? 0 : instruction.op.index());
    }
    add(step.outputs.length);
    for (Value output : step.outputs) {
      SDVariable variable = output.variable.getVariable();
      DataType type = instruction.hasDeclaredTypes ? variable.dataType() : instruction.resultType;
      add(type == null || type == DataType.UNKNOWN ? 0 : type.toInt());
    }
    INDArray scalar = instruction.scalar;
    add(step.inputs.length + (scalar == null ? 0L : 1L));
    for (Value input : step.inputs) {
      add(input.number);
    }
    if (scalar != null) {
      add(SCALAR);
      add(scalar.dataType().toInt());
      add(
          scalar.isR()
              ? Double.doubleToRawLongBits(scalar.data().getDouble(0))
              : scalar.data().getLong(0));
    }
    add(step.controls.length);
    for (Value control : step.controls) {
      add(control.number);
    }
    addArguments(instruction);
  }

  private void addArguments(Instruction instruction) {
    addList(instruction.integers);
    add(instruction.floats.length);
    for (double value : instruction.floats) {
      add(Double.doubleToRawLongBits(value));
    }
    add(instruction.booleans.length);
    for (boolean value : instruction.booleans) {
      add(value ? 1 : 0);
    }
    add(instruction.types.length);
    for (DataType type : instruction.types) {
      add(type.toInt());
    }
  }

  private int loopNumber(String name) {
    if (!loops.contains(name)) {
      loops.add(name);
    }
    return loops.indexOf(name);
  }
}
