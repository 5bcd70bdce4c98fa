package dev.jarosite.kotlin.internal

import dev.jarosite.nd4j.internal.array.Picks
import org.nd4j.linalg.api.ndarray.INDArray
import org.nd4j.linalg.api.ops.DynamicCustomOp
import org.nd4j.linalg.factory.Nd4j
import org.nd4j.linalg.indexing.INDArrayIndex
import org.nd4j.linalg.indexing.NDArrayIndex
import org.nd4j.linalg.indexing.NDArrayIndexAll
import kotlin.math.abs

/** The elements of an array that some indices select. */
internal class Subscript(array: INDArray, indices: Array<out Any>) {
    /** The one index that is an array, if any. */
    private val picker = indices.filterIsInstance<INDArray>().also {
        require(it.size <= 1) { "wanted at most one array among the indices, got ${it.size}" }
    }.firstOrNull()

    private val pickedAxes = picker?.let { if (it.isB) it.rank() else 1 } ?: 0

    /** For each axis that no integer drops, its positions. */
    private val kept = mutableListOf<LongProgression>()

    /** What the integers and ranges select, with every axis ascending. */
    private val view: INDArray

    init {
        val given = indices.flatMap { if (it is INDArray) List(pickedAxes) { all } else listOf(it) }
        require(given.size <= array.rank()) {
            "wanted at most ${array.rank()} indices, got ${given.size}"
        }
        val translated = Array(array.rank()) { axis ->
            val index = given.getOrElse(axis) { all }
            val size = array.size(axis)
            if (index is Int || index is Long) {
                point((index as Number).toLong(), size)
            } else {
                interval(positions(index, size).also(kept::add))
            }
        }
        // ND4J has no empty interval.
        view = if (kept.any { it.isEmpty() }) {
            Nd4j.create(array.dataType(), *kept.map(::countOf).toLongArray())
        } else {
            array.get(*translated)
        }
    }

    /** The axes of [view] that the picker indexes. */
    private val picked = indices.takeWhile { it !is INDArray }.count { it !is Number }
        .let { first -> first..<first + pickedAxes }

    private val others = kept.indices - picked

    /** As in NumPy, what is picked comes first if a range parts the picker from an integer. */
    private val axesBeforePicks = indices.indices
        .filter { indices[it] is INDArray || indices[it] is Number }
        .let { if (picker != null && it.last() - it.first() < it.size) picked.first else 0 }

    private val picks = picker?.let { Picks(view.permuted(picked + others), it) }

    /** The number of axes that the picker gives. */
    private val pickedRank = picks?.let { it.shape().size - others.size } ?: 0

    /** The axes that descend, in what [picks] selects if there is a picker. */
    private val flipped =
        others.indices.filter { kept[others[it]].step < 0 }.map { it + pickedRank }

    /** For each axis of the result, its place in what [picks] selects. */
    private val order = (pickedRank..<pickedRank + others.size).toMutableList()
        .apply { addAll(axesBeforePicks, (0..<pickedRank).toList()) }

    fun read(): INDArray = (picks?.read() ?: view).reversed(flipped).permuted(order)

    fun write(values: INDArray) {
        if (picks == null && flipped.isEmpty() && values.isScalar) {
            if (!view.isEmpty) view.assign(values)
            return
        }
        val shape = picks?.shape() ?: view.shape()
        val spread = values.spreadTo(order.map(shape::get))
        if (!spread.isEmpty) {
            val arranged = spread.permuted(order.indices.map(order::indexOf)).reversed(flipped)
            picks?.write(arranged) ?: view.assign(arranged)
        }
    }
}

private val all: INDArrayIndex get() = NDArrayIndex.all()

private fun point(index: Long, size: Long): INDArrayIndex {
    require(index in -size..<size) { "wanted an index within an axis of $size, got $index" }
    return NDArrayIndex.point(index.mod(size))
}

private fun countOf(range: LongProgression) =
    if (range.isEmpty()) 0 else (range.last - range.first) / range.step + 1

private fun interval(range: LongProgression): INDArrayIndex = if (range.isEmpty()) {
    all
} else {
    val (low, high) = listOf(range.first, range.last).sorted()
    // ND4J stretches an interval of one position by its step.
    NDArrayIndex.interval(low, if (low == high) 1 else abs(range.step), high + 1)
}

private fun positions(index: Any, size: Long): LongProgression = when (index) {
    is NDArrayIndexAll -> 0..<size

    is LongProgression -> positions(index.first, index.last, index.step, size)

    is IntProgression ->
        positions(index.first.toLong(), index.last.toLong(), index.step.toLong(), size)

    else ->
        throw IllegalArgumentException("wanted an integer, a range, `all` or an array, got $index")
}

/** Counts negative ends from the end of the axis, and then cuts the range to the axis. */
private fun positions(first: Long, last: Long, step: Long, size: Long): LongProgression {
    // Kotlin makes `0..<0` this, and a count of 0 must take nothing.
    if (first == 0L && last == -1L && step > 0) return LongRange.EMPTY
    // Kotlin has moved such an end to a multiple of the step, as if it were a plain number.
    val crossesZero = if (step > 0) first < 0 && last >= 0 else first >= 0 && last < 0
    require(abs(step) == 1L || !crossesZero) {
        "wanted ends of one sign for a step of $step, got $first and $last"
    }
    val (from, to) = listOf(first, last).map { if (it < 0) it + size else it }
    return if (step > 0) {
        LongProgression.fromClosedRange(maxOf(from, 0), minOf(to, size - 1), step)
    } else {
        LongProgression.fromClosedRange(minOf(from, size - 1), maxOf(to, 0), step)
    }
}

private fun INDArray.permuted(axes: List<Int>): INDArray = when {
    axes == axes.sorted() -> this
    isEmpty -> Nd4j.create(dataType(), *axes.map(::size).toLongArray())
    else -> permute(*axes.toIntArray())
}

private fun INDArray.reversed(axes: List<Int>): INDArray = if (axes.isEmpty() || isEmpty) {
    this
} else {
    Nd4j.exec(DynamicCustomOp("reverse", arrayOf(this), null, null, axes))[0]
}

/** Axes of size 1 in front do not count, as ND4J's rows often have one. */
private fun INDArray.spreadTo(sizes: List<Long>): INDArray {
    val own = shape().toList()
    val spare = own.dropLast(sizes.size).takeWhile { it == 1L }.size
    val source = if (spare > 0) reshape('c', *own.drop(spare).toLongArray()) else this
    if (own.drop(spare) == sizes) return source
    val shape = Nd4j.createFromArray(*sizes.toLongArray())
    return Nd4j.exec(DynamicCustomOp("broadcast_to", arrayOf(source, shape), null))[0]
}
