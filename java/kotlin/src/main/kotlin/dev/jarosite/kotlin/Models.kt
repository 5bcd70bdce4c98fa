package dev.jarosite.kotlin

import dev.jarosite.Model
import dev.jarosite.nd4j.Nd4jTensors
import org.nd4j.linalg.api.ndarray.INDArray

/** Runs a model on inputs by name, and returns its outputs by name, in order. */
public operator fun Model.invoke(vararg feeds: Pair<String, INDArray>): Map<String, INDArray> =
    run(feeds.associate { (name, value) -> name to Nd4jTensors.toTensor(value) })
        .mapValues { (_, result) -> Nd4jTensors.toArray(result) }

/** Runs a model on its inputs in order, and returns its first output. */
public operator fun Model.invoke(first: INDArray, vararg others: INDArray): INDArray {
    val values = listOf(first, *others).map(Nd4jTensors::toTensor)
    require(values.size == inputs().size) {
        "wanted the inputs ${inputs().keys}, got ${values.size}"
    }
    val results = run(inputs().keys.zip(values).toMap(), outputs().keys.take(1))
    return Nd4jTensors.toArray(results.values.single())
}
