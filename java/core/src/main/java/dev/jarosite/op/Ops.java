package dev.jarosite.op;

import dev.jarosite.DataType;
import dev.jarosite.Graph;
import dev.jarosite.Operand;
import dev.jarosite.OperationBuilder;
import dev.jarosite.Output;
import dev.jarosite.Shape;
import dev.jarosite.Tensor;
import dev.jarosite.internal.DenseArray;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Adds common operations to a graph, with their element types checked by the compiler.
 *
 * <p>Each method adds the TensorFlow op of its name, in a {@link Scope}, and returns the first
 * output. {@link #builder} reaches every other op and attribute.
 */
public final class Ops {
  private final Scope scope;

  private Ops(Scope scope) {
    this.scope = scope;
  }

  /** Starts in a new root scope. */
  public static Ops create(Graph graph) {
    return new Ops(new Scope(graph));
  }

  public Scope scope() {
    return scope;
  }

  /** See {@link Scope#withSubScope}. */
  public Ops withSubScope(String name) {
    return new Ops(scope.withSubScope(name));
  }

  /** See {@link Scope#withName}. */
  public Ops withName(String name) {
    return new Ops(scope.withName(name));
  }

  /** See {@link Scope#withControlDependencies}. */
  public Ops withControlDependencies(Iterable<? extends Operand<?>> operands) {
    return new Ops(scope.withControlDependencies(operands));
  }

  /** Starts any op, with this scope's name and control inputs, and its first inputs. */
  public OperationBuilder builder(String type, Operand<?>... inputs) {
    OperationBuilder builder = scope.env().opBuilder(type, scope.makeOpName(type));
    for (Operand<?> input : inputs) {
      builder.addInput(input.asOutput());
    }
    return scope.applyControlDependencies(builder);
  }

  /** Adds any op that needs no attributes. The caller vouches for {@code T}. */
  public <T> Output<T> apply(String type, Operand<?>... inputs) {
    return first(builder(type, inputs));
  }

  public <T> Output<T> placeholder(Class<T> type, Shape shape) {
    return first(typed("Placeholder", type).setAttr("shape", shape));
  }

  /** Adds a copy of a tensor. */
  public <T> Output<T> constant(Tensor<T> value) {
    return first(builder("Const").setAttr("dtype", value.dataType()).setAttr("value", value));
  }

  /** Adds what {@link Tensor#create(Object, Class)} makes of a value. */
  public <T> Output<T> constant(Object value, Class<T> type) {
    return consume(Tensor.create(value, type));
  }

  public Output<Float> constant(float value) {
    return constant(value, Float.class);
  }

  public Output<Double> constant(double value) {
    return constant(value, Double.class);
  }

  public Output<Integer> constant(int value) {
    return constant(value, Integer.class);
  }

  public Output<Long> constant(long value) {
    return constant(value, Long.class);
  }

  public Output<Boolean> constant(boolean value) {
    return constant(value, Boolean.class);
  }

  /** Adds a constant of a shape, whose elements all equal a boxed number or boolean. */
  public <T> Output<T> filled(T value, long... shape) {
    @SuppressWarnings("unchecked") // The classes that a tensor takes are final.
    Class<T> type = (Class<T>) value.getClass();
    try (Tensor<T> element = Tensor.create(value, type)) {
      long bytes = DenseArray.count(shape) * element.numBytes();
      if (bytes > Integer.MAX_VALUE) {
        throw new IllegalArgumentException(
            "wanted a constant of under 2 GiB, got shape " + Arrays.toString(shape));
      }
      ByteBuffer data = ByteBuffer.allocate((int) bytes);
      if (data.hasRemaining()) {
        element.writeTo(data);
      }
      while (data.hasRemaining()) {
        data.put(data.array(), 0, Math.min(data.position(), data.remaining()));
      }
      return consume(Tensor.create(type, shape, data.flip()));
    }
  }

  /** Adds a variable, which has no value in a session until an {@link #assign} has run. */
  public <T> Output<T> variable(Class<T> type, Shape shape) {
    return first(typed("VariableV2", type).setAttr("shape", shape));
  }

  public <T> Output<T> assign(Operand<T> variable, Operand<T> value) {
    return apply("Assign", variable, value);
  }

  public <T extends Number> Output<T> applyGradientDescent(
      Operand<T> variable, Operand<T> rate, Operand<?> gradient) {
    return apply("ApplyGradientDescent", variable, rate, gradient);
  }

  /** Draws from the standard normal distribution. A seed of 0 gives other values each session. */
  public <T extends Number> Output<T> randomStandardNormal(
      Class<T> type, long seed, long... shape) {
    return first(typed("RandomStandardNormal", type, sizes(shape)).setAttr("seed", seed));
  }

  public <T> Output<T> cast(Operand<?> x, Class<T> type) {
    return first(builder("Cast", x).setAttr("DstT", DataType.fromClass(type)));
  }

  /** One size may be -1, for whatever is left. */
  public <T> Output<T> reshape(Operand<T> x, long... shape) {
    return apply("Reshape", x, sizes(shape));
  }

  public <T> Output<T> transpose(Operand<T> x, int... axes) {
    return apply("Transpose", x, integers(axes));
  }

  public <T> Output<T> concat(List<? extends Operand<T>> parts, int axis) {
    Output<?> along = unnamed().constant(axis);
    return first(builder("ConcatV2").addInputList(outputs(parts)).addInput(along));
  }

  public <T extends Number> Output<T> addN(List<? extends Operand<T>> terms) {
    return first(builder("AddN").addInputList(outputs(terms)));
  }

  public <T> Output<T> identity(Operand<T> x) {
    return apply("Identity", x);
  }

  public <T extends Number> Output<T> neg(Operand<T> x) {
    return apply("Neg", x);
  }

  public <T extends Number> Output<T> square(Operand<T> x) {
    return apply("Square", x);
  }

  public <T extends Number> Output<T> sqrt(Operand<T> x) {
    return apply("Sqrt", x);
  }

  public <T extends Number> Output<T> exp(Operand<T> x) {
    return apply("Exp", x);
  }

  public <T extends Number> Output<T> log(Operand<T> x) {
    return apply("Log", x);
  }

  public <T extends Number> Output<T> tanh(Operand<T> x) {
    return apply("Tanh", x);
  }

  public <T extends Number> Output<T> sigmoid(Operand<T> x) {
    return apply("Sigmoid", x);
  }

  public <T extends Number> Output<T> relu(Operand<T> x) {
    return apply("Relu", x);
  }

  public <T extends Number> Output<T> softmax(Operand<T> x) {
    return apply("Softmax", x);
  }

  public <T extends Number> Output<T> add(Operand<T> x, Operand<T> y) {
    return apply("Add", x, y);
  }

  public <T extends Number> Output<T> sub(Operand<T> x, Operand<T> y) {
    return apply("Sub", x, y);
  }

  public <T extends Number> Output<T> mul(Operand<T> x, Operand<T> y) {
    return apply("Mul", x, y);
  }

  public <T extends Number> Output<T> div(Operand<T> x, Operand<T> y) {
    return apply("Div", x, y);
  }

  public <T extends Number> Output<T> maximum(Operand<T> x, Operand<T> y) {
    return apply("Maximum", x, y);
  }

  public <T extends Number> Output<T> minimum(Operand<T> x, Operand<T> y) {
    return apply("Minimum", x, y);
  }

  public <T extends Number> Output<T> matMul(Operand<T> x, Operand<T> y) {
    return apply("MatMul", x, y);
  }

  public <T extends Number> Output<Boolean> less(Operand<T> x, Operand<T> y) {
    return apply("Less", x, y);
  }

  public <T extends Number> Output<Boolean> greater(Operand<T> x, Operand<T> y) {
    return apply("Greater", x, y);
  }

  public <T> Output<Boolean> equal(Operand<T> x, Operand<T> y) {
    return apply("Equal", x, y);
  }

  /** Sums over the axes. As with its kin, no axes means that nothing is reduced. */
  public <T extends Number> Output<T> sum(Operand<T> x, int... axes) {
    return apply("Sum", x, integers(axes));
  }

  public <T extends Number> Output<T> mean(Operand<T> x, int... axes) {
    return apply("Mean", x, integers(axes));
  }

  public <T extends Number> Output<T> max(Operand<T> x, int... axes) {
    return apply("Max", x, integers(axes));
  }

  public Output<Long> argMax(Operand<? extends Number> x, int axis) {
    return apply("ArgMax", x, unnamed().constant(axis));
  }

  public <T extends Number> Output<T> biasAdd(Operand<T> x, Operand<T> bias) {
    return apply("BiasAdd", x, bias);
  }

  /** Takes NHWC images, an HWIO filter, and the padding {@code SAME} or {@code VALID}. */
  public <T extends Number> Output<T> conv2d(
      Operand<T> images, Operand<T> filter, int stride, String padding) {
    return window(builder("Conv2D", images, filter), stride, padding);
  }

  /** Takes NHWC images and a square window. */
  public <T extends Number> Output<T> maxPool(
      Operand<T> images, int size, int stride, String padding) {
    return window(builder("MaxPool", images).setAttr("ksize", plane(size)), stride, padding);
  }

  /** Returns the loss of each row, given the number of its class. */
  public <T extends Number> Output<T> sparseSoftmaxCrossEntropyWithLogits(
      Operand<T> logits, Operand<? extends Number> labels) {
    return apply("SparseSoftmaxCrossEntropyWithLogits", logits, labels);
  }

  private OperationBuilder typed(String op, Class<?> type, Operand<?>... inputs) {
    return builder(op, inputs).setAttr("dtype", DataType.fromClass(type));
  }

  private <T> Output<T> consume(Tensor<T> value) {
    try (value) {
      return constant(value);
    }
  }

  /** The constants that an op needs must not take the name that was chosen for it. */
  private Ops unnamed() {
    return withName("Const");
  }

  private Output<Integer> integers(int[] values) {
    return unnamed().consume(Tensor.create(new long[] {values.length}, IntBuffer.wrap(values)));
  }

  private Output<Long> sizes(long[] values) {
    return unnamed().consume(Tensor.create(new long[] {values.length}, LongBuffer.wrap(values)));
  }

  private static <T> Output<T> window(OperationBuilder builder, int stride, String padding) {
    return first(builder.setAttr("strides", plane(stride)).setAttr("padding", padding));
  }

  private static long[] plane(int size) {
    return new long[] {1, size, size, 1};
  }

  private static Output<?>[] outputs(List<? extends Operand<?>> operands) {
    return operands.stream().map(Operand::asOutput).toArray(Output<?>[]::new);
  }

  private static <T> Output<T> first(OperationBuilder builder) {
    return builder.build().output(0);
  }
}
