package dev.jarosite.kotlin

import dev.jarosite.kotlin.internal.Subscript
import org.nd4j.linalg.api.ndarray.INDArray
import org.nd4j.linalg.factory.Nd4j
import org.nd4j.linalg.indexing.INDArrayIndex
import org.nd4j.linalg.indexing.NDArrayIndex

/** The index that takes a whole axis. */
public val all: INDArrayIndex get() = NDArrayIndex.all()

/**
 * Selects as NumPy does. An index is an integer, a range such as `0..<6 step 2` or `-1 downTo 0`,
 * [all], or one array of booleans or of integers. Negative numbers count from the end, and axes
 * without an index are taken whole. The result is a view, unless a range descends or an index is
 * an array.
 */
public operator fun INDArray.get(vararg indices: Any): INDArray = Subscript(this, indices).read()

/** Copies values into the elements that [get] selects, broadcasting them. */
public operator fun INDArray.set(vararg indices: Any, values: INDArray): Unit =
    Subscript(this, indices).write(values)

/** Fills the elements that [get] selects. */
public operator fun INDArray.set(vararg indices: Any, value: Number): Unit =
    Subscript(this, indices).write(Nd4j.scalar(dataType(), 0).assign(value))
