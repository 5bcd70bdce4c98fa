package dev.jarosite.kotlin

import dev.jarosite.Graph
import dev.jarosite.Operand
import dev.jarosite.Output
import dev.jarosite.Session
import dev.jarosite.Shape
import dev.jarosite.nd4j.Nd4jTensors
import dev.jarosite.op.Ops
import org.nd4j.linalg.api.ndarray.INDArray

/** Builds a graph. */
public fun graph(build: GraphBuilder.() -> Unit): Graph =
    Graph().also { GraphBuilder(Ops.create(it)).build() }

/** Returns the value of one output, given the values of placeholders by name. */
public fun Session.run(output: String, vararg feeds: Pair<String, INDArray>): INDArray {
    val runner = runner().fetch(output)
    for ((name, value) in feeds) runner.feed(name, Nd4jTensors.toTensor(value))
    return runner.run().single().use(Nd4jTensors::toArray)
}

/** Adds operations to a graph. [ops] has those that have no operator. */
public class GraphBuilder internal constructor(public val ops: Ops) {
    /** Adds an input. A size of -1 is unknown, and no sizes mean a scalar. */
    public inline fun <reified T : Any> placeholder(name: String, vararg sizes: Long): Output<T> =
        ops.withName(name).placeholder(T::class.javaObjectType, shapeOf(sizes))

    /** Adds a copy of an array, which must be of type [T]. */
    public inline fun <reified T : Any> constant(value: INDArray): Output<T> =
        Nd4jTensors.toTensor(value).use { ops.constant(it.expect(T::class.javaObjectType)) }

    /** Gives a value the name by which a session fetches it. */
    public infix fun <T> Operand<T>.named(name: String): Output<T> =
        ops.withName(name).identity(this)

    /** Builds operations whose names start with `name/`. */
    public fun <R> scope(name: String, build: GraphBuilder.() -> R): R =
        GraphBuilder(ops.withSubScope(name)).build()

    public operator fun <T : Number> Operand<T>.unaryMinus(): Output<T> = ops.neg(this)

    public operator fun <T : Number> Operand<T>.plus(y: Operand<T>): Output<T> = ops.add(this, y)

    public operator fun <T : Number> Operand<T>.minus(y: Operand<T>): Output<T> = ops.sub(this, y)

    public operator fun <T : Number> Operand<T>.times(y: Operand<T>): Output<T> = ops.mul(this, y)

    public operator fun <T : Number> Operand<T>.div(y: Operand<T>): Output<T> = ops.div(this, y)

    public operator fun <T : Number> Operand<T>.plus(y: T): Output<T> = this + ops.filled(y)

    public operator fun <T : Number> Operand<T>.minus(y: T): Output<T> = this - ops.filled(y)

    public operator fun <T : Number> Operand<T>.times(y: T): Output<T> = this * ops.filled(y)

    public operator fun <T : Number> Operand<T>.div(y: T): Output<T> = this / ops.filled(y)

    public operator fun <T : Number> T.plus(y: Operand<T>): Output<T> = ops.filled(this) + y

    public operator fun <T : Number> T.minus(y: Operand<T>): Output<T> = ops.filled(this) - y

    public operator fun <T : Number> T.times(y: Operand<T>): Output<T> = ops.filled(this) * y

    public operator fun <T : Number> T.div(y: Operand<T>): Output<T> = ops.filled(this) / y

    /** The matrix product. */
    public infix fun <T : Number> Operand<T>.dot(y: Operand<T>): Output<T> = ops.matMul(this, y)

    @PublishedApi
    internal fun shapeOf(sizes: LongArray): Shape = when {
        sizes.isEmpty() -> Shape.scalar()
        else -> Shape.make(sizes.first(), *sizes.copyOfRange(1, sizes.size))
    }
}
