package dev.jarosite.differential;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;

/** Compares {@code getCustomOperations()} with stock's. */
class CatalogTest {
  /** {@code docs/compatibility.md} gives the reasons. */
  private static final Set<String> LEFT_OUT = Set.of();

  private static Map<String, CustomOpDescriptor> stock;
  private static Map<String, CustomOpDescriptor> ours;

  @BeforeAll
  static void askBothBackends() throws Exception {
    stock = Catalog.parse(Stock.run("catalog", 1).get(0).values.get(0).text());
    ours = Catalog.parse(Catalog.describe());
  }

  @Test
  void namesAreStocksButForTheExceptions() {
    assertEquals(Set.of(), namesOnlyIn(ours, stock));
    assertEquals(new TreeSet<>(LEFT_OUT), namesOnlyIn(stock, ours));
  }

  @Test
  void hashesAreStocks() {
    assertEquals(List.of(), sharedNames((theirs, own) -> theirs.getHash() != own.getHash()));
  }

  /** SameDiff makes so many variables for an op, unless its class says otherwise. */
  @Test
  void outputCountsAreStocks() {
    assertEquals(
        List.of(),
        sharedNames(
                (theirs, own) ->
                    theirs.getNumOutputs() > 0 && theirs.getNumOutputs() != own.getNumOutputs())
            .stream()
            .map(n -> n + ":" + stock.get(n).getNumOutputs() + "/" + ours.get(n).getNumOutputs())
            .collect(Collectors.toList()));
  }

  private static Set<String> namesOnlyIn(Map<String, ?> one, Map<String, ?> other) {
    Set<String> names = new TreeSet<>(one.keySet());
    names.removeAll(other.keySet());
    return names;
  }

  private static List<String> sharedNames(
      BiPredicate<CustomOpDescriptor, CustomOpDescriptor> test) {
    return ours.keySet().stream()
        .filter(name -> stock.containsKey(name) && test.test(stock.get(name), ours.get(name)))
        .collect(Collectors.toList());
  }
}
