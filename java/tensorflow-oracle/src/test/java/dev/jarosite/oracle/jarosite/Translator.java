package dev.jarosite.oracle.jarosite;

import dev.jarosite.DataType;
import dev.jarosite.Graph;
import dev.jarosite.Operation;
import dev.jarosite.OperationBuilder;
import dev.jarosite.Output;
import dev.jarosite.Shape;
import dev.jarosite.Tensor;
import dev.jarosite.Tensors;
import dev.jarosite.oracle.Built;
import dev.jarosite.oracle.Term;
import dev.jarosite.oracle.Value;
import dev.jarosite.types.UInt8;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Turns terms into the operations of a graph. */
final class Translator {
  private static final Map<String, Class<?>> CLASSES =
      Map.of(
          "FLOAT", Float.class,
          "DOUBLE", Double.class,
          "INT32", Integer.class,
          "INT64", Long.class,
          "UINT8", UInt8.class,
          "BOOL", Boolean.class,
          "STRING", String.class);

  private final Built.Inputs inputs;
  private final Map<String, Value> feeds;
  private final Map<String, Output<?>[]> names = new HashMap<>();
  private final Random random = new Random(1);
  private final Graph graph;
  private int count;

  Translator(Graph graph, Built.Inputs inputs, Map<String, Value> feeds) {
    this.graph = graph;
    this.inputs = inputs;
    this.feeds = feeds;
  }

  static Tensor<?> tensor(Value value) {
    return Tensor.create(CLASSES.get(value.type), value.shape, value.bytes());
  }

  /** Returns every output of a term. An operation without any stands as its output 0. */
  Output<?>[] translate(Term term) {
    switch (term.kind) {
      case NAMED:
        names.put(term.text, translate(term.parts.get(0)));
        return names.get(term.text);
      case OUTPUT:
        return new Output<?>[] {translate(term.parts.get(0))[Integer.parseInt(term.text)]};
      case LIST:
        return term.parts.stream().map(this::first).toArray(Output<?>[]::new);
      case SIZED:
        return input(Value.drawn(term, random));
      case CALL:
        return call(term);
      default:
        if (names.containsKey(term.text)) {
          return names.get(term.text);
        }
        String text = term.unquoted();
        return constant(text == null ? tensor(Value.literal(term)) : Tensors.create(text));
    }
  }

  private Output<?> first(Term term) {
    return translate(term)[0];
  }

  private Output<?>[] call(Term call) {
    List<Term> parts = call.parts;
    if (call.text.equals("grad")) {
      Output<?>[] y = translate(parts.get(0));
      Output<?>[] x = translate(parts.get(1));
      return graph.addGradients(null, y, x, parts.size() > 2 ? translate(parts.get(2)) : null);
    } else if (call.text.equals("while")) {
      return graph.whileLoop(
          translate(parts.get(0)), part(parts.get(1)), part(parts.get(2)), "loop" + count++);
    }
    OperationBuilder builder = begin(call.text);
    for (Term part : parts) {
      if (part.kind == Term.Kind.NAMED) {
        setAttribute(builder, part.text, part.parts.get(0));
      } else if (part.kind == Term.Kind.CONTROL) {
        builder.addControlInput(first(part.parts.get(0)).op());
      } else if (part.kind == Term.Kind.LIST) {
        builder.addInputList(translate(part));
      } else {
        builder.addInput(first(part));
      }
    }
    return finish(builder);
  }

  private Graph.WhileSubgraphBuilder part(Term term) {
    return (inner, variables, results) -> {
      Translator translator = new Translator(inner, Built.Inputs.CONSTANT, Map.of());
      for (int i = 0; i < variables.length; i++) {
        translator.names.put("$" + i, new Output<?>[] {variables[i]});
      }
      System.arraycopy(translator.translate(term), 0, results, 0, results.length);
    };
  }

  private Output<?>[] input(Value value) {
    if (inputs == Built.Inputs.CONSTANT) {
      return constant(tensor(value));
    }
    long[] sizes = value.shape.clone();
    if (inputs == Built.Inputs.FED_WITHOUT_SIZES) {
      Arrays.fill(sizes, -1);
    }
    Shape shape = inputs == Built.Inputs.FED_WITHOUT_RANK ? Shape.unknown() : shape(sizes);
    DataType type = DataType.valueOf(value.type);
    Output<?>[] fed = finish(begin("Placeholder").setAttr("dtype", type).setAttr("shape", shape));
    feeds.put(fed[0].op().name(), value);
    return fed;
  }

  private Output<?>[] constant(Tensor<?> value) {
    try (value) {
      return finish(begin("Const").setAttr("dtype", value.dataType()).setAttr("value", value));
    }
  }

  private OperationBuilder begin(String type) {
    return graph.opBuilder(type, "n" + count++);
  }

  private static Output<?>[] finish(OperationBuilder builder) {
    Operation operation = builder.build();
    return operation.outputList(0, Math.max(operation.numOutputs(), 1));
  }

  private static void setAttribute(OperationBuilder builder, String name, Term value) {
    String word = value.text;
    if (name.equals("device")) {
      builder.setDevice(value.unquoted());
    } else if (value.kind == Term.Kind.SIZED) {
      builder.setAttr(name, shape(value.sizes()));
    } else if (value.kind == Term.Kind.ARRAY) {
      builder.setAttr(name, value.sizes());
    } else if (value.unquoted() != null) {
      builder.setAttr(name, value.unquoted());
    } else if (CLASSES.containsKey(word)) {
      builder.setAttr(name, DataType.valueOf(word));
    } else if (word.matches("true|false")) {
      builder.setAttr(name, Boolean.parseBoolean(word));
    } else if (word.contains(".")) {
      builder.setAttr(name, Float.parseFloat(word));
    } else {
      builder.setAttr(name, Long.parseLong(word));
    }
  }

  private static Shape shape(long[] sizes) {
    return sizes.length == 0
        ? Shape.scalar()
        : Shape.make(sizes[0], Arrays.copyOfRange(sizes, 1, sizes.length));
  }
}
