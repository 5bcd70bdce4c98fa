package dev.jarosite.nd4j.internal.repairs;

import dev.jarosite.nd4j.internal.dl4j.Callers;
import java.util.AbstractMap;
import java.util.Map;
import java.util.Set;
import org.nd4j.imports.converters.ImportClassMapping;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;

/**
 * The list of ops, which also puts repaired classes among those that ND4J makes when it loads or
 * imports a graph.
 *
 * <p>ND4J loads its hundreds of op classes only for SameDiff, and indexes them once. It walks this
 * list just before it does, whereas the calls of ops only look names up.
 */
public final class OpClasses extends AbstractMap<String, CustomOpDescriptor> {
  /** The ops that Jarosite adds to a graph of gradients. */
  public static final String GRADIENT_OF = "gradient_of";

  public static final String BACKWARD_PASS = "backward_pass";

  /**
   * A checkpoint holds the graph of gradients, though only its forward pass is of use. So those ops
   * are saved under the hash of this one, which every backend can load and which refuses their
   * inputs.
   */
  private static final String SAVED_AS = "barnes_symmetrized";

  private final Map<String, CustomOpDescriptor> ops;

  /** Takes a map that does not change. */
  public OpClasses(Map<String, CustomOpDescriptor> ops) {
    this.ops = ops;
  }

  @Override
  public CustomOpDescriptor get(Object name) {
    return ops.get(GRADIENT_OF.equals(name) || BACKWARD_PASS.equals(name) ? SAVED_AS : name);
  }

  @Override
  public boolean containsKey(Object name) {
    return ops.containsKey(name);
  }

  @Override
  public Set<Entry<String, CustomOpDescriptor>> entrySet() {
    if (Callers.includeOpIndexer()) {
      ImportClassMapping.getOpNameMapping().put("lstmLayer", new LoadedLstmLayer());
      for (String name : ImportedConvolution.NAMES) {
        ImportClassMapping.getTFOpMappingFunctions().put(name, new ImportedConvolution());
      }
    }
    return ops.entrySet();
  }
}
