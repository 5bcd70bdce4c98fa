package dev.jarosite.horn.internal;

import java.io.Serializable;

/**
 * Checks rows, and makes examples of them. An example has the features and then the targets, in
 * which a class has become a 1 among zeros.
 */
public final class ExampleFormat implements Serializable {
  private static final long serialVersionUID = 1;

  private final int features;
  private final int labelSteps;
  private final int outputs;
  private final boolean labelsFirst;
  private final boolean probabilities;

  /**
   * Describes the examples of a network.
   *
   * @param labelSteps the time steps that have labels; 0 where the features are the targets
   * @param outputs those of one time step
   * @param probabilities whether targets must lie between 0 and 1
   */
  public ExampleFormat(
      int features, int labelSteps, int outputs, boolean labelsFirst, boolean probabilities) {
    this.features = features;
    this.labelSteps = labelSteps;
    this.outputs = outputs;
    this.labelsFirst = labelsFirst;
    this.probabilities = probabilities;
  }

  boolean hasLabels() {
    return labelSteps > 0;
  }

  /** Makes an example of a table's current row, which has both features and labels. */
  float[] example(Table table, float[] row) {
    int labels = row.length - features;
    if (!isLabelCount(labels)) {
      throw widthError(
          table, row, features + labelSteps, features + " features and " + describeLabels());
    }
    float[] example = new float[features + labelSteps * outputs];
    copy(table, row, labelsFirst ? labels : 0, example, 0, features);
    putLabels(table, row, labelsFirst ? 0 : features, labels, example);
    return example;
  }

  /** Makes an example of the current rows of two tables. */
  float[] example(Table featureTable, float[] featureRow, Table labelTable, float[] labelRow) {
    if (featureRow.length != features) {
      throw widthError(featureTable, featureRow, features, features + " features");
    }
    if (!isLabelCount(labelRow.length)) {
      throw widthError(labelTable, labelRow, labelSteps, describeLabels());
    }
    float[] example = new float[features + labelSteps * outputs];
    copy(featureTable, featureRow, 0, example, 0, features);
    putLabels(labelTable, labelRow, 0, labelRow.length, example);
    return example;
  }

  private boolean isLabelCount(int count) {
    return count == labelSteps || count == labelSteps * outputs;
  }

  private String describeLabels() {
    if (!hasLabels()) {
      return "no label";
    }
    String targets = labelSteps * outputs + (labelSteps * outputs == 1 ? " target" : " targets");
    String classes = labelSteps + (labelSteps == 1 ? " class" : " classes");
    return outputs == 1 ? targets : classes + " or " + targets;
  }

  private static IllegalArgumentException widthError(
      Table table, float[] row, int least, String wanted) {
    return table.error(
        Math.min(row.length, least), "wanted " + wanted + ", got " + row.length + " columns");
  }

  private void putLabels(Table table, float[] row, int start, int count, float[] example) {
    if (count == labelSteps * outputs) {
      copy(table, row, start, example, features, count);
      return;
    }
    for (int step = 0; step < count; step++) {
      float label = row[start + step];
      if (!(label >= 0 && label < outputs && label == Math.rint(label))) {
        throw table.error(
            start + step, "wanted a class from 0 to " + (outputs - 1) + ", got " + label);
      }
      example[features + step * outputs + (int) label] = 1;
    }
  }

  private void copy(Table table, float[] row, int start, float[] example, int at, int count) {
    boolean bounded = probabilities && (at >= features || !hasLabels());
    for (int column = start; column < start + count; column++) {
      float value = row[column];
      if (!Float.isFinite(value)) {
        throw table.error(column, "wanted a finite 32-bit number, got " + value);
      }
      if (bounded && (value < 0 || value > 1)) {
        throw table.error(column, "a cross entropy wants targets from 0 to 1, got " + value);
      }
    }
    System.arraycopy(row, start, example, at, count);
  }
}
