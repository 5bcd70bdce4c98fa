package dev.jarosite.differential;

import static dev.jarosite.differential.Inputs.ALL;
import static dev.jarosite.differential.Inputs.NUMBERS;
import static dev.jarosite.differential.MethodTable.COMMON;
import static dev.jarosite.differential.MethodTable.WIDE;

import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.AddOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** The static methods of {@link Nd4j} and {@link Transforms}, and the compressors. */
final class FunctionCases {
  private final MethodTable table = new MethodTable();

  private FunctionCases() {}

  static List<Case> all() {
    FunctionCases functions = new FunctionCases();
    functions.creation();
    functions.joining();
    functions.rearranging();
    functions.transforms();
    functions.compression();
    return functions.table.cases;
  }

  private void creation() {
    for (String name : ALL) {
      DataType type = ArraySpec.type(name);
      table.add(
          "zeros ones empty " + name,
          in ->
              List.of(
                  Nd4j.zeros(type, 2, 3),
                  Nd4j.ones(type, 2, 3),
                  Nd4j.empty(type),
                  Nd4j.create(type, 0, 3),
                  Nd4j.scalar(type, 1)));
    }
    for (String name : COMMON) {
      DataType type = ArraySpec.type(name);
      table.add(
          "linspace valueArrayOf " + name,
          in ->
              List.of(Nd4j.linspace(1, 9, 5, type), Nd4j.valueArrayOf(new long[] {2, 3}, 7, type)));
    }
    table.add(
        "shapeless operand",
        in -> Nd4j.exec(new AddOp(in.of("f32[3,4]"), Nd4j.empty(DataType.FLOAT))));
    table.add("arange eye", in -> List.of(Nd4j.arange(2, 7), Nd4j.eye(3)));
    table.add(
        "from Java arrays",
        in ->
            List.of(
                Nd4j.create(new float[][] {{1, 2}, {3, 4}}),
                Nd4j.create(new double[] {1, 2, 3, 4, 5, 6}, new int[] {2, 3}, 'f'),
                Nd4j.createFromArray(true, false),
                Nd4j.createFromArray(new long[][] {{1}, {2}})));
    table.add(
        "zerosLike onesLike", ALL, "[2,3]", x -> List.of(Nd4j.zerosLike(x), Nd4j.onesLike(x)));
  }

  private void joining() {
    table.add(
        "concat stack",
        ALL,
        "[2,3]",
        "[2,3]",
        (x, y) ->
            List.of(
                Nd4j.concat(0, x, y),
                Nd4j.concat(1, x, y, x),
                Nd4j.vstack(x, y),
                Nd4j.hstack(x, y),
                Nd4j.stack(1, x, y),
                Nd4j.pile(x, y)));
    table.add("concat with nothing", WIDE, "[0,3]", "[2,3]", (x, y) -> Nd4j.concat(0, x, y));
    table.add(
        "toFlattened",
        COMMON,
        "[2,3]",
        "[4]",
        (x, y) -> List.of(Nd4j.toFlattened('c', x, y), Nd4j.toFlattened('f', x, y)));
    table.add(
        "tile pad",
        COMMON,
        "[2,3]",
        x ->
            List.of(
                Nd4j.tile(x, 2, 3),
                Nd4j.pad(x, new int[][] {{1, 0}, {2, 1}}),
                Nd4j.append(x, 2, 5, 1)));
    table.add("meshgrid", WIDE, "[2]", "[3]", (x, y) -> Nd4j.meshgrid(x, y));
    table.add("accumulate", List.of("f32"), "[3,4]", "[3,4]", (x, y) -> Nd4j.accumulate(x, y));
    table.add(
        "averageAndPropagate",
        WIDE,
        "[12]",
        "[12]",
        (x, y) -> List.of(Nd4j.averageAndPropagate(new INDArray[] {x, y}), x, y));
  }

  private void rearranging() {
    table.add("sort", NUMBERS, "[17]", x -> List.of(Nd4j.sort(x.dup(), true), Nd4j.sort(x, false)));
    table.add(
        "sort along an axis",
        COMMON,
        "[4,5]",
        x -> List.of(Nd4j.sort(x.dup(), 0, true), Nd4j.sort(x, 1, false)));
    table.add("sortRows", WIDE, "[4,5]", x -> Nd4j.sortRows(x, 2, true));
    table.add(
        "pullRows",
        COMMON,
        "[4,5]",
        x ->
            List.of(
                Nd4j.pullRows(x, 1, new int[] {3, 0}), Nd4j.pullRows(x, 0, new int[] {4, 4, 1})));
    table.add("reverse", COMMON, "[7]", Nd4j::reverse);
    table.add(
        "diag triu",
        List.of("f32"),
        "[4,4]",
        x -> List.of(Nd4j.diag(x), Nd4j.diag(x.getRow(0)), Nd4j.triu(x, 1)));
    table.add(
        "squeeze expandDims",
        COMMON,
        "[3,1,4]",
        x -> List.of(Nd4j.squeeze(x, 1), Nd4j.expandDims(x, 0)));
    table.add("where", in -> Nd4j.where(in.of("bool[3,4]"), in.of("f32[3,4]"), in.of("f32[3,4]")));
    table.add("where, as indices", in -> Nd4j.where(in.of("bool[3,4]"), null, null));
    table.add(
        "tensorMmul",
        WIDE,
        "[2,3,4]",
        "[4,3,5]",
        (x, y) -> Nd4j.tensorMmul(x, y, new int[][] {{1, 2}, {1, 0}}));
    table.add("matmul of batches", WIDE, "[2,3,4]", "[2,4,5]", (x, y) -> Nd4j.matmul(x, y));
  }

