package dev.jarosite.bench;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws each family's ratios as bars on a logarithmic scale, in SVG. */
final class Chart {
  private static final int WIDTH = 760;
  private static final int TOP = 58;
  private static final int ROW = 30;
  private static final int BAR = 11;

  /** Where a ratio of 1 lies, and how far a factor of ten reaches. */
  private static final int EVEN = 290;

  private static final int DECADE = 170;
  private static final String STOCK_COLOUR = "#c98a1b";
  private static final String TORCH_COLOUR = "#3b6ea5";

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  static String of(Sweep sweep) {
    return new Chart().draw(sweep);
  }

  private String draw(Sweep sweep) {
    List<String> families = sweep.families();
    int bottom = TOP + ROW * families.size();
    add("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d'", WIDTH, bottom + 26);
    add(" font-family='sans-serif' font-size='12'>\n<rect width='100%%' height='100%%'");
    add(" fill='white'/>\n");
    text(10, 20, "start", "black", "Times as fast as the peer, on large arrays and networks");
    text(10, 40, "start", STOCK_COLOUR, "■ against nd4j-native");
    if (!sweep.torch.isEmpty()) {
      text(170, 40, "start", TORCH_COLOUR, "■ against PyTorch");
    }
    for (double tick : new double[] {0.3, 1, 3, 10, 30, 100}) {
      String colour = tick == 1 ? "black" : "#ddd";
      add("<path d='M%.0f %d V%d' stroke='%s'/>\n", position(tick), TOP - 6, bottom, colour);
      text(position(tick), bottom + 16, "middle", "black", Table.rounded(tick, 1));
    }
    for (int i = 0; i < families.size(); i++) {
      int top = TOP + ROW * i;
      text(10, top + BAR + 4, "start", "black", families.get(i));
      bar(sweep, sweep.stock, families.get(i), top, STOCK_COLOUR);
      bar(sweep, sweep.torch, families.get(i), top + BAR + 1, TORCH_COLOUR);
    }
    return svg.append("</svg>\n").toString();
  }

  private void bar(Sweep sweep, Map<String, Timing> peer, String family, int top, String colour) {
    double ratio = sweep.ratio(peer, family);
    if (Double.isNaN(ratio)) {
      return;
    }
    double end = position(ratio);
    add("<path d='M%d %d H%.0f v%d H%d z' fill='%s'/>\n", EVEN, top, end, BAR, EVEN, colour);
    text(Math.max(end, EVEN) + 4, top + BAR - 1, "start", colour, Table.rounded(ratio, 2));
  }

  private static double position(double ratio) {
    return EVEN + DECADE * Math.log10(ratio);
  }

  private void text(double x, int y, String anchor, String colour, String text) {
    add("<text x='%.0f' y='%d' text-anchor='%s' fill='%s'>%s</text>\n", x, y, anchor, colour, text);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values));
  }
}
