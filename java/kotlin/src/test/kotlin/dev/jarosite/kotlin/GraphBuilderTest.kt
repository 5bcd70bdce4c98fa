package dev.jarosite.kotlin

import dev.jarosite.Session
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class GraphBuilderTest {
    @Test
    fun buildsAndRunsALayer() {
        val graph = graph {
            val x = placeholder<Float>("x", -1, 2)
            scope("dense") {
                val weights = constant<Float>(ndArrayOf(1f, -1f, 2f, -2f).reshape(2, 2))
                ops.relu((x dot weights) + 1f) named "y"
            }
        }
        val y = Session(graph).use { it.run("dense/y", "x" to ndArrayOf(3f, 4f).reshape(1, 2)) }
        assertEquals(ndArrayOf(12f, 0f).reshape(1, 2), y)
    }

    @Test
    fun operatorsKeepTheOrderOfTheirOperands() {
        val graph = graph {
            val x = placeholder<Double>("x")
            (1.0 + 3.0 * (10.0 - 8.0 / x) - (x * 5.0 - 2.0) / 4.0 + -x * x / x) named "y"
        }
        val y = Session(graph).use { it.run("y", "x" to ndArrayOf(2.0)[0]) }
        assertEquals(15.0, y.getDouble(0))
    }

    @Test
    fun aConstantOfAnotherTypeIsRefused() {
        assertThrows<IllegalArgumentException> { graph { constant<Float>(ndArrayOf(1.0)) } }
    }
}
