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
  private static final Set<String> LEFT_OUT =
      words(
          "cond Conditional Return return Scope scope While while firas_sparse testcustom "
              + "TestOp2i2o testop2i2o test_output_reshape test_scalar testreduction");

  /** Stock lists the least count of these, or 1 for a {@code split_string} that does nothing. */
  private static final Set<String> COUNTED_OTHERWISE =
      words(
          "batchnorm_bp clip_by_global_norm dynamic_partition identity_n mergeadd_bp "
              + "mergeavg_bp mergemax_bp sconv2d_bp split_string");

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
    assertEquals(LEFT_OUT, namesOnlyIn(stock, ours));
  }

  @Test
  void hashesAreStocks() {
    assertEquals(Set.of(), sharedNames((theirs, own) -> theirs.getHash() != own.getHash()));
  }

  /** SameDiff makes so many variables for an op, unless its class says otherwise. */
  @Test
  void outputCountsAreStocks() {
    assertEquals(
        COUNTED_OTHERWISE,
        sharedNames(
            (theirs, own) ->
                theirs.getNumOutputs() > 0 && theirs.getNumOutputs() != own.getNumOutputs()));
  }

  private static Set<String> words(String text) {
    return new TreeSet<>(List.of(text.split(" ", -1)));
  }

  private static Set<String> namesOnlyIn(Map<String, ?> one, Map<String, ?> other) {
    Set<String> names = new TreeSet<>(one.keySet());
    names.removeAll(other.keySet());
    return names;
  }

  private static Set<String> sharedNames(BiPredicate<CustomOpDescriptor, CustomOpDescriptor> test) {
    return ours.keySet().stream()
        .filter(name -> stock.containsKey(name) && test.test(stock.get(name), ours.get(name)))
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
