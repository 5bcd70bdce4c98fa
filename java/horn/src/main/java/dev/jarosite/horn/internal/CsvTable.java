package dev.jarosite.horn.internal;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;

/** Text with a row on each line. Lines before the data that hold no number are its header. */
final class CsvTable extends Table {
  /** On a tie the earlier wins, as {@code 1,5;2,5} has two numbers either way. */
  private static final char[] SEPARATORS = {';', '\t', ',', ' '};

  private static final int SAMPLE_BYTES = 1 << 16;
  private static final int MOST_QUOTED = 40;

  private final char separator;
  private final CsvReader<CsvRecord> reader;
  private final Iterator<CsvRecord> records;
  private boolean pastHeader;
  private long line;

  /** Whether any number so far had each decimal mark. With both, one may group thousands. */
  private boolean sawPoint;

  private boolean sawComma;

  /** Takes a stream that supports marks. */
  CsvTable(String name, InputStream in) throws IOException {
    super(name);
    in.mark(SAMPLE_BYTES);
    separator = separatorOf(in.readNBytes(SAMPLE_BYTES));
    in.reset();
    reader = open(in, separator);
    records = reader.iterator();
  }

  @Override
  protected float[] read() throws IOException {
    try {
      while (records.hasNext()) {
        CsvRecord record = records.next();
        line = record.getStartingLineNumber();
        List<String> cells = withoutTrailingBlanks(record.getFields());
        pastHeader = pastHeader || countNumbers(cells, separator) > 0;
        if (pastHeader && !cells.isEmpty()) {
          return parse(cells);
        }
      }
    } catch (CsvParseException | UncheckedIOException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new IOException(name() + ", after line " + line + ": " + cause.getMessage(), e);
    }
    if (!pastHeader && line > 1) {
      throw new IllegalArgumentException(name() + ": wanted rows of numbers, got only text");
    }
    return null;
  }

  @Override
  protected String place() {
    return "line " + line;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private float[] parse(List<String> cells) {
    float[] row = new float[cells.size()];
    for (int column = 0; column < row.length; column++) {
      String cell = cells.get(column);
      row[column] = number(cell, separator);
      if (Float.isNaN(row[column])) {
        throw error(column, "wanted a number, got " + quoted(cell));
      }
      sawPoint |= cell.indexOf('.') >= 0;
      sawComma |= cell.indexOf(',') >= 0;
      if (sawPoint && sawComma) {
        throw error(
            column, "wanted one decimal mark in the file, got the other in " + quoted(cell));
      }
    }
    return row;
  }

  private static CsvReader<CsvRecord> open(InputStream in, char separator) {
    return CsvReader.builder().fieldSeparator(separator).detectBomHeader(true).ofCsvRecord(in);
  }

  /** Returns the separator that parts the most numbers. */
  private static char separatorOf(byte[] sample) {
    char best = ',';
    long most = 0;
    for (char separator : SEPARATORS) {
      long numbers = 0;
      for (CsvRecord record : open(new ByteArrayInputStream(sample), separator)) {
        numbers += record.getFieldCount() > 1 ? countNumbers(record.getFields(), separator) : 0;
      }
      if (numbers > most) {
        best = separator;
        most = numbers;
      }
    }
    return best;
  }

  private static long countNumbers(List<String> cells, char separator) {
    return cells.stream().filter(cell -> !Float.isNaN(number(cell, separator))).count();
  }

  /** Returns NaN for what is no decimal number. Semicolons go with decimal commas. */
  private static float number(String cell, char separator) {
    String text = separator == ';' ? cell.strip().replace(',', '.') : cell.strip();
    // Java alone would also take `1f`, `0x1p3` and `Infinity`.
    if (text.isEmpty() || !text.chars().allMatch(c -> "0123456789.+-eE".indexOf(c) >= 0)) {
      return Float.NaN;
    }
    try {
      return Float.parseFloat(text);
    } catch (NumberFormatException e) {
      return Float.NaN;
    }
  }

  private static List<String> withoutTrailingBlanks(List<String> cells) {
    int end = cells.size();
    while (end > 0 && cells.get(end - 1).isBlank()) {
      end--;
    }
    return cells.subList(0, end);
  }

  private static String quoted(String cell) {
    return '"'
        + (cell.length() > MOST_QUOTED ? cell.substring(0, MOST_QUOTED) + "..." : cell)
        + '"';
  }
}
