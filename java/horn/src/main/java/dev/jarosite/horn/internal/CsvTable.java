package dev.jarosite.horn.internal;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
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

  /** Enough to get past a header that names some tens of thousands of columns. */
  private static final int SAMPLE_BYTES = 1 << 20;

  private static final int SAMPLE_RECORDS = 1000;

  /** A stray quote takes in the rest of the file, which must not exhaust the heap first. */
  private static final int LONGEST_CELL = 2 * SAMPLE_BYTES;

  private static final String OPEN_QUOTE = "wanted the quote to close on this line";
  private static final int MOST_QUOTED = 40;

  private final char separator;
  private final CsvReader<CsvRecord> reader;
  private final Iterator<CsvRecord> records;
  private boolean pastHeader;
  private long line;

  /** Whether any number so far had each decimal mark. With both, one may group thousands. */
  private boolean sawPoint;

  private boolean sawComma;

  CsvTable(FileContents file) throws IOException {
    super(file.name);
    try (InputStream in = file.open()) {
      separator = separatorOf(in.readNBytes(SAMPLE_BYTES));
    }
    reader = open(file.open(), separator);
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
        if (!pastHeader) {
          checkHeader(cells);
        } else if (!cells.isEmpty()) {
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

  /** A header is skipped, so it must not be what a damaged or unknown file looks like. */
  private void checkHeader(List<String> cells) throws IOException {
    for (int column = 0; column < cells.size(); column++) {
      String cell = cells.get(column);
      if (cell.chars().anyMatch(c -> c < '\t')) {
        throw new IOException(
            name() + ": wanted CSV, IDX or .npy, got binary data that is damaged or none of them");
      }
      if (cell.lines().skip(1).anyMatch(this::isRowOfNumbers)) {
        throw error(column, OPEN_QUOTE);
      }
    }
  }

  private boolean isRowOfNumbers(String text) {
    List<String> cells = List.of(text.split(String.valueOf(separator)));
    return cells.size() > 1 && countNumbers(cells, separator) == cells.size();
  }

  private float[] parse(List<String> cells) {
    float[] row = new float[cells.size()];
    for (int column = 0; column < row.length; column++) {
      String cell = cells.get(column);
      row[column] = number(cell, separator);
      if (Float.isNaN(row[column])) {
        boolean spansLines = cell.lines().count() > 1;
        throw error(column, spansLines ? OPEN_QUOTE : "wanted a number, got " + quoted(cell));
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
    return CsvReader.builder()
        .fieldSeparator(separator)
        .detectBomHeader(true)
        .maxBufferSize(LONGEST_CELL)
        .build(CsvRecordHandler.builder().maxFields(Integer.MAX_VALUE).build(), in);
  }

  /** Returns the separator that parts the most numbers. */
  private static char separatorOf(byte[] sample) {
    char best = ',';
    long most = 0;
    for (char separator : SEPARATORS) {
      long numbers =
          open(new ByteArrayInputStream(sample), separator).stream()
              .limit(SAMPLE_RECORDS)
              .filter(record -> record.getFieldCount() > 1)
              .mapToLong(record -> countNumbers(record.getFields(), separator))
              .sum();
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
