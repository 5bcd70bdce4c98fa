package dev.jarosite.spark;

import dev.jarosite.horn.internal.Averaging;
import dev.jarosite.horn.internal.FloatVector;
import dev.jarosite.horn.internal.Team;
import dev.jarosite.horn.internal.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.Partitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/**
 * Workers as Spark tasks, each on a cached partition. A superstep is one Spark job, or a few for a
 * large state, which executors average piece by piece.
 *
 * <p>A task's result follows from the broadcast state and its partition, so Spark may repeat it
 * anywhere. Only arrays of floats cross between processes, which every serializer can carry.
 */
final class SparkTeam implements Team {
  /** In floats: a piece of a state, and all that one task adds up or one job gives the driver. */
  private static final int LARGEST_PIECE = 1 << 20;

  private static final int MOST_SUMMED = 1 << 24;
  private static final int MOST_COLLECTED = 1 << 24;

  /**
   * The floats in a record of the shuffle. Java's serializer holds on to its last 50 records for
   * each partition, so whole pieces would leave every task's state on the heap.
   */
  private static final int RECORD = 1 << 11;

  private static final int RECORDS_PER_PIECE = LARGEST_PIECE / RECORD;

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
    Pieces sent = new Pieces(state.length(), LARGEST_PIECE);
    Pieces summed = new Pieces(state.length(), Math.min(LARGEST_PIECE, MOST_SUMMED / size() + 1));
    List<Broadcast<float[]>> from = new ArrayList<>();
    try {
      for (int piece = 0; piece < sent.count(); piece++) {
        from.add(spark.broadcast(sent.copy(state, piece)));
      }
      JavaPairRDD<Long, float[]> trained = trained(shares, factory, superstep, from, sent, summed);
      if (summed.count() == 1 && size() <= Averaging.FAN_IN) {
        // A shuffle would cost more than it saves.
        JavaRDD<float[]> states = trained.values();
        withVectors(
            unwrapping(states::collect).iterator(), all -> Averaging.average(all, size(), state));
      } else {
        collect(means(trained, summed.count(), size()), summed, state);
      }
    } finally {
      from.forEach(Broadcast::destroy);
    }
  }

  @Override
  public void close() {
    shares.unpersist(false);
  }

  /** Returns the pieces of each worker's state after a superstep, numbered by piece and worker. */
  private static JavaPairRDD<Long, float[]> trained(
      JavaRDD<float[][]> shares,
      Worker.Factory factory,
      long superstep,
      List<Broadcast<float[]>> from,
      Pieces sent,
      Pieces summed) {
    long workers = shares.getNumPartitions();
    return JavaPairRDD.fromJavaRDD(
        shares.mapPartitionsWithIndex(
            (index, share) -> {
              FloatVector state = FloatVector.allocate(sent.total);
              TaskContext.get()
                  .addTaskCompletionListener((TaskCompletionListener) task -> state.close());
              for (int piece = 0; piece < sent.count(); piece++) {
                sent.put(state, piece, from.get(piece).value());
              }
              try (Worker worker = factory.create(index, share.next())) {
                worker.train(superstep, state, state);
              }
              return IntStream.range(0, summed.count())
                  .mapToObj(
                      piece -> new Tuple2<>(piece * workers + index, summed.copy(state, piece)))
                  .iterator();
            },
            false));
  }

  /** Spark's own reductions add in the order of arrival, which would change the rounding. */
  private static JavaRDD<float[]> means(
      JavaPairRDD<Long, float[]> trained, int pieces, int workers) {
    return trained
        .flatMapToPair(
            piece -> records(piece._1() / workers, piece._1() % workers, workers, piece._2()))
        .repartitionAndSortWithinPartitions(new Dealer(pieces, workers * RECORDS_PER_PIECE))
        .values()
        .mapPartitions(records -> List.of(meanOf(records, workers)).iterator());
  }

  /** Numbers them by piece, by place in the piece, and by worker. */
  private static Iterator<Tuple2<Long, float[]>> records(
      long piece, long worker, int workers, float[] values) {
    return IntStream.range(0, new Pieces(values.length, RECORD).count())
        .mapToObj(
            place ->
                new Tuple2<>(
                    (piece * RECORDS_PER_PIECE + place) * workers + worker,
                    Arrays.copyOfRange(
                        values, place * RECORD, Math.min(values.length, (place + 1) * RECORD))))
        .iterator();
  }

  /** Takes the sorted records of one piece. */
  private static float[] meanOf(Iterator<float[]> records, int workers) {
    FloatBuffer mean = FloatBuffer.allocate(LARGEST_PIECE);
    while (records.hasNext()) {
      List<float[]> terms = new ArrayList<>();
      while (terms.size() < workers) {
        terms.add(records.next());
      }
      withVectors(
          terms.iterator(),
          all -> {
            Averaging.average(all, workers, all.get(0));
            mean.put(all.get(0).toArray());
          });
    }
    return Arrays.copyOf(mean.array(), mean.position());
  }

  /** Takes a few pieces in each Spark job, whose results the driver has a limit for. */
  private static void collect(JavaRDD<float[]> means, Pieces pieces, FloatVector state) {
    int atOnce = MOST_COLLECTED / pieces.each;
    for (int first = 0; first < pieces.count(); first += atOnce) {
      int[] wanted = IntStream.range(first, Math.min(first + atOnce, pieces.count())).toArray();
      List<float[]>[] parts = unwrapping(() -> means.collectPartitions(wanted));
      for (int i = 0; i < wanted.length; i++) {
        pieces.put(state, wanted[i], parts[i].get(0));
      }
    }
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
