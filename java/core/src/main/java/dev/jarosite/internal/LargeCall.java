package dev.jarosite.internal;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * Runs a call that has large operands, so that temporaries never reach cold memory.
 *
 * <p>An elementwise step whose result is {@link Forecast forecast} to be a temporary is deferred. A
 * further such step takes its formula in. Any other op reads it from a block that serves again and
 * again, and so stays in the cache. See {@code docs/memory.md}.
 */
final class LargeCall {
  private static final boolean DEFERS = !"false".equals(System.getProperty("jarosite.defer"));

  /** An input that is so much smaller than the result is copied, and so is free to change. */
  private static final int COPIED_PART = 16;

  /** The last that was used comes first. A collection frees them. */
  private static final Deque<WeakReference<Memory>> WARM_BLOCKS = new ConcurrentLinkedDeque<>();

  private final Call call;
  private final Op op;
  private final Records records;

  /** The inputs that are results of steps, and that no op has read before. */
  private final List<Memory> firstRead = new ArrayList<>();

  LargeCall(Call call, Op op, Records records) {
    this.call = call;
    this.op = op;
    this.records = records;
  }

  byte[][] execute(long history) {
    if (!DEFERS || op.changesInputs()) {
      return call.passTo(NativeOps::execute);
    }
    noteReads();
    View output = isStep() ? records.outputs.get(0) : null;
    Deferral result = output == null ? null : output.memory.deferral;
    if (result == null || !(result.isFresh() || firstRead.contains(output.memory))) {
      return runOnWarmBlocks();
    }
    Forecast forecast = new Forecast(history, result.bytes());
    boolean mayFuse = forecast.isTemporary() || firstRead.stream().anyMatch(this::isTemporary);
    if (!mayFuse || !defer(output, forecast)) {
      runOnWarmBlocks();
      result.forecast = forecast;
    } else if (!forecast.isTemporary()) {
      result.store(Reclaimer.isLikelyCold(result.bytes()));
    }
    return null;
  }

  private void noteReads() {
    List<Forecast> noted = new ArrayList<>();
    for (View input : records.inputs) {
      Forecast forecast = input.memory.deferral == null ? null : input.memory.deferral.forecast;
      if (forecast != null && !noted.contains(forecast)) {
        noted.add(forecast);
        if (forecast.noteRead()) {
          firstRead.add(input.memory);
        }
      }
    }
  }

  /**
   * Returns whether the call is one formula on floats or doubles, and fills its output's memory.
   */
  private boolean isStep() {
    if (!op.hasFormula() || !records.areAllListed() || records.outputs.size() != 1) {
      return false;
    }
    View output = records.outputs.get(0);
    boolean hasItsShape = false;
    for (View input : records.inputs) {
      boolean isOverwrittenAskew = input.memory == output.memory && !input.liesAs(output);
      if (input.type != output.type || !input.broadcastsTo(output) || isOverwrittenAskew) {
        return false;
      }
      hasItsShape |= Arrays.equals(input.shape, output.shape);
    }
    return hasItsShape
        && (output.type == ElementType.FLOAT || output.type == ElementType.DOUBLE)
        && output.fillsMemory();
  }

  private boolean isTemporary(Memory input) {
    return firstRead.contains(input) && input.deferral.formula() != null;
  }

  /** Returns false if the step has to run now. It has then changed no value. */
  private boolean defer(View output, Forecast forecast) {
    Deferral result = output.memory.deferral;
    boolean isListed = result.formula() != null;
    if (!(isListed || result.isFresh()) || !Deferrals.admit(result.bytes())) {
      return false;
    }
    List<Object> operands = new ArrayList<>();
    for (View input : records.inputs) {
      operands.add(copyIfSmall(input, output));
    }
    return Deferrals.whileSourcesHold(
        () -> {
          for (int i = 0; i < operands.size(); i++) {
            if (operands.get(i) == null) {
              operands.set(i, formulaOrSource(records.inputs.get(i), output));
            }
          }
          Formula formula = new Formula(op, records.floats, operands, output);
          if (operands.contains(null)
              || !formula.isAccepted()
              || !result.defer(formula, forecast)) {
            return false;
          }
          if (!isListed) {
            Deferrals.add(result);
          }
          return true;
        });
  }

  /** Returns a number or a view of a copy, or null for a large input. */
  private static Object copyIfSmall(View input, View output) {
    Memory memory = input.memory;
    if (input.shape.length == 0 && input.offset <= memory.size() - input.type.width()) {
      return input.type.toDouble(memory.getBits(input.offset, input.type.width()));
    }
    if (memory.size() >= Math.max(Deferral.SMALLEST_BYTES, output.memory.size() / COPIED_PART)) {
      return null;
    }
    Memory copy = Memory.allocate(memory.size(), false);
    copy.copyFrom(0, memory, 0, memory.size());
    return input.over(copy);
  }

  /** Returns a temporary's formula, or else the input if it cannot change unseen, or null. */
  private Object formulaOrSource(View input, View output) {
    Deferral own = input.memory.deferral;
    Formula formula = firstRead.contains(input.memory) ? own.formula() : null;
    if (formula == null) {
      return own != null && own.serveAsSource() ? input : null;
    }
    return formula.isSeenWholeBy(input) && Arrays.equals(input.shape, output.shape)
        ? formula
        : null;
  }

  private byte[][] runOnWarmBlocks() {
    List<Memory> blocks = new ArrayList<>();
    for (Memory input : firstRead) {
      if (isTemporary(input) && records.outputs.stream().noneMatch(own -> own.memory == input)) {
        Memory block = takeWarmBlock(input.size());
        blocks.add(block);
        Memory part = block.slice(0, input.size());
        if (Deferrals.whileSourcesHold(() -> fill(part, input.deferral.formula()))) {
          call.substitute(input, part);
        }
      }
    }
    byte[][] texts = call.passTo(NativeOps::execute);
    blocks.forEach(block -> WARM_BLOCKS.push(new WeakReference<>(block)));
    return texts;
  }

  /** There is no formula if another thread has had the result stored. */
  private static boolean fill(Memory block, Formula formula) {
    if (formula != null) {
      formula.fill(block);
    }
    return formula != null;
  }

  private static Memory takeWarmBlock(long bytes) {
    for (WeakReference<Memory> next; (next = WARM_BLOCKS.poll()) != null; ) {
      Memory block = next.get();
      if (block != null && block.size() >= bytes) {
        return block;
      }
    }
    return Memory.allocateToReadSoon(bytes);
  }
}
