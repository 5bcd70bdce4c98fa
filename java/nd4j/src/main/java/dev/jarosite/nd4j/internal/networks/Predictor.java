package dev.jarosite.nd4j.internal.networks;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.Program;
import dev.jarosite.nd4j.internal.array.Operands;
import dev.jarosite.nd4j.internal.samediff.GraphCall;
import dev.jarosite.nd4j.internal.samediff.WeightWatch;
import dev.jarosite.nd4j.internal.training.Recent;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Runs forward passes for prediction. Weights that hold still are folded and packed. */
final class Predictor {
  private final Program.Store store = new Program.Store();
  private final Recent<Program> programs = new Recent<>();
  private final IdentityHashMap<INDArray, WeightWatch> watches = new IdentityHashMap<>();

  INDArray[] run(Pass pass, List<String> outputs) {
    Draft draft = pass.draft;
    long[] words =
        draft.words(
            outputs.stream()
                .map(name -> pass.signals.get(name).value)
                .collect(Collectors.toList()));
    Program program =
        programs.get(words, () -> new Program(store, words, draft.labels(), outputs.size()));
    watches.keySet().removeIf(weight -> !draft.isWeight(weight));
    long[] stamps = new long[draft.inputs.size()];
    for (int i = 0; i < stamps.length; i++) {
      INDArray input = Operands.decompressed(draft.inputs.get(i));
      if (draft.isWeight(input)) {
        stamps[i] = watches.computeIfAbsent(input, absent -> new WeightWatch()).stamp(input, false);
      }
    }
    Call call = Program.begin();
    for (int i = 0; i < stamps.length; i++) {
      Operands.input(call, draft.inputs.get(i)).integer(stamps[i]);
    }
    return program.run(call, false).arrays.stream().map(GraphCall::adopt).toArray(INDArray[]::new);
  }
}