  private void transforms() {
    table.add(
        "activations",
        WIDE,
        "[5,7]",
        x ->
            List.of(
                Transforms.relu(x),
                Transforms.relu6(x),
                Transforms.leakyRelu(x),
                Transforms.elu(x),
                Transforms.sigmoid(x),
                Transforms.tanh(x),
                Transforms.hardTanh(x),
                Transforms.softsign(x),
                Transforms.softPlus(x),
                Transforms.softmax(x),
                x));
    table.add(
        "powers",
        WIDE,
        "[5,7]~0.1..3",
        x ->
            List.of(
                Transforms.exp(x),
                Transforms.log(x),
                Transforms.log(x, 10),
                Transforms.sqrt(x),
                Transforms.pow(x, 2),
                Transforms.pow(x, x),
                Transforms.unitVec(x.getRow(1).dup())));
    table.add(
        "rounding",
        WIDE,
        "[6]=-1.5,-0.5,0.5,1.5,2.5,2.7",
        x ->
            List.of(
                Transforms.floor(x),
                Transforms.ceil(x),
                Transforms.round(x),
                Transforms.sign(x),
                Transforms.abs(x)));
    table.add("in place", WIDE, "[5,7]", x -> List.of(Transforms.tanh(x, false), x));
    table.add(
        "max min",
        COMMON,
        "[3,4]",
        "[3,4]",
        (x, y) ->
            List.of(
                Transforms.max(x, y),
                Transforms.min(x, y),
                Transforms.max(x, 1),
                Transforms.min(x, 1)));
    table.add("atan2", WIDE, "[3,4]", "[3,4]", Transforms::atan2);
    table.add("cross", WIDE, "[3]", "[3]", Transforms::cross);
    table.add("isMax", WIDE, "[7]", x -> Transforms.isMax(x, DataType.BOOL));
    table.add(
        "logic",
        List.of("bool"),
        "[3,4]",
        "[3,4]",
        (x, y) ->
            List.of(
                Transforms.and(x, y),
                Transforms.or(x, y),
                Transforms.xor(x, y),
                Transforms.not(x)));
    table.add(
        "similarities",
        WIDE,
        "[9]~0.1..2",
        "[9]~0.1..2",
        (x, y) ->
            List.of(
                Transforms.cosineSim(x, y),
                Transforms.euclideanDistance(x, y),
                Transforms.manhattanDistance(x, y),
                Transforms.jaccardDistance(x, y)));
    table.add(
        "all distances",
        WIDE,
        "[3,4]",
        "[5,4]",
        (x, y) ->
            List.of(
                Transforms.allCosineSimilarities(x, y, 1),
                Transforms.allEuclideanDistances(x, y, 1)));
  }

  private void compression() {
    for (String algorithm : List.of("GZIP", "NOOP")) {
      table.add(
          algorithm,
          List.of("f32"),
          "[3,4]",
          x -> Nd4j.getCompressor().decompress(Nd4j.getCompressor().compress(x, algorithm)));
    }
    table.add(
        "threshold code",
        List.of("f32"),
        "[20]",
        x -> {
          INDArray residue = x.dup();
          INDArray code = Nd4j.getExecutioner().thresholdEncode(residue, 1);
          return List.of(residue, Nd4j.getExecutioner().thresholdDecode(code, x.like()));
        });
    table.add(
        "bitmap code",
        List.of("f32"),
        "[20]",
        x -> {
          INDArray residue = x.dup();
          INDArray code = Nd4j.getExecutioner().bitmapEncode(residue, 1);
          return List.of(residue, Nd4j.getExecutioner().bitmapDecode(code, x.like()));
        });
    table.cases.add(
        Case.known(
            "THRESHOLD",
            in -> {
              INDArray source = in.of("f32[4]=0,0.003,-0.001,0.0005");
              INDArray code = Nd4j.getCompressor().compress(source, "THRESHOLD");
              return List.of(Nd4j.getCompressor().decompress(code).mul(1000), source.mul(1000));
            },
            in -> List.of(in.of("f32[4]=0,1,-1,0"), in.of("f32[4]=0,2,0,0.5"))));
    for (DataTypeEx narrow : List.of(DataTypeEx.FLOAT16, DataTypeEx.INT8, DataTypeEx.INT16)) {
      table.cases.add(
          Case.known(
              "convertDataEx through " + narrow,
              in -> {
                INDArray packed =
                    Nd4j.factory()
                        .convertDataEx(DataTypeEx.FLOAT, in.of("f32[3]=1,-2,30").dup(), narrow);
                return Nd4j.factory().convertDataEx(narrow, packed, DataTypeEx.FLOAT);
              },
              in -> in.of("f32[3]=1,-2,30")));
    }
  }
}
