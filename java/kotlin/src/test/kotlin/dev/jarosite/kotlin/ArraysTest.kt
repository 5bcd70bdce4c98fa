package dev.jarosite.kotlin

import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Assertions.assertFalse
import org.junit.jupiter.api.Assertions.assertTrue
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.nd4j.linalg.api.buffer.DataType
import org.nd4j.linalg.api.ndarray.INDArray

class ArraysTest {
    private val x = ndArrayOf(1.0, 2.0, 4.0)
    private val matrix = ndArrayOf(*IntArray(12) { it }).reshape(3, 4)

    @Test
    fun operatorsTakeArraysAndNumbersOnEitherSide() {
        assertEquals(ndArrayOf(2.0, 6.0, 20.0), x * x + x)
        assertEquals(ndArrayOf(-2.0, -3.0, -5.0), -x - x / x)
        assertEquals(ndArrayOf(1.5, 2.5, 4.5), (x * 2 + 3 - 2) / 2)
        assertEquals(ndArrayOf(3.0, 11.0, 15.0), 1 + 2 * (9 - 8 / x))
        assertEquals(ndArrayOf(-1.0, -2.0, -1.0), -x % 3)
        assertEquals(ndArrayOf(0.0, 1.0, 3.0), ndArrayOf(7.0) % x)
        assertEquals(21.0, (x.reshape(1, 3) dot x.reshape(3, 1)).getDouble(0))
        assertEquals(ndArrayOf(x + 1, x + 2), x + ndArrayOf(1.0, 2.0).reshape(2, 1))
    }

    @Test
    fun assignmentOperatorsWriteThroughViews() {
        val tail = x[1..2]
        tail += 2
        tail *= tail
        tail -= ndArrayOf(4.0, 0.0)
        tail /= 4
        assertEquals(ndArrayOf(1.0, 3.0, 9.0), x)
        tail += tail
        tail *= 2
        tail -= 2
        tail /= ndArrayOf(5.0, 2.0)
        assertEquals(ndArrayOf(1.0, 2.0, 17.0), x)
    }

    @Test
    fun rangesSelectWhatTheyHold() {
        for (rows in listOf(0..2, 1..<2, 0..2 step 2, 1..<1)) {
            for (columns in listOf(0..<4, 1..3 step 2, 0..3 step 2, 3..3, 0..<0)) {
                val view = matrix[rows, columns]
                assertEquals(listOf(rows.count(), columns.count()), view.shape().map(Long::toInt))
                assertEquals(rows.flatMap { row -> columns.map { 4 * row + it } }, view.elements())
            }
        }
    }

    @Test
    fun integersDropAnAxis() {
        assertEquals(ndArrayOf(8, 9, 10, 11), matrix[-1])
        assertEquals(ndArrayOf(1, 5, 9), matrix[all, 1L])
        assertEquals(6.0, matrix[1, 2].getDouble(0))
        assertEquals(listOf(0L), matrix[1, 2..<2].shape().toList())
    }

    @Test
    fun setFillsAndBroadcasts() {
        matrix[0] = -1
        matrix[1..2, 0..1] = ndArrayOf(20, 30)
        matrix[2, 3] = 99
        matrix[0..<0] = 5
        assertEquals(listOf(-1, -1, -1, -1, 20, 30, 6, 7, 20, 30, 10, 99), matrix.elements())
    }

    @Test
    fun masksAndNegativeRangesReadNaturally() {
        assertEquals(ndArrayOf(10, 11), matrix[matrix.gt(9)])
        assertEquals(ndArrayOf(1, 2), matrix[0, 1..<-1])
        assertEquals(ndArrayOf(4.0, 2.0, 1.0), x[-1 downTo 0])
        x[x.lt(3)] = 0
        assertEquals(ndArrayOf(0.0, 0.0, 4.0), x)
    }

    @Test
    fun aWrongIndexIsRefused() {
        for (index in listOf(3, -4, -3..2 step 2, 1.5, "a", ones<Boolean>(4), ndArrayOf(3), x)) {
            assertThrows<IllegalArgumentException>("$index") { matrix[index] }
        }
        assertThrows<IllegalArgumentException> { matrix[0, 0, 0] }
    }

    @Test
    fun constructorsKeepTheirType() {
        assertEquals(0.1, ndArrayOf(0.1).getDouble(0))
        assertEquals(Long.MAX_VALUE, ndArrayOf(Long.MAX_VALUE).getLong(0))
        assertEquals(DataType.FLOAT, ndArrayOf(1f).dataType())
        assertEquals(ndArrayOf(true, true), ones<Boolean>(2))
        assertEquals(DataType.UINT8, zeros<UByte>(2, 3).dataType())
        assertEquals(ndArrayOf(1, 2, 4), x.cast<Int>())
        assertThrows<IllegalArgumentException> { zeros<String>(1) }
    }

    @Test
    fun workspacesCloseAfterUse() {
        val opened = workspace("kotlin") { initialSize(1 shl 16) }
        val kept = opened.use {
            assertTrue((x + 1).isAttached)
            outsideWorkspaces().use { x + 1 }
        }
        assertFalse(opened.isScopeActive)
        assertEquals(ndArrayOf(2.0, 3.0, 5.0), kept)
    }

    private fun INDArray.elements() = if (isEmpty) emptyList() else dup('c').data().asInt().toList()
}
