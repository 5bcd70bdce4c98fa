package dev.jarosite.internal;

import dev.jarosite.Tensor;
import java.util.function.Function;

/** Lets Jarosite's other modules share memory with a tensor, whose own methods only copy. */
public final class TensorSharing {
  private static volatile Function<DenseArray, Tensor<?>> wrapper;
  private static volatile Function<Tensor<?>, DenseArray> unwrapper;

  private TensorSharing() {}

  /** Called by {@link Tensor} as it is initialised. */
  public static void register(
      Function<DenseArray, Tensor<?>> wrap, Function<Tensor<?>, DenseArray> unwrap) {
    wrapper = wrap;
    unwrapper = unwrap;
  }

  /** Returns a tensor over an array's memory, which closing the tensor leaves alone. */
  public static Tensor<?> wrap(DenseArray array) {
    if (wrapper == null) {
      try {
        Class.forName(Tensor.class.getName());
      } catch (ClassNotFoundException e) {
        throw new LinkageError("the class Tensor is missing", e);
      }
    }
    return wrapper.apply(array);
  }

  /** Returns a tensor's elements. From then on, closing the tensor leaves their memory alone. */
  public static DenseArray unwrap(Tensor<?> tensor) {
    return unwrapper.apply(tensor);
  }
}
