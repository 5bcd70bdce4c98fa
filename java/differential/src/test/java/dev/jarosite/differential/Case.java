package dev.jarosite.differential;

import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** One call, and where its right answer comes from. */
final class Case {
  /** Makes a call, and returns anything that {@link Value#listOf} takes. */
  interface Body {
    Object call(Inputs in) throws Exception;
  }

  final String name;
  private final Body body;

  /** What stock runs; null if stock is not asked. */
  final Body onStock;

  /** The answer where stock is not asked; null if the call must be refused. */
  private final Body answer;

  private final double tolerance;

  /** Whether the backend under test can make the call at all. */
  final BooleanSupplier applies;

  private Case(
      String name,
      Body body,
      Body onStock,
      Body answer,
      double tolerance,
      BooleanSupplier applies) {
    this.name = name;
    this.body = body;
    this.onStock = onStock;
    this.answer = answer;
    this.tolerance = tolerance;
    this.applies = applies;
  }

  /** Returns a call that must give what it gives on stock. */
  static Case same(String name, Body body) {
    return equivalent(name, body, body);
  }

  /** Returns a call that stock gets wrong, with another way to its answer that stock gets right. */
  static Case equivalent(String name, Body body, Body onStock) {
    return new Case(name, body, onStock, null, 0, () -> true);
  }

  static Case known(String name, Body body, Body answer) {
    return new Case(name, body, null, answer, 0, () -> true);
  }

  static Case refused(String name, Body body) {
    return new Case(name, body, null, null, 0, () -> true);
  }

  Case within(double widerTolerance) {
    return new Case(name, body, onStock, answer, widerTolerance, applies);
  }

  Case onlyIf(BooleanSupplier condition) {
    return new Case(name, body, onStock, answer, tolerance, condition);
  }

  void runUnchecked() {
    Outcome.of(body, Layout.C);
  }

  /** Makes the call in each layout, and returns the first disagreement. */
  Optional<String> check(Outcome stock) {
    if (onStock == null && answer == null) {
      return checkRefused();
    }
    Outcome wanted = onStock == null ? Outcome.of(answer, Layout.C) : stock;
    if (wanted.failure != null) {
      return Optional.of(
          (onStock == null ? "no answer: " : "no answer from stock: ") + wanted.failure);
    }
    for (Layout layout : Layout.values()) {
      Outcome got = Outcome.of(body, layout);
      Optional<String> difference = compare(wanted.values, got);
      // Random draws follow the order of memory, so other layouts rightly differ.
      if (difference.isPresent() || got.drewRandomNumbers) {
        return difference.map(
            text -> layout == Layout.C ? text : "with " + layout + " inputs, " + text);
      }
    }
    return Optional.empty();
  }

  private Optional<String> checkRefused() {
    Outcome got = Outcome.of(body, Layout.C);
    if (got.refused) {
      return Optional.empty();
    }
    return Optional.of("wanted a refusal, got " + (got.failure == null ? got.values : got.failure));
  }

  private Optional<String> compare(List<Value> wanted, Outcome got) {
    if (got.failure != null) {
      return Optional.of("threw " + got.failure);
    }
    if (wanted.size() != got.values.size()) {
      return Optional.of("wanted " + wanted + ", got " + got.values);
    }
    for (int i = 0; i < wanted.size(); i++) {
      Optional<String> difference = wanted.get(i).difference(got.values.get(i), tolerance);
      if (difference.isPresent()) {
        return Optional.of("result " + i + ", " + difference.get());
      }
    }
    return Optional.empty();
  }
}
