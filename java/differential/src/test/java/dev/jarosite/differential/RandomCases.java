package dev.jarosite.differential;

import static dev.jarosite.differential.LegacyOps.run;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Seeded draws. Each is followed by a single one, which shows where it left the stream. */
final class RandomCases {
  private final List<Case> cases = new ArrayList<>();

  private RandomCases() {}

  static List<Case> all() {
    RandomCases table = new RandomCases();
    for (String type : List.of("f32", "f64")) {
      for (String shape : List.of("[5,7]", "[4,6]", "[100,101]")) {
        table.ops(type + shape);
      }
      table.methods(type);
    }
    table.singleDraws();
    return table.cases;
  }

  private void ops(String spec) {
    op("UniformDistribution", spec, -1.0, 3.0);
    op("GaussianDistribution", spec, 1.0, 2.0);
    op("LogNormalDistribution", spec, 0.0, 0.5);
    op("TruncatedNormalDistribution", spec, 1.0, 2.0);
    op("BernoulliDistribution", spec, 0.3);
    op("BinomialDistribution", spec, 5, 0.3);
    op("BinomialDistributionEx", spec, 5L, 0.3);
    op("DropOut", spec, 0.7);
    op("DropOutInverted", spec, 0.7);
    op("AlphaDropOut", spec, 0.7, 0.9, -1.7, 0.1);
    op("Linspace", spec, 1.0, 4.0);
    add(
        "ProbablisticMerge " + spec,
        in -> run("random.impl.ProbablisticMerge", in.of(spec), in.of(spec), in.of(spec), 0.4));
    String type = spec.substring(0, 3);
    add(
        "Choice " + spec,
        in ->
            run(
                "random.impl.Choice",
                in.of(type + "[3]"),
                in.of(type + "[3]=0.2,0.5,0.3"),
                in.of(spec)));
    add(
        "GaussianDistribution of means " + spec,
        in -> run("random.impl.GaussianDistribution", in.of(spec), in.of(spec), 2.0));
    add(
        "BernoulliDistribution of chances " + spec,
        in -> run("random.impl.BernoulliDistribution", in.of(spec), in.of(spec + "~0..1")));
  }

  private void methods(String name) {
    DataType type = ArraySpec.type(name);
    for (char order : new char[] {'c', 'f'}) {
      add("rand " + name + " " + order, in -> Nd4j.rand(type, order, new long[] {5, 7}));
      add("randn " + name + " " + order, in -> Nd4j.randn(type, order, new long[] {5, 7}));
    }
    add("rand into a view " + name, in -> Nd4j.rand(Layout.STRIDED.arrange(in.of(name + "[5,7]"))));
    add(
        "shuffle " + name,
        in -> {
          INDArray rows = in.of(name + "[9,3]");
          Nd4j.shuffle(rows, new Random(7), 1);
          return rows;
        });
  }

  private void singleDraws() {
    add("nextInt", in -> draws(() -> Nd4j.getRandom().nextInt()));
    add("nextInt below 10", in -> draws(() -> Nd4j.getRandom().nextInt(10)));
    add("nextLong", in -> draws(() -> Nd4j.getRandom().nextLong()));
    add("nextBoolean", in -> draws(() -> Nd4j.getRandom().nextBoolean()));
    add("nextFloat", in -> draws(() -> Float.floatToIntBits(Nd4j.getRandom().nextFloat())));
    add("nextDouble", in -> draws(() -> Double.doubleToLongBits(Nd4j.getRandom().nextDouble())));
    add("nextGaussian", in -> draws(() -> Nd4j.getRandom().nextGaussian()));
    add(
        "a stream of its own",
        in -> Nd4j.getRandomFactory().getNewRandomInstance(-7).nextFloat(new long[] {9}));
  }

  /** The count is even, since Gaussian draws come in pairs that outlive a new seed. */
  private static Object[] draws(Supplier<Object> draw) {
    return Stream.generate(draw).limit(50).toArray();
  }

  private void op(String name, String spec, Object... parameters) {
    add(
        name + " " + spec,
        in ->
            run(
                "random.impl." + name,
                Stream.concat(Stream.of(in.of(spec)), Stream.of(parameters)).toArray()));
  }

  private void add(String name, Case.Body body) {
    cases.add(Case.same(name, in -> List.of(body.call(in), Nd4j.getRandom().nextInt())));
  }
}
