package dev.jarosite.python;

import com.google.flatbuffers.Table;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.nd4j.graph.FlatArray;

/**
 * Checks the lengths in a SameDiff file. FlatBuffers has no verifier for Java, and ND4J allocates
 * whatever they claim.
 */
final class FlatClaims {
  static final String UNREADABLE = "it is cut, damaged or of another format";

  /** What the generated accessor of a vector's length has after the vector's name. */
  private static final String LENGTH = "Length";

  private final int fileSize;

  FlatClaims(int fileSize) {
    this.fileSize = fileSize;
  }

  /** Throws if a table, or one below it, claims more elements than the file has bytes. */
  void check(Table table) throws IOException {
    for (Method accessor : table.getClass().getDeclaredMethods()) {
      if (accessor.getParameterCount() == 0 && !Modifier.isStatic(accessor.getModifiers())) {
        checkField(table, accessor);
      }
    }
    if (table instanceof FlatArray) {
      checkShape((FlatArray) table);
    }
  }

  private void checkField(Table table, Method accessor) throws IOException {
    try {
      String name = accessor.getName();
      if (name.endsWith(LENGTH)) {
        int length = (Integer) accessor.invoke(table);
        checkCount(length);
        String vector = name.substring(0, name.length() - LENGTH.length());
        Method element = table.getClass().getMethod(vector, int.class);
        for (int i = 0; i < length && givesTable(element); i++) {
          check((Table) element.invoke(table, i));
        }
      } else if (givesTable(accessor) && accessor.invoke(table) != null) {
        check((Table) accessor.invoke(table));
      }
    } catch (InvocationTargetException e) {
      throw new IOException(UNREADABLE, e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("wanted the accessors that FlatBuffers generates", e);
    }
  }

  /** The shape's vector holds the rank, and then the sizes. */
  private void checkShape(FlatArray array) throws IOException {
    long rank = array.shape(0);
    checkCount((double) rank);
    double elements = 1;
    for (int axis = 1; axis <= rank; axis++) {
      elements *= (double) array.shape(axis);
    }
    checkCount(elements);
  }

  private void checkCount(double count) throws IOException {
    if (!(count >= 0 && count <= fileSize)) {
      throw new IOException(
          "it is cut or damaged: its " + fileSize + " bytes claim " + (long) count + " elements");
    }
  }

  private static boolean givesTable(Method accessor) {
    return Table.class.isAssignableFrom(accessor.getReturnType());
  }
}
