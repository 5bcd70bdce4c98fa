package dev.jarosite.nd4j.internal.networks;

import org.deeplearning4j.nn.conf.dropout.Dropout;
import org.deeplearning4j.nn.conf.dropout.GaussianDropout;
import org.deeplearning4j.nn.conf.dropout.GaussianNoise;
import org.deeplearning4j.nn.conf.dropout.SpatialDropout;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.schedule.ISchedule;

/** DL4J's ways to disturb a layer's input in training. */
final class Dropouts {
  static final Table<Site, Value> RULES = new Table<>();

  static {
    RULES.put(
        Dropout.class,
        (own, site) ->
            dropped(site, site.input().value, setting(site, own.getP(), own.getPSchedule())));
    RULES.put(SpatialDropout.class, Dropouts::byChannel);
    RULES.put(
        GaussianNoise.class,
        (own, site) ->
            site.input()
                .value
                .add(normal(site).mul(setting(site, own.getStddev(), own.getStddevSchedule()))));
    RULES.put(
        GaussianDropout.class,
        (own, site) -> {
          Value rate = setting(site, own.getRate(), own.getRateSchedule());
          Value deviation = rate.div(rate.apply("one_minus")).apply("sqrt");
          return site.input().value.mul(normal(site).mul(deviation).add(1));
        });
  }

  private Dropouts() {}

  /** Returns a layer's input after its dropout. */
  static Signal input(Layer layer, Site site) {
    boolean drops = site.isTraining() && layer.getIDropout() != null;
    return drops ? site.input().with(RULES.apply(layer.getIDropout(), site)) : site.input();
  }

  /** One that follows a schedule is fed, so that the program stays the same. */
  private static Value setting(Site site, double fixed, ISchedule schedule) {
    Draft draft = site.draft();
    return schedule == null
        ? draft.number(fixed)
        : draft.feed(
            Nd4j.scalar(draft.type, schedule.valueAt(site.pass.iteration, site.pass.epoch)));
  }

  private static Value dropped(Site site, Value like, Value chance) {
    Value draws = like.apply("zeros_as").apply("uniform_below");
    return site.input().value.mul(chance.with("step", draws).div(chance));
  }

  private static Value byChannel(SpatialDropout own, Site site) {
    Value like = site.input().value;
    for (int axis = 2; axis < site.input().rank; axis++) {
      like = like.apply("sliced", axis, 0, 1, 1);
    }
    return dropped(site, like, setting(site, own.getP(), own.getPSchedule()));
  }

  private static Value normal(Site site) {
    return site.input().value.apply("zeros_as").apply("normal_like");
  }
}
