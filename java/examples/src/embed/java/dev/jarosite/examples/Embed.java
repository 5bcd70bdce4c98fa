package dev.jarosite.examples;

import ai.djl.huggingface.tokenizers.Encoding;
import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import dev.jarosite.Model;
import dev.jarosite.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Embeds sentences with all-MiniLM-L6-v2, and prints how alike each is to the first. */
public final class Embed {
  private Embed() {}

  /** Takes the word {@code embed}, the folder of the model's repository, and the sentences. */
  public static void main(String[] args) throws IOException {
    if (args.length < 3) {
      System.err.println("usage: embed FOLDER SENTENCE...");
      System.exit(2);
    }
    // Else the tokenizer's library reports its use to its maker, and may download.
    System.setProperty("OPT_OUT_TRACKING", "true");
    System.setProperty("ai.djl.offline", "true");
    Path folder = Path.of(args[1]);
    try (Model model = Model.load(folder.resolve("onnx/model.onnx"));
        HuggingFaceTokenizer tokenizer =
            HuggingFaceTokenizer.newInstance(
                folder.resolve("tokenizer.json"), Map.of("padding", "false"))) {
      double[] first = embedding(model, tokenizer.encode(args[2]));
      for (String sentence : Arrays.asList(args).subList(2, args.length)) {
        double likeness = dot(first, embedding(model, tokenizer.encode(sentence)));
        System.out.printf(Locale.ROOT, "%.3f  %s%n", likeness, sentence);
      }
    }
  }

  /** Returns the mean of the tokens' vectors, scaled to length 1. */
  private static double[] embedding(Model model, Encoding tokens) {
    Map<String, Tensor<?>> feeds =
        Map.of(
            "input_ids", Tensor.create(new long[][] {tokens.getIds()}),
            "attention_mask", Tensor.create(new long[][] {tokens.getAttentionMask()}),
            "token_type_ids", Tensor.create(new long[][] {tokens.getTypeIds()}));
    Tensor<?> states = model.run(feeds).get("last_hidden_state");
    double[] sum = new double[(int) states.shape()[2]];
    for (float[] token : states.copyTo(new float[1][tokens.getIds().length][sum.length])[0]) {
      Arrays.setAll(sum, at -> sum[at] + token[at]);
    }
    double length = Math.sqrt(dot(sum, sum));
    return Arrays.stream(sum).map(value -> value / length).toArray();
  }

  private static double dot(double[] x, double[] y) {
    return IntStream.range(0, x.length).mapToDouble(at -> x[at] * y[at]).sum();
  }
}
