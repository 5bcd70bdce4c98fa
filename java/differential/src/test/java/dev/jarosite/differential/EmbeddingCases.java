package dev.jarosite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.deeplearning4j.models.embeddings.learning.ElementsLearningAlgorithm;
import org.deeplearning4j.models.embeddings.learning.impl.elements.CBOW;
import org.deeplearning4j.models.embeddings.learning.impl.elements.SkipGram;
import org.deeplearning4j.models.word2vec.VocabWord;
import org.deeplearning4j.models.word2vec.Word2Vec;
import org.deeplearning4j.text.sentenceiterator.CollectionSentenceIterator;
import org.deeplearning4j.text.tokenization.tokenizerfactory.DefaultTokenizerFactory;

/** Word2Vec, seeded and on one thread, so that it learns the same vectors on both backends. */
final class EmbeddingCases {
  private static final double TOLERANCE = 2e-3;
  private static final List<List<String>> TOPICS =
      List.of(List.of("cat", "dog", "cow", "hen"), List.of("red", "blue", "green", "pink"));

  private EmbeddingCases() {}

  static List<Case> all() {
    return List.of(
        Case.same("skip-gram", in -> train(new SkipGram<>(), 0)).within(TOLERANCE),
        Case.same("skip-gram with negative samples", in -> train(new SkipGram<>(), 3))
            .within(TOLERANCE),
        Case.same("CBOW", in -> train(new CBOW<>(), 0)).within(TOLERANCE));
  }

  private static Object train(ElementsLearningAlgorithm<VocabWord> algorithm, int negatives) {
    Word2Vec model =
        new Word2Vec.Builder()
            .seed(1)
            .workers(1)
            .allowParallelTokenization(false)
            .minWordFrequency(1)
            .layerSize(12)
            .windowSize(2)
            .elementsLearningAlgorithm(algorithm)
            .negativeSample(negatives)
            .iterate(new CollectionSentenceIterator(sentences()))
            .tokenizerFactory(new DefaultTokenizerFactory())
            .build();
    model.fit();
    return List.of(
        model.wordsNearest("cat", 3).stream().sorted().collect(Collectors.toList()),
        model.getWordVectorMatrix("cat"),
        model.getWordVectorMatrix("red"));
  }

  /** Each sentence keeps to one topic. */
  private static List<String> sentences() {
    Random random = new Random(1);
    List<String> sentences = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      List<String> words = TOPICS.get(i % TOPICS.size());
      sentences.add(
          random.ints(6, 0, words.size()).mapToObj(words::get).collect(Collectors.joining(" ")));
    }
    return sentences;
  }
}
