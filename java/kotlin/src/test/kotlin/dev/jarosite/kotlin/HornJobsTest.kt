package dev.jarosite.kotlin

import dev.jarosite.horn.CategoricalCrossEntropy
import dev.jarosite.horn.RecurrentLayeredNeuralNetwork
import dev.jarosite.horn.SoftMax
import dev.jarosite.horn.Tanh
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

class HornJobsTest {
    @Test
    fun aJobLearnsExclusiveOr() {
        val pairs = Array(4) { floatArrayOf((it / 2).toFloat(), (it % 2).toFloat()) }
        val job = hornJob {
            inputLayer(2)
            addLayer<Tanh>(8)
            outputLayer<SoftMax>(2)
            cost<CategoricalCrossEntropy>()
            setTrainingSet(pairs, intArrayOf(0, 1, 1, 0))
            setMaxIteration(2000)
        }
        job.waitForCompletion(false)
        val isOne = job.neuralNetwork.getOutput(pairs).map { it[1] > it[0] }
        assertEquals(listOf(false, true, true, false), isOne)
    }

    @Test
    fun aJobCanBeRecurrent() {
        val job = hornJob(recurrent = true) {
            inputLayer(1)
            setRecurrentStepSize(3)
            outputLayer<Tanh>(1)
        }
        assertEquals(3, (job.neuralNetwork as RecurrentLayeredNeuralNetwork).recurrentStepSize)
    }
}
