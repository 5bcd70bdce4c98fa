package dev.jarosite.nd4j.internal.exec;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.nd4j.linalg.factory.Nd4j;

class CustomOpCatalogTest {
  @Test
  void listsOpsWithStocksHashes() {
    assertEquals(
        -5176033361941572836L, Nd4j.getExecutioner().getCustomOperations().get("add").getHash());
    assertEquals(-273014250715117663L, CustomOpCatalog.hash("matmul"));
  }
}
