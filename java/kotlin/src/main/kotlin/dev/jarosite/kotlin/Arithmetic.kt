package dev.jarosite.kotlin

import org.nd4j.linalg.api.ndarray.INDArray
import org.nd4j.linalg.api.ops.DynamicCustomOp
import org.nd4j.linalg.api.shape.Shape
import org.nd4j.linalg.factory.Nd4j

// Operators work on each element, and broadcast. INDArray's own `div` is an operator already.

public operator fun INDArray.unaryMinus(): INDArray = neg()

public operator fun INDArray.plus(other: INDArray): INDArray =
    beside(other).add(other.beside(this))

public operator fun INDArray.plus(number: Number): INDArray = add(number)

public operator fun Number.plus(array: INDArray): INDArray = array.add(this)

public operator fun INDArray.minus(other: INDArray): INDArray =
    beside(other).sub(other.beside(this))

public operator fun INDArray.minus(number: Number): INDArray = sub(number)

public operator fun Number.minus(array: INDArray): INDArray = array.rsub(this)

public operator fun INDArray.times(other: INDArray): INDArray =
    beside(other).mul(other.beside(this))

public operator fun INDArray.times(number: Number): INDArray = mul(number)

public operator fun Number.times(array: INDArray): INDArray = array.mul(this)

public operator fun Number.div(array: INDArray): INDArray = array.rdiv(this)

/** The remainder has the sign of the dividend, as for Kotlin's numbers. */
public operator fun INDArray.rem(other: INDArray): INDArray {
    // Left to itself, ND4J gives the result its default type.
    val shape = Shape.broadcastOutputShape(beside(other).shape(), other.beside(this).shape())
    return fmod(other, Nd4j.createUninitialized(dataType(), *shape))
}

public operator fun INDArray.rem(number: Number): INDArray = fmod(number)

/**
 * The matrix product, as NumPy's `@`. A vector is a row on the left and a column on the right, and
 * the result lacks that axis. Axes before the last two are a batch, and broadcast.
 */
public infix fun INDArray.dot(other: INDArray): INDArray =
    Nd4j.exec(DynamicCustomOp("matmul", arrayOf(this, other), null))[0]

// These write in place, so that a write to a view shows in the whole.

public operator fun INDArray.plusAssign(other: INDArray) {
    addi(other)
}

public operator fun INDArray.plusAssign(number: Number) {
    addi(number)
}

public operator fun INDArray.minusAssign(other: INDArray) {
    subi(other)
}

public operator fun INDArray.minusAssign(number: Number) {
    subi(number)
}

public operator fun INDArray.timesAssign(other: INDArray) {
    muli(other)
}

public operator fun INDArray.timesAssign(number: Number) {
    muli(number)
}

public operator fun INDArray.divAssign(other: INDArray) {
    divi(other)
}

public operator fun INDArray.divAssign(number: Number) {
    divi(number)
}

/** ND4J cannot broadcast a vector against a column, but it can a row. */
private fun INDArray.beside(other: INDArray): INDArray =
    if (rank() == 1 && other.rank() > 1) reshape(1, length()) else this
