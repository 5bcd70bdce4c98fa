package dev.jarosite.nd4j;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.config.SDValueType;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * An {@link SDValue} as a key that goes by the arrays in it.
 *
 * <p>SameDiff wraps one array in many values, which never equal each other. Two keys are equal if
 * the ids of their arrays are: the one of a tensor, or all of a list in order, with nulls skipped.
 * The ids are read when the key is made, so it stays sound in a map if the list changes later.
 */
public final class SDValueKey {
  private final long[] ids;

  /** Makes the key of a tensor, a list, or a dictionary, whose arrays go in the order of names. */
  public SDValueKey(SDValue value) {
    this(arraysOf(value).stream().filter(Objects::nonNull).mapToLong(INDArray::getId).toArray());
  }

  private SDValueKey(long... ids) {
    this.ids = ids;
  }

  /** Returns the key that a value holding just this array has. */
  public static SDValueKey of(INDArray array) {
    return new SDValueKey(array.getId());
  }

  /** Returns a key for each of the arrays. */
  public List<SDValueKey> parts() {
    return Arrays.stream(ids).mapToObj(SDValueKey::new).collect(Collectors.toList());
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof SDValueKey && Arrays.equals(ids, ((SDValueKey) other).ids);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(ids);
  }

  @Override
  public String toString() {
    return "SDValueKey" + Arrays.toString(ids);
  }

  private static Collection<INDArray> arraysOf(SDValue value) {
    if (value.getSdValueType() == SDValueType.DICT) {
      return new TreeMap<>(value.getDictValue()).values();
    }
    List<INDArray> arrays = value.getListValue();
    return arrays == null ? Collections.emptyList() : arrays;
  }
}
