package dev.jarosite.nd4j.internal.samediff;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.Program;
import dev.jarosite.nd4j.JarositeArray;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A part of a SameDiff graph as the engine holds it, for one thread. */
final class GraphProgram {
  private static final int LONGEST_PAUSE = 1024;

  private final Op op;
  private final WeightWatch watch = new WeightWatch();

  /** The engine's last answer on shapes, and what it was asked. */
  private long[] lastShapes;

  private long[][] lastLayouts;
  private long lastEdition = WeightWatch.CHANGING;

  /** A refusal costs up to a whole run, so after each the engine is spared twice as many calls. */
  private int pause;

  private int callsToSkip;

  /** Takes what a {@link ProgramWriter} wrote. */
  GraphProgram(long[] words) {
    op = Program.define(words);
  }

  /** Returns new arrays with the results for those of the inputs, or null if the engine refuses. */
  List<INDArray> run(List<SDVariable> inputs, List<INDArray> arrays) {
    if (callsToSkip > 0) {
      callsToSkip--;
      return null;
    }
    try {
      List<INDArray> results = execute(inputs, arrays);
      pause = 0;
      return results;
    } catch (RuntimeException refused) {
      callsToSkip = pause;
      pause = Math.min(2 * pause + 1, LONGEST_PAUSE);
      return null;
    }
  }

  private List<INDArray> execute(List<SDVariable> inputs, List<INDArray> arrays) {
    List<INDArray> weights = new ArrayList<>(arrays.size());
    for (int i = 0; i < arrays.size(); i++) {
      if (!inputs.get(i).isPlaceHolder()) {
        weights.add(arrays.get(i));
      }
    }
    long edition = watch.edition(weights);
    long[] shapes = resultShapes(arrays, edition);
    List<INDArray> results = new ArrayList<>();
    for (int at = 0; at < shapes.length; at += 2 + (int) shapes[at + 1]) {
      long[] shape = Arrays.copyOfRange(shapes, at + 2, at + 2 + (int) shapes[at + 1]);
      results.add(
          JarositeArray.allocate(ElementTypes.dataType((int) shapes[at]), shape, 'c', false, null));
    }
    Call call = begin(arrays, edition);
    for (INDArray result : results) {
      Operands.output(call, result);
    }
    call.execute();
    return results;
  }

  /** The shapes of results follow from those of the inputs, and from the values of weights. */
  private long[] resultShapes(List<INDArray> arrays, long edition) {
    boolean isKnown = edition != WeightWatch.CHANGING && edition == lastEdition;
    for (int i = 0; isKnown && i < arrays.size(); i++) {
      isKnown = Arrays.equals(lastLayouts[i], arrays.get(i).shapeInfoJava());
    }
    if (!isKnown) {
      lastShapes = begin(arrays, edition).shapes();
      lastLayouts =
          arrays.stream().map(array -> array.shapeInfoJava().clone()).toArray(long[][]::new);
      lastEdition = edition;
    }
    return lastShapes;
  }

  private Call begin(List<INDArray> arrays, long edition) {
    Call call = Call.begin(op).integer(edition);
    for (INDArray array : arrays) {
      Operands.input(call, array);
    }
    return call;
  }
}
