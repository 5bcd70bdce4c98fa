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

  /** More than most steps and their inputs take. */
  private static final int WORDS_PER_STEP = 20;

  /** A loop's number is the place of its name. */
  private final List<String> loops = new ArrayList<>();

  private long[] words;
  private int length;

  private ProgramWriter(int capacity) {
    words = new long[capacity];
  }

  /** The program's results are those outputs that a step computes. */
  static LongBuffer write(Subgraph subgraph) {
    int numbered = subgraph.inputs.size();
    for (Step step : subgraph.steps) {
      for (Value output : step.outputs) {
        output.number = numbered++;
      }
    }
    ProgramWriter writer = new ProgramWriter(WORDS_PER_STEP * (subgraph.steps.size() + 1));
    writer.add(subgraph.inputs.size());
    for (Value input : subgraph.inputs) {
      writer.addInput(input.variable.getVariable());
    }
    writer.add(subgraph.steps.size());
    for (Step step : subgraph.steps) {
      writer.addStep(step);
    }
    writer.add(countResults(subgraph));
    for (Value output : subgraph.outputs) {
      if (output.maker != null) {
        writer.add(output.number);
      }
    }
    return LongBuffer.wrap(writer.words, 0, writer.length);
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

  private void addInput(SDVariable input) {
    if (!input.isPlaceHolder()) {
      add(WEIGHT);
    } else if (input.placeholderShape() == null) {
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
