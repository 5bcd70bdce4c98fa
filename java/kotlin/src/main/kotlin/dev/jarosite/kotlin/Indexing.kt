package dev.jarosite.kotlin

import org.nd4j.linalg.api.ndarray.INDArray
import org.nd4j.linalg.factory.Nd4j
import org.nd4j.linalg.indexing.INDArrayIndex
import org.nd4j.linalg.indexing.NDArrayIndex
import org.nd4j.linalg.indexing.NDArrayIndexAll

/** The index that takes a whole axis. */
public val all: INDArrayIndex get() = NDArrayIndex.all()

/**
 * Returns a view. An index is an integer, which counts from the end if negative, an ascending range
 * such as `0..<6 step 2`, or [all]. Axes without an index are taken whole.
 */
public operator fun INDArray.get(vararg indices: Any): INDArray {
    require(indices.size <= rank()) { "wanted at most ${rank()} indices, got ${indices.size}" }
    val ranges = indices.map(::rangeOf)
    val translated = Array(rank()) { axis ->
        ranges.getOrNull(axis)?.let { interval(it, size(axis)) }
            ?: pointOrAll(indices.getOrElse(axis) { all })
    }
    if (ranges.none { it != null && it.isEmpty() }) {
        return get(*translated)
    }
    // ND4J has no empty interval.
    val shape = translated.indices
        .filter { indices.getOrNull(it) !is Number }
        .map { ranges.getOrNull(it)?.count()?.toLong() ?: size(it) }
    return Nd4j.create(dataType(), *shape.toLongArray())
}

/** Copies values into the elements that [get] would view, broadcasting them. */
public operator fun INDArray.set(vararg indices: Any, values: INDArray) {
    val view = get(*indices)
    if (!view.isEmpty) view.assign(values)
}

/** Fills the elements that [get] would view. */
public operator fun INDArray.set(vararg indices: Any, value: Number) {
    val view = get(*indices)
    if (!view.isEmpty) view.assign(value)
}

private fun rangeOf(index: Any): LongProgression? = when (index) {
    is LongProgression -> index

    is IntProgression ->
        LongProgression.fromClosedRange(
            index.first.toLong(),
            index.last.toLong(),
            index.step.toLong(),
        )

    else -> null
}

private fun interval(range: LongProgression, size: Long): INDArrayIndex {
    if (range.isEmpty()) return all
    require(range.step > 0 && range.first >= 0 && range.last < size) {
        "wanted an ascending range within 0..<$size, got $range"
    }
    return NDArrayIndex.interval(range.first, range.step, range.last + 1)
}

private fun pointOrAll(index: Any): INDArrayIndex = when (index) {
    is Int -> NDArrayIndex.point(index.toLong())
    is Long -> NDArrayIndex.point(index)
    is NDArrayIndexAll -> index
    else -> throw IllegalArgumentException("wanted an integer, a range or `all`, got $index")
}
