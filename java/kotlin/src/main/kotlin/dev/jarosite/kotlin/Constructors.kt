package dev.jarosite.kotlin

import org.nd4j.linalg.api.buffer.DataType
import org.nd4j.linalg.api.ndarray.INDArray
import org.nd4j.linalg.factory.Nd4j
import kotlin.reflect.KClass

/** Returns a vector of the values' own type, whatever ND4J's default type is. */
public fun ndArrayOf(vararg values: Double): INDArray = Nd4j.createFromArray(*values)

public fun ndArrayOf(vararg values: Float): INDArray = Nd4j.createFromArray(*values)

public fun ndArrayOf(vararg values: Long): INDArray = Nd4j.createFromArray(*values)

public fun ndArrayOf(vararg values: Int): INDArray = Nd4j.createFromArray(*values)

public fun ndArrayOf(vararg values: Boolean): INDArray = Nd4j.createFromArray(*values)

/** Stacks arrays of one shape along a new first axis, as the rows of a matrix. */
public fun ndArrayOf(vararg rows: INDArray): INDArray = Nd4j.stack(0, *rows)

/** Returns zeros of a type, as in `zeros<Float>(2, 3)`. */
public inline fun <reified T : Any> zeros(vararg shape: Int): INDArray =
    Nd4j.zeros(dataTypeOf(T::class), *LongArray(shape.size) { shape[it].toLong() })

/** Returns ones of a type. */
public inline fun <reified T : Any> ones(vararg shape: Int): INDArray =
    Nd4j.ones(dataTypeOf(T::class), *LongArray(shape.size) { shape[it].toLong() })

/** Returns the elements as another type: this very array if it has that type. */
public inline fun <reified T : Any> INDArray.cast(): INDArray = castTo(dataTypeOf(T::class))

@PublishedApi
internal fun dataTypeOf(type: KClass<*>): DataType = when (type) {
    Double::class -> DataType.DOUBLE
    Float::class -> DataType.FLOAT
    Long::class -> DataType.INT64
    Int::class -> DataType.INT32
    Short::class -> DataType.INT16
    Byte::class -> DataType.INT8
    ULong::class -> DataType.UINT64
    UInt::class -> DataType.UINT32
    UShort::class -> DataType.UINT16
    UByte::class -> DataType.UINT8
    Boolean::class -> DataType.BOOL
    else -> throw IllegalArgumentException("wanted a number or Boolean, got ${type.simpleName}")
}
