package dev.jarosite.bench;

import java.util.Map;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * A transformer encoder in SameDiff, for any batch size and sequence length. As in an imported
 * model, layer norm, GELU and attention are spelled out in simple ops.
 */
final class Transformer {
  private static final int LAYERS = 4;
  private static final int WIDTH = 256;
  private static final int HEADS = 4;
  private static final int HIDDEN = 4 * WIDTH;

  private final SameDiff graph = SameDiff.create();
  private final SDVariable whole;
  private final SDVariable byHead;

  /** Is added to the scores: 0 for a token, and very negative for padding. */
  private final SDVariable penalty;

  private int weights;

  Transformer() {
    SDVariable x = graph.placeHolder("x", DataType.FLOAT, -1, -1, WIDTH);
    SDVariable mask = graph.placeHolder("mask", DataType.FLOAT, -1, 1, 1, -1);
    penalty = mask.rsub(1).mul(-1e4);
    whole = graph.shape(x);
    SDVariable head = graph.constant(Operand.create("i64[2]=" + HEADS + "," + WIDTH / HEADS, 0));
    byHead = graph.concat(0, graph.slice(whole, new int[] {0}, 2), head);
    for (int layer = 0; layer < LAYERS; layer++) {
      x = normalized(x.add(attention(x)));
      x = normalized(x.add(dense(gelu(dense(x, WIDTH, HIDDEN)), HIDDEN, WIDTH)));
    }
    graph.identity("y", x);
  }

  /** Returns one sequence, whose last token is padding. */
  static Map<String, INDArray> feeds(int length) {
    INDArray mask = Nd4j.ones(DataType.FLOAT, 1, 1, 1, length).putScalar(length - 1, 0);
    return Map.of("x", Operand.create("f32[1," + length + "," + WIDTH + "]", length), "mask", mask);
  }

  INDArray output(Map<String, INDArray> feeds) {
    return graph.outputSingle(feeds, "y");
  }

  private SDVariable weight(String sizes, String range) {
    return graph.var(Operand.create("f32[" + sizes + "]~" + range, weights++));
  }

  private SDVariable dense(SDVariable x, int from, int to) {
    return x.mmul(weight(from + "," + to, "-0.1..0.1")).add(weight("" + to, "-0.1..0.1"));
  }

  private SDVariable heads(SDVariable x, int... axes) {
    return graph.reshape(dense(x, WIDTH, WIDTH), byHead).permute(axes);
  }

  private SDVariable attention(SDVariable x) {
    SDVariable scores = heads(x, 0, 2, 1, 3).mmul(heads(x, 0, 2, 3, 1));
    SDVariable shares =
        graph.nn.softmax(scores.div(Math.sqrt((double) WIDTH / HEADS)).add(penalty), 3);
    SDVariable mixed = shares.mmul(heads(x, 0, 2, 1, 3)).permute(0, 2, 1, 3);
    return dense(graph.reshape(mixed, whole), WIDTH, WIDTH);
  }

  private SDVariable normalized(SDVariable x) {
    SDVariable centred = x.sub(x.mean(true, 2));
    SDVariable deviation = graph.math.sqrt(graph.math.square(centred).mean(true, 2).add(1e-5));
    SDVariable gain = weight("" + WIDTH, "0.9..1.1");
    return centred.div(deviation).mul(gain).add(weight("" + WIDTH, "-0.1..0.1"));
  }

  private SDVariable gelu(SDVariable x) {
    return x.mul(0.5).mul(graph.math.erf(x.div(Math.sqrt(2))).add(1));
  }
}
