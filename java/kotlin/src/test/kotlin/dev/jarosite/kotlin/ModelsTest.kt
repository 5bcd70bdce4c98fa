package dev.jarosite.kotlin

import dev.jarosite.Model
import dev.jarosite.testing.OnnxFiles
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class ModelsTest {
    @Test
    fun `a model is called by position or by name`() {
        val x = ndArrayOf(1f, 2f, 3f).reshape(1, 3)
        Model.load(OnnxFiles.dense()).use { model ->
            assertEquals(ndArrayOf(0f, 24f).reshape(1, 2), model(x))
            assertEquals(ndArrayOf(-8f, 24f).reshape(1, 2), model("x" to x)["product"])
            val refusal = assertThrows<IllegalArgumentException> { model(x, x) }
            assertEquals("wanted the inputs [x], got 2", refusal.message)
        }
    }
}
