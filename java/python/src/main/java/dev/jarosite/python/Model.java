package dev.jarosite.python;

import dev.jarosite.DataType;
import dev.jarosite.internal.ElementType;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A network in any of the formats that Python loads. */
public abstract class Model {
  Model() {}

  /** Returns the names of a model's inputs, in order. */
  public static String[] inputsOf(Model model) {
    return model.inputs().toArray(new String[0]);
  }

  /** Returns the names of the values that nothing in a model consumes. */
  public static String[] outputsOf(Model model) {
    return model.outputs().toArray(new String[0]);
  }

  /** Returns the code of the type that an input takes. */
  public static int typeOf(Model model, String input) {
    return model.typeCode(input);
  }

  /** Computes some outputs from the values of the named inputs. */
  public static INDArray[] call(Model model, String[] names, INDArray[] values, String[] outputs) {
    Map<String, INDArray> feeds =
        IntStream.range(0, names.length)
            .boxed()
            .collect(Collectors.toMap(i -> names[i], i -> values[i]));
    return model.run(feeds, List.of(outputs)).toArray(new INDArray[0]);
  }

  static int codeOf(DataType type) {
    return (type == DataType.STRING ? ElementType.UTF8 : ElementType.valueOf(type.name())).code();
  }

  abstract List<String> inputs();

  abstract List<String> outputs();

  abstract int typeCode(String input);

  abstract List<INDArray> run(Map<String, INDArray> feeds, List<String> outputs);
}
