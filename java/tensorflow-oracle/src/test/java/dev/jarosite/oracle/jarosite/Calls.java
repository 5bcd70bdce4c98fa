package dev.jarosite.oracle.jarosite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.jarosite.DataType;
import dev.jarosite.Graph;
import dev.jarosite.Operand;
import dev.jarosite.Operation;
import dev.jarosite.OperationBuilder;
import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Shape;
import dev.jarosite.Tensor;
import dev.jarosite.Tensors;
import dev.jarosite.op.Scope;
import dev.jarosite.testing.Panics;
import dev.jarosite.types.UInt8;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Makes calls of the API that this file imports, and notes what each returns or throws. */
public final class Calls {
  private final Map<String, String> outcomes = new LinkedHashMap<>();
  private final Graph graph = new Graph();
  private final Session session = new Session(graph);
  private final Tensor<Float> row = Tensors.create(new float[][] {{1, 2}});
  private final Output<?> x = placeholder("x", Shape.make(-1, 2));
  private final Output<?> y = graph.opBuilder("Neg", "y").addInput(x).build().output(0);
  private final Output<?> one = constant("one", Tensors.create(1));

  private Calls() {}

  /** Returns, by the name of each call, its result as text or the name of its exception. */
  public static Map<String, String> outcomes() {
    Calls calls = new Calls();
    calls.makeTensors();
    calls.readTensors();
    calls.describe();
    calls.build();
    calls.importGraphs();
    calls.run();
    calls.name();
    calls.close();
    return calls.outcomes;
  }

  private void makeTensors() {
    byte[][] strings = {{1, 2}, {}, new byte[200]};
    note("boxed", () -> Tensor.create(3L));
    note("nested", () -> Tensor.create(new boolean[2][3][1]));
    note("bytes", () -> Tensor.create(new byte[3]));
    note("unsigned", () -> bytes(Tensor.create(new byte[] {1, -1}, UInt8.class)));
    note("strings", () -> bytes(Tensors.create(strings)));
    note("strings back", () -> Tensors.create(strings).copyTo(new byte[3][]));
    ByteBuffer encoded = ByteBuffer.wrap(bytes(Tensors.create(strings)));
    note(
        "decoded",
        () -> Tensor.create(String.class, new long[] {3}, encoded).copyTo(new byte[3][]));
    note("no elements", () -> Tensor.create(new long[] {0, 2}, IntBuffer.allocate(0)));
    note("ragged", () -> Tensor.create(new int[][] {{1}, {1, 2}}));
    note("empty array", () -> Tensor.create(new int[0]));
    note("boxed array", () -> Tensor.create(new Integer[] {1}, Integer.class));
    note("Java string", () -> Tensor.create("text"));
    note("other class", () -> Tensor.create(1, Float.class));
    note("short buffer", () -> Tensor.create(new long[] {3}, FloatBuffer.allocate(2)));
    note("odd bytes", () -> Tensor.create(Float.class, new long[] {1}, ByteBuffer.allocate(5)));
    note("class", () -> DataType.fromClass(Short.class));
    note(
        "widths", () -> Arrays.stream(DataType.values()).map(t -> t + "" + t.byteSize()).toArray());
  }

  private void readTensors() {
    note("counts", () -> List.of(row.numDimensions(), row.numElements(), row.numBytes()));
    note("text", () -> Tensors.create("é").bytesValue());
    note("double", () -> Tensors.create(0.1).doubleValue());
    note("copy", () -> row.copyTo(new float[1][2]));
    note("copy to a type", () -> row.copyTo(new int[1][2]));
    note("copy to a rank", () -> row.copyTo(new float[2]));
    note("copy to a size", () -> row.copyTo(new float[1][3]));
    note("scalar of a type", () -> Tensors.create(1).floatValue());
    note("scalar of a rank", row::floatValue);
    note("expect", () -> row.expect(Integer.class));
    attempt("write short", () -> row.writeTo(FloatBuffer.allocate(1)));
    attempt("write a type", () -> row.writeTo(IntBuffer.allocate(2)));
  }

