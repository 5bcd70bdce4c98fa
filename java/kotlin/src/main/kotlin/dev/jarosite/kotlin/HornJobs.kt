package dev.jarosite.kotlin

import dev.jarosite.horn.Activation
import dev.jarosite.horn.CostFunction
import dev.jarosite.horn.HornJob
import dev.jarosite.horn.Neuron
import dev.jarosite.horn.RecurrentLayeredNeuralNetwork
import dev.jarosite.horn.StandardNeuron
import kotlin.reflect.KClass

/** Describes a training job. `waitForCompletion` runs it. */
public fun hornJob(recurrent: Boolean = false, describe: HornJob.() -> Unit): HornJob {
    val job = if (recurrent) HornJob(RecurrentLayeredNeuralNetwork::class.java) else HornJob()
    return job.apply(describe)
}

/** Adds a hidden layer with the activation [A]. */
public inline fun <reified A : Activation> HornJob.addLayer(
    units: Int,
    neuron: KClass<out Neuron> = StandardNeuron::class,
): Unit = addLayer(units, A::class.java, neuron.java)

/** Adds the last layer, with the activation [A]. */
public inline fun <reified A : Activation> HornJob.outputLayer(
    units: Int,
    neuron: KClass<out Neuron> = StandardNeuron::class,
): Unit = outputLayer(units, A::class.java, neuron.java)

/** Makes [C] the cost. */
public inline fun <reified C : CostFunction> HornJob.cost(): Unit = setCostFunction(C::class.java)
