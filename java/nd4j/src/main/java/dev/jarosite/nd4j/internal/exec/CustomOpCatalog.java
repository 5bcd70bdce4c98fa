package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.nd4j.internal.repairs.OpClasses;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;

/** The engine's named ops, as ND4J lists them. */
final class CustomOpCatalog {
  private static final long TABLE_SEED = 0x544B2FBACAAF1684L;
  private static final int TABLE_ROUNDS = 31;
  private static final long HASH_SEED = 0xBB40E64DA205B064L;
  private static final long HASH_FACTOR = 7664345821815920749L;
  private static final long[] BYTE_TABLE = byteTable();

  static final Map<String, CustomOpDescriptor> DESCRIPTORS = describe();

  private CustomOpCatalog() {}

  /** Returns stock's hash of a name. Saved graphs identify their ops by it. */
  static long hash(String name) {
    long hash = HASH_SEED;
    for (byte letter : name.getBytes(StandardCharsets.UTF_8)) {
      hash = (hash * HASH_FACTOR) ^ BYTE_TABLE[letter & 0xFF];
      hash = (hash * HASH_FACTOR) ^ BYTE_TABLE[0];
    }
    return hash;
  }

  private static long[] byteTable() {
    long[] table = new long[256];
    long state = TABLE_SEED;
    for (int entry = 0; entry < table.length; entry++) {
      for (int round = 0; round < TABLE_ROUNDS; round++) {
        state ^= state >>> 7;
        state ^= state << 11;
        state ^= state >>> 10;
      }
      table[entry] = state;
    }
    return table;
  }

  private static Map<String, CustomOpDescriptor> describe() {
    Map<String, CustomOpDescriptor> descriptors = new HashMap<>();
    for (Op op : OpTable.all()) {
      if (op.isCustom()) {
        descriptors.put(
            op.name(),
            CustomOpDescriptor.builder()
                .hash(hash(op.canonicalName()))
                .numInputs(op.inputs())
                .numOutputs(op.outputs())
                .allowsInplace(!BroadcastingOps.has(op))
                .numIArgs(op.integers())
                .numTArgs(op.floats())
                .build());
      }
    }
    // SameDiff runs this op itself, but needs its hash to save and load a graph.
    descriptors.put(
        "invoke",
        CustomOpDescriptor.builder().hash(hash("invoke")).numInputs(2).numOutputs(2).build());
    return new OpClasses(Collections.unmodifiableMap(descriptors));
  }
}
