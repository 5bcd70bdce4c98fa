package dev.jarosite.internal;

/** One name in the engine's op table. Negative counts mean "varies". */
public final class Op {
  private static final long MISSING = Long.MIN_VALUE;

  private final String name;
  private final String kind;
  private final String canonicalName;
  private final long index;
  private final int inputs;
  private final int outputs;
  private final int integers;
  private final int floats;
  private final boolean changesInputs;
  private final boolean draws;
  private final boolean hasFormula;

  private Op(String name, String kind, String canonicalName, long index, int... numbers) {
    this.name = name;
    this.kind = kind;
    this.canonicalName = canonicalName;
    this.index = index;
    this.inputs = numbers[0];
    this.outputs = numbers[1];
    this.integers = numbers[2];
    this.floats = numbers[3];
    this.changesInputs = numbers[4] != 0;
    this.draws = numbers[5] != 0;
    this.hasFormula = numbers[6] != 0;
  }

  static Op parse(String row) {
    String[] fields = row.split("\t", -1);
    int[] numbers = new int[7];
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = Integer.parseInt(fields[4 + i]);
    }
    return new Op(fields[0], fields[1], fields[2], Long.parseLong(fields[3]), numbers);
  }

  static Op missing(String name) {
    return new Op(name, "missing", name, MISSING, -1, -1, -1, -1, 0, 0, 0);
  }

  /** Returns the name that this entry was listed or asked for under. */
  public String name() {
    return name;
  }

  /** Returns the name whose hash ND4J stores for this op; it differs for an alias. */
  public String canonicalName() {
    return canonicalName;
  }

  /** Returns whether the engine has this op. */
  public boolean exists() {
    return index != MISSING;
  }

  /** Returns whether ND4J knows this op as a custom op. */
  public boolean isCustom() {
    return kind.equals("custom");
  }

  /** Returns the number of required inputs. */
  public int inputs() {
    return inputs;
  }

  /** Returns the number of outputs. */
  public int outputs() {
    return outputs;
  }

  /** Returns the number of required integer arguments. */
  public int integers() {
    return integers;
  }

  /** Returns the number of required floating-point arguments. */
  public int floats() {
    return floats;
  }

  /** Returns whether the op writes to an input. */
  public boolean changesInputs() {
    return changesInputs;
  }

  /** Returns whether the op draws from the random stream, or sets it. */
  public boolean draws() {
    return draws;
  }

  /** Returns whether the op is one formula on each element, which keeps the type of floats. */
  boolean hasFormula() {
    return hasFormula;
  }

  /** Returns the word that names the op in a call frame or a program. */
  public long index() {
    if (index == MISSING) {
      throw new UnsupportedOperationException("Jarosite has no op named '" + name + "'");
    }
    return index;
  }

  @Override
  public String toString() {
    return name;
  }
}
