package dev.jarosite.internal;

import java.util.ArrayList;
import java.util.List;

/**
 * Elementwise steps on floats or doubles that have not run yet, and the arrays that they read. It
 * never changes, so later formulas share it as a part.
 */
final class Formula {
  /** A longer one saves nothing more that can be measured. */
  private static final int MOST_STEPS = 24;

  /** See {@code docs/native-interface.md}. */
  private static final long NUMBER = -1;

  private final Op op;
  private final List<Double> settings;

  /** Each is a {@link View}, a {@link Double} or a {@link Formula}. */
  private final List<Object> operands;

  /** How the result lies. It has no memory, which would keep the result alive. */
  private final View layout;

  Formula(Op op, List<Double> settings, List<Object> operands, View result) {
    this.op = op;
    this.settings = settings;
    this.operands = operands;
    this.layout = result.over(null);
  }

  /** Returns whether a view of the result's memory is the result as it was written. */
  boolean isSeenWholeBy(View view) {
    return layout.liesAs(view);
  }

  boolean reads(Deferral source) {
    return new Chain(this).inputs.stream().anyMatch(input -> input.memory.deferral == source);
  }

  /** Returns whether the engine can run it in one pass. It then cannot fail for its operands. */
  boolean isAccepted() {
    Chain chain = new Chain(this);
    return chain.steps.size() <= MOST_STEPS && chain.begin().passTo(NativeOps::acceptsChain);
  }

  void fill(Memory result) {
    new Chain(this)
        .begin()
        .output(layout.type, result, 0, layout.shape, layout.strides)
        .passTo(
            (frame, words) -> {
              NativeOps.runChain(frame, words);
              return null;
            });
  }

  /** The steps in the order in which they run, and their inputs. Each is listed once. */
  private static final class Chain {
    final List<Formula> steps = new ArrayList<>();
    final List<View> inputs = new ArrayList<>();

    Chain(Formula last) {
      add(last);
    }

    private void add(Formula step) {
      for (Object operand : step.operands) {
        if (operand instanceof Formula && !steps.contains(operand)) {
          add((Formula) operand);
        } else if (operand instanceof View && placeOf((View) operand) < 0) {
          inputs.add((View) operand);
        }
      }
      steps.add(step);
    }

    private int placeOf(View view) {
      for (int place = 0; place < inputs.size(); place++) {
        if (inputs.get(place).memory == view.memory && inputs.get(place).liesAs(view)) {
          return place;
        }
      }
      return -1;
    }

    Call begin() {
      Call call = Call.beginWithinAnother();
      for (View input : inputs) {
        call.input(input.type, input.memory, input.offset, input.shape, input.strides);
      }
      for (Formula step : steps) {
        call.integer(step.op.index()).integer(step.settings.size()).integer(step.operands.size());
        step.settings.forEach(call::floating);
        for (Object operand : step.operands) {
          if (operand instanceof Double) {
            call.integer(NUMBER).floating((Double) operand);
          } else if (operand instanceof View) {
            call.integer(placeOf((View) operand));
          } else {
            call.integer(NUMBER - 1 - steps.indexOf(operand));
          }
        }
      }
      return call;
    }
  }
}
