package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.testing.Panics;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.nd4j.linalg.api.blas.Lapack;
import org.nd4j.linalg.api.blas.Level1;
import org.nd4j.linalg.api.blas.Level2;
import org.nd4j.linalg.api.blas.Level3;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.NDArrayFactory;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.factory.ops.NDLinalg;
import org.nd4j.linalg.factory.ops.NDLoss;
import org.nd4j.linalg.factory.ops.NDMath;
import org.nd4j.linalg.factory.ops.NDNN;
import org.nd4j.linalg.ops.transforms.Transforms;
import org.nd4j.serde.binary.BinarySerde;

/**
 * Calls ND4J's public methods with {@link HostileArguments}. Any result or exception will do, but
 * the JVM must live, the engine must not panic, and nothing outside a buffer may change.
 */
class HostileCallsTest {
  private static final int ROUNDS =
      Integer.parseInt(System.getenv().getOrDefault("FUZZ_ROUNDS", "12"));
  private static final String SEED = System.getenv().getOrDefault("FUZZ_SEED", "");

  /** These change the settings of the whole JVM. */
  private static final String GLOBAL =
      "(Nd4j|NDArrayFactory)\\.(set|enable|clear|skip|create(Blas|Level|Lapack)).*";

  private HostileArguments arguments;

  @TestFactory
  Stream<DynamicTest> nothingCrashes() {
    return Stream.of(
        calls(INDArray.class, () -> arguments.make(INDArray.class)),
        calls(DataBuffer.class, () -> ((INDArray) arguments.make(INDArray.class)).data()),
        calls(Nd4j.class, () -> null),
        calls(Transforms.class, () -> null),
        calls(BinarySerde.class, () -> null),
        calls(NDArrayFactory.class, Nd4j::factory),
        calls(Level1.class, () -> Nd4j.getBlasWrapper().level1()),
        calls(Level2.class, () -> Nd4j.getBlasWrapper().level2()),
        calls(Level3.class, () -> Nd4j.getBlasWrapper().level3()),
        calls(Lapack.class, () -> Nd4j.getBlasWrapper().lapack()),
        calls(NDBase.class, NDBase::new),
        calls(NDMath.class, NDMath::new),
        calls(NDNN.class, NDNN::new),
        calls(NDLoss.class, NDLoss::new),
        calls(NDLinalg.class, NDLinalg::new));
  }

  private DynamicTest calls(Class<?> api, Supplier<?> receiver) {
    return DynamicTest.dynamicTest(
        api.getSimpleName(),
        () -> {
          List<String> faults = new ArrayList<>();
          int answered = 0;
          for (Method method : new HostileArguments(0).methodsOf(api)) {
            arguments = new HostileArguments((SEED + method).hashCode());
            for (int round = 0; round < ROUNDS && isFairGame(method); round++) {
              answered += call(method, receiver, faults) ? 1 : 0;
              arguments.assertGuardsStand(method.toString());
            }
          }
          assertEquals(List.of(), faults);
          assertTrue(answered > 0, "every call was refused");
        });
  }

  private static boolean isFairGame(Method method) {
    String name = method.getDeclaringClass().getSimpleName() + "." + method.getName();
    return !name.matches(GLOBAL);
  }

  /** Returns whether the call gave a result. */
  private boolean call(Method method, Supplier<?> receiver, List<String> faults)
      throws IllegalAccessException {
    try {
      Object[] values = arguments.makeFor(method);
      method.invoke(receiver.get(), values);
      return true;
    } catch (InvocationTargetException e) {
      for (Throwable cause = e.getCause(); cause != null; cause = cause.getCause()) {
        if (cause instanceof InternalError || Panics.isIn(cause)) {
          faults.add(method + ": " + cause);
        }
      }
      return false;
    } catch (RuntimeException argumentRefused) {
      Panics.assertNoneIn(argumentRefused);
      return false;
    }
  }
}
