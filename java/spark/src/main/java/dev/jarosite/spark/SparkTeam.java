package dev.jarosite.spark;

import dev.jarosite.horn.internal.Averaging;
import dev.jarosite.horn.internal.FloatVector;
import dev.jarosite.horn.internal.Team;
import dev.jarosite.horn.internal.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;

/**
 * Workers as Spark tasks, each on a cached partition. A superstep is one Spark job.
 *
 * <p>A task's result follows from the broadcast state and its partition, so Spark may repeat it
 * anywhere. Only arrays of floats cross between processes, which every serializer can carry.
 */
final class SparkTeam implements Team {
  private final JavaSparkContext spark;
  private final Worker.Factory factory;

  /** A partition for each worker, whose one element is its share of the examples. */
  private final JavaRDD<float[][]> shares;

  private final long examples;

  private SparkTeam(JavaRDD<float[][]> shares, Worker.Factory factory) {
    this.spark = JavaSparkContext.fromSparkContext(shares.context());
    this.factory = factory;
    this.shares = shares.persist(StorageLevel.MEMORY_AND_DISK());
    this.examples = shares.map(share -> (long) share.length).reduce(Long::sum);
  }

  /** Checks and caches every example. */
  static Team start(JavaRDD<float[]> examples, int size, Worker.Factory factory) {
    JavaRDD<float[][]> shares =
        unwrapping(
            () ->
                examples
                    .zipWithIndex()
                    .mapToPair(Tuple2::swap)
                    .repartitionAndSortWithinPartitions(new Dealer(size, 1))
                    .values()
                    .glom()
                    .map(share -> share.toArray(new float[0][])));
    try {
      SparkTeam team = unwrapping(() -> new SparkTeam(shares, factory));
      Team.checkShares(team.examples, size);
      return team;
    } catch (RuntimeException e) {
      shares.unpersist(false);
      throw e;
    }
  }

  @Override
  public int size() {
    return shares.getNumPartitions();
  }

  @Override
  public long examples() {
    return examples;
  }

  @Override
  public void train(long superstep, FloatVector state) {
    Broadcast<float[]> from = spark.broadcast(state.toArray());
    try {
      JavaPairRDD<Long, float[]> level = trained(shares, factory, superstep, from);
      // Spark's own treeReduce adds in the order of arrival, which would change the rounding.
      while (level.getNumPartitions() > Averaging.FAN_IN) {
        level = sumsOfNeighbours(level);
      }
      JavaRDD<float[]> top = level.values();
      withVectors(
          unwrapping(top::collect).iterator(), sums -> Averaging.average(sums, size(), state));
    } finally {
      from.destroy();
    }
  }

  @Override
  public void close() {
    shares.unpersist(false);
  }

  /** Returns each worker's state after a superstep, by its index. */
  private static JavaPairRDD<Long, float[]> trained(
      JavaRDD<float[][]> shares, Worker.Factory factory, long superstep, Broadcast<float[]> from) {
    return JavaPairRDD.fromJavaRDD(
        shares.mapPartitionsWithIndex(
            (index, share) -> {
              try (Worker worker = factory.create(index, share.next());
                  FloatVector state = FloatVector.copyOf(from.value())) {
                worker.train(superstep, state, state);
                return only(index, state.toArray());
              }
            },
            false));
  }

  /** Returns the next level of the tree that {@link Averaging} describes. */
  private static JavaPairRDD<Long, float[]> sumsOfNeighbours(JavaPairRDD<Long, float[]> level) {
    int sums = (level.getNumPartitions() - 1) / Averaging.FAN_IN + 1;
    return JavaPairRDD.fromJavaRDD(
        level
            .repartitionAndSortWithinPartitions(new Dealer(sums, Averaging.FAN_IN))
            .values()
            .mapPartitionsWithIndex(
                (index, run) -> {
                  List<float[]> sum = new ArrayList<>();
                  withVectors(run, terms -> sum.add(Averaging.sum(terms).toArray()));
                  return only(index, sum.get(0));
                },
                false));
  }

  private static Iterator<Tuple2<Long, float[]>> only(int index, float[] state) {
    return List.of(new Tuple2<>((long) index, state)).iterator();
  }

  private static void withVectors(Iterator<float[]> states, Consumer<List<FloatVector>> user) {
    List<FloatVector> vectors = new ArrayList<>();
    try {
      states.forEachRemaining(state -> vectors.add(FloatVector.copyOf(state)));
      user.accept(vectors);
    } finally {
      vectors.forEach(FloatVector::close);
    }
  }

  /** Runs Spark jobs. A task's complaint about its input is thrown as it would be on threads. */
  private static <T> T unwrapping(Supplier<T> jobs) {
    try {
      return jobs.get();
    } catch (Exception e) {
      // Scala throws SparkException without declaring it.
      Throwable cause = e.getCause();
      if (cause instanceof IllegalArgumentException || cause instanceof UncheckedIOException) {
        throw (RuntimeException) cause;
      }
      if (cause instanceof IOException) {
        throw new UncheckedIOException((IOException) cause);
      }
      throw e;
    }
  }

  /** Deals numbered items out to the partitions in turn, so many at a time. */
  private static final class Dealer extends Partitioner {
    private static final long serialVersionUID = 1;

    private final int partitions;
    private final int atOnce;

    Dealer(int partitions, int atOnce) {
      this.partitions = partitions;
      this.atOnce = atOnce;
    }

    @Override
    public int numPartitions() {
      return partitions;
    }

    @Override
    public int getPartition(Object number) {
      return (int) ((Long) number / atOnce % partitions);
    }
  }
}
