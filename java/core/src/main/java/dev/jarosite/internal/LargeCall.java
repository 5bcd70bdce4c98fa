package dev.jarosite.internal;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.IdentityHashMap;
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
  private final List<View> inputs = new ArrayList<>();
  private final List<View> outputs = new ArrayList<>();
  private final List<Double> settings = new ArrayList<>();
  private final boolean hasAllViews;

  /** The inputs' memories, each with whether this is the first op to read it as a result. */
  private final IdentityHashMap<Memory, Boolean> isFirstRead = new IdentityHashMap<>(4);

  LargeCall(Call call, Op op) {
    this.call = call;
    this.op = op;
    hasAllViews = call.readBack(inputs, outputs, settings);
  }

  byte[][] execute(long history) {
    if (!DEFERS || op.changesInputs()) {
      return call.passTo(NativeOps::execute);
    }
    for (View input : inputs) {
      isFirstRead.computeIfAbsent(
          input.memory, memory -> memory.forecast != null && memory.forecast.noteRead());
    }
    Memory result = isStep() ? outputs.get(0).memory : null;
    if (result != null && (result.isUnwritten() || isFirstRead.getOrDefault(result, false))) {
      Forecast forecast = new Forecast(history, result.size());
      boolean isDeferred = (forecast.isTemporary() || readsTemporary()) && defer(forecast);
      if (!isDeferred) {
        runOnWarmBlocks();
        result.forecast = forecast;
      } else if (!forecast.isTemporary()) {
        result.storeForLater();
      }
      return null;
    }
    return runOnWarmBlocks();
  }

  /** Returns whether the call is one formula on floats or doubles, and fills a large memory. */
  private boolean isStep() {
    if (!op.hasFormula() || !hasAllViews || outputs.size() != 1) {
      return false;
    }
    View output = outputs.get(0);
    boolean hasItsShape = false;
    for (View input : inputs) {
      boolean isOverwrittenAskew = input.memory == output.memory && !input.liesAs(output);
      if (input.type != output.type || !input.broadcastsTo(output) || isOverwrittenAskew) {
        return false;
      }
      hasItsShape |= Arrays.equals(input.shape, output.shape);
    }
    return hasItsShape
        && (output.type == ElementType.FLOAT || output.type == ElementType.DOUBLE)
        && output.memory.isMovable()
        && output.fillsMemory();
  }

  private boolean isTemporary(Memory input) {
    return input.formula() != null && isFirstRead.get(input);
  }

  private boolean readsTemporary() {
    return inputs.stream().anyMatch(input -> isTemporary(input.memory));
  }

  /** Returns false if the step has to run now. It has then changed no value. */
  private boolean defer(Forecast forecast) {
    View output = outputs.get(0);
    boolean isListed = output.memory.formula() != null;
    if (!(isListed || output.memory.isUnwritten()) || !Deferrals.admit(output.memory.size())) {
      return false;
    }
    List<Object> operands = new ArrayList<>();
    for (View input : inputs) {
      operands.add(copyIfSmall(input, output));
    }
    return Deferrals.whileSourcesHold(
        () -> {
          operands.replaceAll(this::tiedToSource);
          Formula formula = new Formula(op, settings, operands, output);
          if (operands.contains(null)
              || !formula.isAccepted()
              || !output.memory.defer(formula, forecast)) {
            return false;
          }
          if (!isListed) {
            Deferrals.add(output.memory);
          }
          return true;
        });
  }

  /** Returns a number, a view of a copy, or the view itself. */
  private static Object copyIfSmall(View input, View output) {
    Memory memory = input.memory;
    if (input.shape.length == 0 && input.offset <= memory.size() - input.type.width()) {
      return input.type.toDouble(memory.getBits(input.offset, input.type.width()));
    }
    if (memory.size() > output.memory.size() / COPIED_PART) {
      return input;
    }
    Memory copy = Memory.allocate(memory.size(), false);
    copy.copyFrom(0, memory, 0, memory.size());
    return input.over(copy);
  }

  /** Returns a temporary's formula, or else the operand if it cannot change unseen, or null. */
  private Object tiedToSource(Object operand) {
    if (!(operand instanceof View) || !isFirstRead.containsKey(((View) operand).memory)) {
      return operand;
    }
    View view = (View) operand;
    Formula formula = isFirstRead.get(view.memory) ? view.memory.formula() : null;
    if (formula == null) {
      return view.memory.serveAsSource() ? view : null;
    }
    boolean isSameElement =
        formula.isSeenWholeBy(view) && Arrays.equals(view.shape, outputs.get(0).shape);
    return isSameElement ? formula : null;
  }

  private byte[][] runOnWarmBlocks() {
    List<Memory> blocks = new ArrayList<>();
    for (Memory input : isFirstRead.keySet()) {
      if (isTemporary(input) && outputs.stream().noneMatch(output -> output.memory == input)) {
        Memory block = takeWarmBlock(input.size());
        blocks.add(block);
        Memory part = block.slice(0, input.size());
        if (Deferrals.whileSourcesHold(() -> fill(part, input.formula()))) {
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