  private void describe() {
    note("shapes", () -> List.of(Shape.unknown(), Shape.scalar(), Shape.make(-1, 2)));
    note("unknown rank", () -> Shape.unknown().numDimensions());
    note("equal shapes", () -> Shape.make(1, 2).equals(Shape.make(1, 2)));
    note("partial shapes", () -> Shape.make(-1).equals(Shape.make(-1)));
    note("printed", () -> List.of(y, y.op()));
    note("by value", () -> graph.operation("y").output(0).equals(y));
    note("absent", () -> graph.operation("z"));
    note("shape out of range", () -> y.op().output(1).shape());
    Operation parts =
        graph.opBuilder("ShapeN", "parts").addInputList(new Output<?>[] {x, y}).build();
    note("lists", () -> List.of(parts.inputListLength("input"), parts.outputListLength("output")));
    note("no such list", () -> parts.outputListLength("input"));
    Output<?> known = placeholder("known", Shape.make(3, 2));
    Output<?> sizes = graph.opBuilder("Shape", "sizes").addInput(known).build().output(0);
    OperationBuilder reshape = graph.opBuilder("Reshape", "reshaped").addInput(x).addInput(sizes);
    note("through Shape", () -> reshape.build().output(0));
  }

  private void build() {
    note("name taken", () -> graph.opBuilder("NoOp", "y").build());
    note("refused", () -> graph.opBuilder("Neg", "free").build());
    note("name still free", () -> graph.opBuilder("NoOp", "free").build());
    note("input index", () -> graph.opBuilder("Neg", "n").addInput(y.op().output(1)).build());
    OperationBuilder builder =
        graph
            .opBuilder("NoOp", "notes")
            .setAttr("_bytes", new byte[] {-1})
            .setAttr("_strings", new String[] {"a", ""})
            .setAttr("_floats", new float[] {1})
            .setAttr("_booleans", new boolean[] {true})
            .setAttr("_types", new DataType[] {DataType.BOOL})
            .setAttr("_tensors", new Tensor<?>[] {row, row})
            .setAttr("_shapes", new Shape[] {Shape.unknown(), Shape.make(-1)});
    note("lists of attributes", builder::build);
    note("built twice", builder::build);
    note("set after build", () -> builder.setAttr("_late", 1));
    Tensor<?> closed = Tensors.create(1);
    closed.close();
    note("closed attribute", () -> graph.opBuilder("Const", "c").setAttr("value", closed));
    Output<?>[] ys = {y};
    Output<?>[] xs = {x};
    for (String prefix : Arrays.asList(null, null, "mine", "mine")) {
      note(
          "gradient folder " + outcomes.size(),
          () -> graph.addGradients(prefix, ys, xs, null)[0].op().name().split("/")[0]);
    }
  }

  private void importGraphs() {
    String a = node("a", "NoOp");
    importing("any order", node("b", "NoOp", "^a") + a, "");
    importing("prefix", a, "p");
    importing("nothing", "", "");
    importing("garbage", "not a graph", "");
    importing("cut", a.substring(0, a.length() - 1), "");
    importing("clash", a + a, "");
    importing("missing input", a + node("b", "NoOp", "^c"), "");
    importing("cycle", node("a", "NoOp", "^b") + node("b", "NoOp", "^a"), "");
    importing("missing attribute", a + node("b", "Placeholder"), "");
    importing("unknown op", a + node("b", "NoSuchOp"), "");
    attempt("null bytes", () -> graph.importGraphDef(null));
  }

  private void run() {
    Session.Runner runner = session.runner().feed("x:0", row).fetch("one").fetch("y", 0).fetch(y);
    note("order", runner::run);
    note("again", () -> runner.run().get(2).copyTo(new float[1][2]));
    note("metadata", () -> runner.runAndFetchMetadata().outputs);
    note("only what is needed", () -> session.runner().fetch(one).run());
    note("target", () -> session.runner().addTarget("one").run());
    Output<?> twice = graph.opBuilder("Add", "twice").addInput(one).addInput(one).build().output(0);
    Session.Runner fed = session.runner().feed(one, Tensors.create(4)).fetch(twice);
    note("fed constant", () -> fed.run().get(0).intValue());
    note("fetch unknown", () -> session.runner().fetch("z"));
    note("feed unknown", () -> session.runner().feed("z:0", row));
    note("odd index", () -> session.runner().fetch("y:first"));
    note("fetch out of range", () -> session.runner().feed(x, row).fetch("y:1").run());
    note("feed a type", () -> session.runner().feed(x, Tensors.create(1)).fetch(y).run());
    note("fed twice", () -> session.runner().feed(x, row).feed(x, row).fetch(y).run());
    note("no request", () -> session.runner().run());
    note("options", () -> session.runner().fetch(one).setOptions(new byte[] {8, 0}).run());
    note("bad options", () -> session.runner().fetch(one).setOptions(new byte[] {18, 9}).run());
    attempt("config", () -> new Session(graph, new byte[] {16, 1}).close());
    attempt("bad config", () -> new Session(graph, new byte[] {-1}).close());
  }

