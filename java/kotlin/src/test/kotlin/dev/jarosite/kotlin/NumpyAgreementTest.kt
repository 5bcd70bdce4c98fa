package dev.jarosite.kotlin

import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir
import org.nd4j.linalg.api.buffer.DataType
import org.nd4j.linalg.api.ndarray.INDArray
import org.nd4j.linalg.factory.Nd4j
import java.io.File
import kotlin.random.Random

/** Says seeded expressions in both languages. */
class NumpyAgreementTest {
    private val random = Random(1)

    /** Each of NumPy's expressions, with what the same gave here. */
    private val cases = mutableListOf<Pair<String, String>>()

    @TempDir
    lateinit var folder: File

    @Test
    fun indicesSelectAndAssignAsInNumpy() {
        repeat(600) {
            val shape = List(random.nextInt(1, 5)) { random.nextInt(1, 5) }
            val (indices, text) = indices(shape).unzip()
            val arguments = "count($shape), np.s_[${text.joinToString()},]"
            val only = indices.singleOrNull()
            // One array alone goes to INDArray's own `get`, for which a matrix holds coordinates.
            val part = when {
                only is INDArray && (only.isB || only.rank() == 1) -> count(shape)[only]
                else -> count(shape).get(*indices.toTypedArray())
            }
            cases += "get($arguments)" to described(part)

            val sizes = part.shape().map(Long::toInt).drop(random.nextInt(3))
            val target = count(shape).dup(listOf('c', 'f').random(random))
            target.set(*indices.toTypedArray(), values = count(sizes, first = 1000))
            cases += "put($arguments, count($sizes) + 1000)" to described(target)
            val filled = count(shape).apply { set(*indices.toTypedArray(), value = -1) }
            cases += "put($arguments, -1)" to described(filled)
        }
        assertNumpyAgrees()
    }

    @Test
    fun dotIsNumpysMatrixProduct() {
        repeat(150) {
            val (rows, depth, columns) = List(3) { random.nextInt(1, 4) }
            val batch = List(2) { random.nextInt(1, 4) }
            val (left, right) = listOf(listOf(rows, depth), listOf(depth, columns)).map { matrix ->
                val own = batch.drop(random.nextInt(3)).map { listOf(1, it, it).random(random) }
                if (random.nextInt(4) == 0) listOf(depth) else own + matrix
            }
            val product = count(left).cast<Double>() dot count(right).cast<Double>()
            cases += "count($left) @ count($right)" to described(product)
        }
        assertNumpyAgrees()
    }

    private fun indices(shape: List<Int>): List<Pair<Any, String>> = buildList {
        var axis = 0
        do {
            val size = shape[axis]
            val kind = random.nextInt(if (any { it.first is INDArray }) 5 else 8)
            val axes = if (kind in 5..6) random.nextInt(1, shape.size - axis + 1) else 1
            add(
                when (kind) {
                    0 -> all to ":"
                    1 -> random.nextInt(-size, size).let { it to "$it" }
                    in 2..4 -> range(size)
                    in 5..6 -> drawn(shape.subList(axis, axis + axes), 0..1, DataType.BOOL)
                    else -> drawn(listOf(2, 3).take(random.nextInt(1, 3)), -size..<size)
                },
            )
            axis += axes
        } while (axis < shape.size && random.nextInt(4) > 0)
    }

    /** A range holds its last end, which a slice leaves out. */
    private fun range(size: Int): Pair<Any, String> {
        val (first, last) = List(2) { random.nextInt(-size - 1, size + 2) }
        val step = if ((first < 0) == (last < 0)) random.nextInt(1, 3) else 1
        return when {
            first < -size || first >= size -> (first..last) to slice(first, last, 1)
            random.nextInt(3) == 0 -> (first downTo last step step) to slice(first, last, -step)
            else -> (first..last step step) to slice(first, last, step)
        }
    }

    private fun slice(first: Int, last: Int, step: Int): String = when {
        step < 0 -> "$first:${if (last == 0) null else last - 1}:$step".replace("null", "")
        last == -1 && first != 0 -> "$first::$step"
        else -> "$first:${last + 1}:$step"
    }

    private fun drawn(
        shape: List<Int>,
        range: IntRange,
        type: DataType = DataType.INT32,
    ): Pair<Any, String> {
        val values = List(shape.fold(1, Int::times)) { range.random(random) }
        val array = ndArrayOf(*values.toIntArray()).reshape(shape.toIntArray()).castTo(type)
        return array to "np.array($values, ${if (array.isB) "bool" else "int"}).reshape($shape)"
    }

    private fun count(shape: List<Int>, first: Int = 0): INDArray {
        val sizes = shape.map(Int::toLong).toLongArray()
        val values = IntArray(shape.fold(1, Int::times)) { first + it }
        return when {
            values.isEmpty() -> Nd4j.create(DataType.INT32, *sizes)
            else -> ndArrayOf(*values).reshape(*sizes)
        }
    }

    private fun described(array: INDArray): String {
        val values = if (array.isEmpty) emptyList() else array.dup('c').data().asInt().toList()
        return "${array.shape().toList()} $values"
    }

    private fun assertNumpyAgrees() {
        val expressions = folder.resolve("expressions")
        expressions.writeText(cases.joinToString("\n") { it.first })
        val script = File(javaClass.getResource("numpy_oracle.py")!!.toURI()).path
        val python = ProcessBuilder(System.getProperty("jarosite.python"), script)
            .redirectInput(expressions).redirectErrorStream(true).start()
        val answers = python.inputStream.bufferedReader().readLines()
        assertEquals(0, python.waitFor(), answers.takeLast(9).joinToString("\n"))
        assertEquals(cases.size, answers.size)
        val wrong = cases.zip(answers).filter { (case, wanted) -> case.second != wanted }
        assertEquals(emptyList<Any>(), wrong.take(5), "${wrong.size} differ")
    }
}
