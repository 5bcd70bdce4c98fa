package dev.jarosite.nd4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.nd4j.internal.repairs.OpArguments;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.imports.converters.ImportClassMapping;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Changes each plain parameter of each constructor of ND4J's op classes, and checks that the change
 * arrives at a parameter of the engine's op. {@code unread-arguments.txt} accounts for the others.
 */
class ArgumentsReachOpsTest {
  private static final String KINDS = "itbd";

  /** For each op, how many integers, floats, booleans and types it reads. */
  private final Map<String, int[]> capacities = new HashMap<>();

  private final Set<String> unread = new TreeSet<>();
  private int arrivals;

  @Test
  void everyParameterArrivesOrIsAccountedFor() throws Exception {
    readCapacities();
    for (Class<?> type : ImportClassMapping.getOpClasses()) {
      if (DynamicCustomOp.class.isAssignableFrom(type)
          && !Modifier.isAbstract(type.getModifiers())) {
        for (Constructor<?> constructor : type.getConstructors()) {
          vary(constructor);
        }
      }
    }
    assertTrue(arrivals > 700, "only " + arrivals + " parameters arrive");
    Set<String> listed = listed();
    assertEquals(
        List.of(),
        unread.stream().filter(own -> !listed.contains(own)).collect(Collectors.toList()));
    listed.removeAll(unread);
    assertEquals(Set.of(), listed, "these now arrive");
  }

  private void vary(Constructor<?> constructor) {
    Class<?>[] types = constructor.getParameterTypes();
    List<Object> before = types.length == 0 ? null : sent(constructor, -1);
    for (int place = 0; before != null && place < types.length; place++) {
      if (plain(types[place], place, true) != null) {
        List<Object> after = sent(constructor, place);
        if (after != null && after.equals(before)) {
          unread.add(describe(constructor, place));
        } else if (after != null) {
          arrivals++;
        }
      }
    }
  }

  /** Returns what the engine reads of an op, or null if the made-up arguments give no such op. */
  private List<Object> sent(Constructor<?> constructor, int changed) {
    SameDiff graph = SameDiff.create();
    Class<?>[] types = constructor.getParameterTypes();
    Object[] arguments = new Object[types.length];
    Arrays.setAll(arguments, place -> argument(graph, types[place], place, place == changed));
    DynamicCustomOp op;
    try {
      op = (DynamicCustomOp) constructor.newInstance(arguments);
    } catch (ReflectiveOperationException | IllegalArgumentException refused) {
      return null;
    }
    // Ops whose settings are an object of their own were given none.
    if (!capacities.containsKey(op.opName()) || Arrays.asList(arguments).contains(null)) {
      return null;
    }
    OpArguments own;
    try {
      own = new OpArguments(op);
    } catch (IllegalArgumentException refused) {
      return null;
    }
    int[] capacity = capacities.get(own.name);
    List<Object> sent = new ArrayList<>();
    sent.add(Arrays.toString(Arrays.stream(own.integers).limit(capacity[0]).toArray()));
    sent.add(Arrays.toString(Arrays.stream(own.floats).limit(capacity[1]).toArray()));
    sent.add(
        Arrays.toString(Arrays.copyOf(own.booleans, Math.min(own.booleans.length, capacity[2]))));
    sent.add(Arrays.toString(Arrays.stream(own.types).limit(capacity[3]).toArray()));
    op.inputArguments().forEach(input -> sent.add(described(input)));
    op.outputArguments().forEach(output -> sent.add(output == null ? null : output.dataType()));
    graph.variables().stream()
        .filter(variable -> variable.isConstant())
        .forEach(constant -> sent.add(described(constant.getArr())));
    return sent;
  }

  private static String described(INDArray array) {
    return array == null ? "" : array.dataType() + Arrays.toString(array.shape()) + array;
  }

  private static Object argument(SameDiff graph, Class<?> type, int place, boolean changed) {
    if (type == SameDiff.class) {
      return graph;
    } else if (type == SDVariable.class) {
      return graph.placeHolder("x" + place, DataType.FLOAT, 2, 2);
    } else if (type == SDVariable[].class) {
      SDVariable variable = graph.placeHolder("x" + place, DataType.FLOAT, 2, 2);
      return new SDVariable[] {variable, variable};
    } else if (type == INDArray.class) {
      return Nd4j.ones(2, 2);
    } else if (type == INDArray[].class) {
      return new INDArray[] {Nd4j.ones(2, 2), Nd4j.ones(2, 2)};
    }
    return type == String.class ? "c" : plain(type, place, changed);
  }

  /** Returns one of two values of a type, or null if it is no plain one. */
  private static Object plain(Class<?> type, int place, boolean changed) {
    int number = place + (changed ? 2 : 1);
    if (type == int.class || type == Integer.class) {
      return number;
    } else if (type == long.class || type == Long.class) {
      return (long) number;
    } else if (type == double.class || type == Double.class) {
      return changed ? number + 0.5 : number / 16.0;
    } else if (type == float.class) {
      return changed ? number + 0.5f : number / 16f;
    } else if (type == boolean.class || type == Boolean.class) {
      return changed;
    } else if (type == int[].class) {
      return new int[] {1, changed ? 3 : 2};
    } else if (type == long[].class) {
      return new long[] {1, changed ? 3 : 2};
    } else if (type == DataType.class) {
      return changed ? DataType.DOUBLE : DataType.FLOAT;
    }
    return type.isEnum() ? type.getEnumConstants()[changed ? 1 : 0] : null;
  }

  private static String describe(Constructor<?> constructor, int place) {
    List<String> names = new ArrayList<>();
    for (Class<?> type : constructor.getParameterTypes()) {
      names.add((names.size() == place ? "*" : "") + type.getSimpleName());
    }
    return constructor.getDeclaringClass().getSimpleName() + "(" + String.join(",", names) + ")";
  }

  /** The page is generated from the op table, and a test keeps it current. */
  private void readCapacities() throws IOException {
    for (String row : Files.readAllLines(Path.of(System.getProperty("jarosite.ops")))) {
      String[] cells = row.split("\\|", -1);
      if (cells.length == 6 && cells[1].contains("`")) {
        int[] capacity = new int[KINDS.length()];
        for (String list : cells[2].strip().split("; ", -1)) {
          if (list.matches("[itbd]: .*")) {
            boolean isRun = list.matches(".*(\\.\\.\\.|sliding|layouts).*");
            capacity[KINDS.indexOf(list.charAt(0))] = isRun ? 99 : list.split(",", -1).length;
          }
        }
        if (cells[2].contains("over...")) {
          // Whether to keep the axes comes as a float or as a boolean.
          capacity[1]++;
          capacity[2]++;
        }
        for (String name : (cells[1] + "," + cells[4]).replaceAll("[` ]", "").split(",", -1)) {
          capacities.put(name, capacity);
        }
      }
    }
  }

  private static Set<String> listed() throws IOException {
    try (InputStream in = ArgumentsReachOpsTest.class.getResourceAsStream("unread-arguments.txt")) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isEmpty() && !line.startsWith("#"))
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }
}
