package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.internal.Memory;
import dev.jarosite.internal.NativeOps;
import dev.jarosite.nd4j.JarositeBuffer;
import dev.jarosite.nd4j.internal.array.Axes;
import dev.jarosite.nd4j.internal.array.JarositeShapeInfoProvider;
import dev.jarosite.nd4j.internal.array.Layouts;
import dev.jarosite.nd4j.internal.array.Profiling;
import dev.jarosite.nd4j.internal.array.Rearrangements;
import dev.jarosite.nd4j.internal.array.SubTensors;
import dev.jarosite.nd4j.internal.dl4j.LayerHelpers;
import dev.jarosite.nd4j.internal.memory.JarositeConstants;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.nd4j.linalg.api.blas.Blas;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.environment.Nd4jEnvironment;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.INDArrayStatistics;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.executioner.DefaultOpExecutioner;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterUpdate;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.performance.PerformanceTracker;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.TadPack;
import org.nd4j.linalg.cache.TADManager;
import org.nd4j.linalg.factory.Nd4j;

/** Runs ND4J's op objects on the engine, one native call for each. */
public final class JarositeExecutioner extends DefaultOpExecutioner {
  private final TADManager tadManager = new JarositeTadManager();

  /** Called by ND4J. */
  public JarositeExecutioner() {}

