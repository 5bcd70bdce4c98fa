package dev.jarosite.oracle.jarosite;

import dev.jarosite.Graph;
import dev.jarosite.Output;
import dev.jarosite.Session;
import dev.jarosite.Tensor;
import dev.jarosite.oracle.Built;
import dev.jarosite.oracle.Engine;
import dev.jarosite.oracle.Term;
import dev.jarosite.oracle.Value;
import dev.jarosite.testing.Panics;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Builds and runs cases on the API that this file imports. */
public final class GraphEngine implements Engine {
  @Override
  public Built build(List<Term> statements, Built.Inputs inputs) {
    Built built = new Built();
    try (Graph graph = new Graph()) {
      Translator translator = new Translator(graph, inputs, built.feeds);
      for (Term statement : statements) {
        Output<?>[] outputs = translator.translate(statement);
        if (statement.kind != Term.Kind.NAMED) {
          built.runs.add(requests(outputs, built.shapes));
        }
      }
      built.graphDef = graph.toGraphDef();
      try {
        built.results = run(graph, built);
      } catch (RuntimeException e) {
        Panics.assertNoneIn(e);
        built.failure = e;
      }
    }
    return built;
  }

  @Override
  public List<Value> importAndRun(Built built) {
    try (Graph graph = new Graph()) {
      graph.importGraphDef(built.graphDef);
      return run(graph, built);
    }
  }

  private static List<String> requests(Output<?>[] outputs, List<String> shapes) {
    List<String> requests = new ArrayList<>();
    for (Output<?> output : outputs) {
      if (output.op().numOutputs() == 0) {
        requests.add(output.op().name());
      } else {
        requests.add(output.op().name() + ":" + output.index());
        shapes.add(output.shape().toString());
      }
    }
    return requests;
  }

  private static List<Value> run(Graph graph, Built built) {
    List<Value> results = new ArrayList<>();
    try (Session session = new Session(graph)) {
      for (List<String> requests : built.runs) {
        Session.Runner runner = session.runner();
        built.feeds.forEach((name, value) -> runner.feed(name, Translator.tensor(value)));
        for (String request : requests) {
          if (request.contains(":")) {
            runner.fetch(request);
          } else {
            runner.addTarget(request);
          }
        }
        runner.run().forEach(result -> results.add(consume(result)));
      }
    }
    return results;
  }

  private static Value consume(Tensor<?> tensor) {
    try (tensor) {
      ByteBuffer bytes = ByteBuffer.allocate(tensor.numBytes());
      tensor.writeTo(bytes);
      return Value.of(tensor.dataType().name(), tensor.shape(), bytes.flip());
    }
  }
}
