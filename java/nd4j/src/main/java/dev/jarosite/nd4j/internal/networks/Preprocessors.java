package dev.jarosite.nd4j.internal.networks;

import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.preprocessor.CnnToFeedForwardPreProcessor;
import org.deeplearning4j.nn.conf.preprocessor.CnnToRnnPreProcessor;
import org.deeplearning4j.nn.conf.preprocessor.FeedForwardToCnnPreProcessor;
import org.deeplearning4j.nn.conf.preprocessor.FeedForwardToRnnPreProcessor;
import org.deeplearning4j.nn.conf.preprocessor.RnnToCnnPreProcessor;
import org.deeplearning4j.nn.conf.preprocessor.RnnToFeedForwardPreProcessor;

/** The changes of shape that DL4J puts between layers of different kinds. */
final class Preprocessors {
  static final Table<Site, Signal> RULES = new Table<>();

  static {
    RULES.put(CnnToFeedForwardPreProcessor.class, (own, site) -> flat(site.input()));
    RULES.put(
        FeedForwardToCnnPreProcessor.class,
        (own, site) ->
            images(site.input(), own.getNumChannels(), own.getInputHeight(), own.getInputWidth()));
    RULES.put(
        RnnToFeedForwardPreProcessor.class,
        (own, site) -> rows(site.input(), own.getRnnDataFormat()));
    RULES.put(
        FeedForwardToRnnPreProcessor.class,
        (own, site) -> sequence(site, site.input(), own.getRnnDataFormat()));
    RULES.put(
        CnnToRnnPreProcessor.class,
        (own, site) -> sequence(site, flat(site.input()), own.getRnnDataFormat()));
    RULES.put(RnnToCnnPreProcessor.class, Preprocessors::frames);
  }

  private Preprocessors() {}

  private static Signal flat(Signal x) {
    Signal flat = x.with(x.value.apply("flatten_2d", 1), 2);
    return x.mask == null ? flat : flat.withMask(x.mask.apply("flatten_2d", 1));
  }

  private static Signal images(Signal x, long... image) {
    if (x.rank == 4) {
      return x;
    }
    Draft draft = x.value.draft;
    Value rows = x.ofRank(2);
    return x.with(
        rows.reshaped(
            rows.size(0),
            draft.integer(image[0]),
            draft.integer(image[1]),
            draft.integer(image[2])),
        4);
  }

  private static Signal frames(RnnToCnnPreProcessor own, Site site) {
    Signal rows = rows(site.input(), own.getRnnDataFormat());
    Signal images = images(rows, own.getNumChannels(), own.getInputHeight(), own.getInputWidth());
    return rows.mask == null
        ? images
        : new Signal(images.value, 4, rows.mask.reshaped(-1, 1, 1, 1), new long[] {1, 1, 1, 1});
  }

  private static Signal rows(Signal x, RNNFormat format) {
    Signal rows = x.rank == 2 ? x : x.with(Signal.timeFirst(x.ofRank(3), format).rows(), 2);
    return x.mask == null ? rows : rows.withMask(x.mask.permuted(1, 0).reshaped(-1, 1));
  }

  private static Signal sequence(Site site, Signal x, RNNFormat format) {
    Value examples = site.pass.examples();
    Signal sequence = x.with(Signal.sequenceOf(x.ofRank(2), examples, format), 3);
    return x.mask == null
        ? sequence
        : sequence.withMask(x.mask.reshaped(site.draft().integer(-1), examples).permuted(1, 0));
  }
}
