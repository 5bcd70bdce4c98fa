package dev.jarosite.oracle;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A case as one engine built it, in a form that either engine can run. */
public final class Built {
  /** How drawn values enter the graph. Each way takes other paths through inference and passes. */
  public enum Inputs {
    CONSTANT,
    FED,
    FED_WITHOUT_SIZES,
    FED_WITHOUT_RANK
  }

  /** For each run in turn, its fetches as {@code name:index} and its targets as {@code name}. */
  public final List<List<String>> runs = new ArrayList<>();

  /** What every run is fed. */
  public final Map<String, Value> feeds = new LinkedHashMap<>();

  /** The shape of each fetch as inferred, in the notation of {@code Shape.toString}. */
  public final List<String> shapes = new ArrayList<>();

  public byte[] graphDef;

  /** What the runs gave in the graph as it was built, or null if one failed. */
  public List<Value> results;

  /** Why a run failed, or null. */
  public RuntimeException failure;
}
