package dev.jarosite.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Prints a table in Markdown, a row at a time. */
final class Table {
  private Table() {}

  static void begin(String title, String... columns) {
    System.out.println("\n## " + title + "\n");
    row((Object[]) columns);
    System.out.println("|" + " --- |".repeat(columns.length));
  }

  /** Numbers get three digits, and NaN leaves its cell empty. */
  static void row(Object... cells) {
    System.out.println(
        Arrays.stream(cells)
            .map(cell -> cell instanceof Double ? rounded((Double) cell, 3) : cell.toString())
            .collect(Collectors.joining(" | ", "| ", " |")));
  }

  static String rounded(double value, int digits) {
    if (Double.isNaN(value)) {
      return "";
    }
    BigDecimal rounded = new BigDecimal(value).round(new MathContext(digits));
    return rounded.setScale(rounded.scale() + digits - rounded.precision()).toPlainString();
  }
}