  private void name() {
    Scope root = new Scope(graph);
    note("repeats", () -> List.of(root.makeOpName("Add"), root.makeOpName("Add")));
    Scope named = root.withName("n");
    note("chosen", () -> List.of(named.makeOpName("Add"), named.makeOpName("Add")));
    note("folder", () -> root.withSubScope("l").makeOpName("Add"));
    note("folder again", () -> root.withSubScope("l").makeOpName("Add"));
    note("one counter", () -> root.makeOpName("l"));
    note("chosen folder", () -> root.withName("m").withSubScope("l").makeOpName("Add"));
    for (String bad : Arrays.asList("", "_a", "a/b", "a b", null)) {
      note("name " + bad, () -> root.withName(bad));
    }
    Scope needy = root.withControlDependencies(List.<Operand<?>>of(y));
    for (Scope scope : List.of(needy, needy.withControlDependencies(List.<Operand<?>>of(one)))) {
      String name = scope.makeOpName("NoOp");
      scope.applyControlDependencies(graph.opBuilder("NoOp", name)).build();
      note("control of " + name, () -> session.runner().addTarget(name).run());
    }
  }

  private void close() {
    Session.Runner runner = session.runner().fetch(one);
    Tensor<?> kept = runner.run().get(0);
    session.close();
    attempt("session closed twice", session::close);
    note("run when closed", runner::run);
    graph.close();
    attempt("graph closed twice", graph::close);
    note("tensor outlives", kept::intValue);
    note("graph when closed", graph::toGraphDef);
    note("operation when closed", () -> y.op().name());
    note("builder when closed", () -> graph.opBuilder("NoOp", "late"));
    note("session when closed", () -> new Session(graph));
  }

  private void importing(String name, String graphDef, String prefix) {
    try (Graph empty = new Graph()) {
      attempt("import " + name, () -> empty.importGraphDef(graphDef.getBytes(ISO_8859_1), prefix));
      List<String> names = new ArrayList<>();
      empty.operations().forEachRemaining(operation -> names.add(operation.name()));
      note("names after " + name, () -> names);
    }
  }

  /** Returns a NodeDef as a field of a GraphDef, a character for each byte. */
  private static String node(String name, String op, String... inputs) {
    StringBuilder fields = new StringBuilder(field(1, name) + field(2, op));
    Arrays.stream(inputs).forEach(input -> fields.append(field(3, input)));
    return field(1, fields.toString());
  }

  private static String field(int number, String content) {
    return "" + (char) (number << 3 | 2) + (char) content.length() + content;
  }

  private Output<?> placeholder(String name, Shape shape) {
    OperationBuilder builder = graph.opBuilder("Placeholder", name).setAttr("shape", shape);
    return builder.setAttr("dtype", DataType.FLOAT).build().output(0);
  }

  private Output<?> constant(String name, Tensor<?> value) {
    OperationBuilder builder = graph.opBuilder("Const", name).setAttr("value", value);
    return builder.setAttr("dtype", value.dataType()).build().output(0);
  }

  private static byte[] bytes(Tensor<?> tensor) {
    ByteBuffer bytes = ByteBuffer.allocate(tensor.numBytes());
    tensor.writeTo(bytes);
    return bytes.array();
  }

  private void attempt(String name, Runnable call) {
    note(
        name,
        () -> {
          call.run();
          return "done";
        });
  }

  private void note(String name, Supplier<Object> call) {
    try {
      outcomes.put(name, Arrays.deepToString(new Object[] {call.get()}));
    } catch (RuntimeException e) {
      Panics.assertNoneIn(e);
      outcomes.put(name, e.getClass().getSimpleName());
    }
  }
}