  @Override
  public INDArray exec(org.nd4j.linalg.api.ops.Op op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(org.nd4j.linalg.api.ops.Op op, OpContext context) {
    return run(op, context, null);
  }

  @Override
  public INDArray exec(ScalarOp op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(BroadcastOp op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(ReduceOp op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(Variance op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(IndexAccumulation op) {
    return run(op, null, null);
  }

  @Override
  public INDArray exec(RandomOp op, Random random) {
    return run(op, null, random);
  }

  @Override
  public INDArray[] exec(CustomOp op) {
    return exec(op, null);
  }

  @Override
  public INDArray[] exec(CustomOp op, OpContext context) {
    if (op instanceof ComposedOp) {
      ((ComposedOp) op).run(context);
      return context.getOutputArrays().toArray(new INDArray[0]);
    }
    CustomCall call = new CustomCall(op, context);
    call.prepareOutputs();
    if (!Profiling.isActive()) {
      return call.execute();
    }
    long start = profilingConfigurableHookIn(op, context);
    INDArray[] outputs = call.execute();
    profilingConfigurableHookOut(op, context, start);
    return outputs;
  }

  @Override
  public List<LongShapeDescriptor> calculateOutputShape(CustomOp op) {
    return calculateOutputShape(op, null);
  }

  @Override
  public List<LongShapeDescriptor> calculateOutputShape(CustomOp op, OpContext context) {
    return new CustomCall(op, context).outputShapes();
  }

  @Override
  public Map<String, CustomOpDescriptor> getCustomOperations() {
    return CustomOpCatalog.DESCRIPTORS;
  }

  @Override
  public OpContext buildContext() {
    return new JarositeOpContext();
  }

  @Override
  public void scatterUpdate(
      ScatterUpdate.UpdateOp op, INDArray array, INDArray indices, INDArray updates, int[] axes) {
    Rearrangements.scatter(op, array, indices, updates, axes);
  }

  @Override
  public INDArrayStatistics inspectArray(INDArray array) {
    return ArrayStatistics.of(array);
  }

  /** SameDiff recycles an array whose buffer has a count of 1, so any sharing must give more. */
  @Override
  public int useCount(DataBuffer buffer) {
    return JarositeBuffer.from(buffer).isShared() ? 2 : 1;
  }

  @Override
  public String getString(DataBuffer buffer, long index) {
    return JarositeBuffer.from(buffer).getString(index);
  }

  @Override
  public TADManager getTADManager() {
    return tadManager;
  }

  @Override
  public TadPack tadShapeInfoAndOffsets(INDArray array, int[] axes) {
    return new SubTensors(array, Axes.of(array.rank(), axes)).toPack();
  }

  @Override
  public DataBuffer createShapeInfo(
      long[] shape,
      long[] strides,
      long elementWiseStride,
      char order,
      DataType type,
      boolean empty) {
    return createShapeInfo(
        shape, strides, elementWiseStride, order, type, Layouts.extras(type, empty));
  }

  @Override
  public DataBuffer createShapeInfo(
      long[] shape,
      long[] strides,
      long elementWiseStride,
      char order,
      DataType type,
      long extras) {
    long[] info =
        Layouts.info(
            shape, strides, elementWiseStride, order, extras | Layouts.extras(type, false));
    return JarositeShapeInfoProvider.bufferOf(info);
  }

  @Override
  public DataBuffer createConstantBuffer(long[] values, DataType type) {
    return JarositeConstants.of(values, type);
  }

  @Override
  public DataBuffer createConstantBuffer(double[] values, DataType type) {
    return JarositeConstants.of(values, type);
  }

  @Override
  public Properties getEnvironmentInformation() {
    Properties properties = super.getEnvironmentInformation();
    properties.put(Nd4jEnvironment.BACKEND_KEY, LayerHelpers.backendKind());
    properties.put(Nd4jEnvironment.OMP_THREADS_KEY, NativeOps.threads());
    properties.put(Nd4jEnvironment.BLAS_THREADS_KEY, NativeOps.threads());
    properties.put(Nd4jEnvironment.BLAS_VENDOR_KEY, Blas.Vendor.UNKNOWN.toString());
    // ND4J asks at start-up, too early to be worth querying the machine for its real limit.
    properties.put(
        Nd4jEnvironment.HOST_FREE_MEMORY_KEY,
        Math.max(0, Runtime.getRuntime().maxMemory() - Memory.allocatedBytes()));
    properties.put(
        Nd4jEnvironment.MEMORY_BANDWIDTH_KEY,
        PerformanceTracker.getInstance().getCurrentBandwidth());
    return properties;
  }

  @Override
  public ExecutionerType type() {
    return ExecutionerType.NATIVE_CPU;
  }

  @Override
  public void enableDebugMode(boolean enable) {
    debug.set(enable);
  }

  @Override
  public void enableVerboseMode(boolean enable) {
    verbose.set(enable);
  }

  /** Takes a null context for the op's own arrays, and a null generator for the thread's. */
  private INDArray run(org.nd4j.linalg.api.ops.Op op, OpContext context, Random random) {
    LegacyOperands arrays = new LegacyOperands(op, context);
    if (!Profiling.isActive() && !isVerbose()) {
      return dispatch(op, arrays, random);
    }
    long start = profilingConfigurableHookIn(op);
    INDArray result = dispatch(op, arrays, random);
    // The checks for NaN and infinity are reductions themselves, and stock checks none of those.
    if (!(op instanceof ReduceOp)) {
      profilingConfigurableHookOut(op, context, start);
    }
    return result;
  }

  private static INDArray dispatch(
      org.nd4j.linalg.api.ops.Op op, LegacyOperands arrays, Random random) {
    if (op instanceof ScalarOp) {
      return LegacyMaps.scalar((ScalarOp) op, arrays);
    } else if (op instanceof TransformOp) {
      return LegacyMaps.transform((TransformOp) op, arrays);
    } else if (op instanceof ReduceOp) {
      return LegacyReductions.reduce((ReduceOp) op, arrays);
    } else if (op instanceof IndexAccumulation) {
      return LegacyReductions.index((IndexAccumulation) op, arrays);
    } else if (op instanceof BroadcastOp) {
      return LegacyMaps.broadcast((BroadcastOp) op, arrays);
    } else if (op instanceof RandomOp) {
      return LegacyMaps.random((RandomOp) op, arrays, random == null ? Nd4j.getRandom() : random);
    }
    throw new UnsupportedOperationException("Jarosite cannot run ops of " + op.getClass());
  }
}
