package dev.jarosite.examples;

import dev.jarosite.Graph;
import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Tensor;
import dev.jarosite.op.Ops;
import java.io.PrintStream;
import java.util.List;

/** Builds a graph that adds three constants, exports it, and runs it from the exported bytes. */
final class AddN {
  private AddN() {}

  static void run(PrintStream out) {
    Graph built = new Graph();
    Ops root = Ops.create(built);
    Output<Integer> ones = root.withName("ones").filled(1, 2, 1);
    Output<Integer> sixes = root.withName("sixes").filled(6, 2, 1);
    Output<Integer> tens = root.withName("tens").filled(10, 2, 1);
    root.withName("add").addN(List.of(ones, sixes, tens));

    Graph loaded = new Graph();
    loaded.importGraphDef(built.toGraphDef());
    Tensor<?> sum = new Session(loaded).runner().fetch("add:0").run().get(0);
    for (int[] row : sum.copyTo(new int[2][1])) {
      out.println(row[0]);
    }
  }
}
