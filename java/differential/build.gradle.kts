// Tests that make the same calls on Jarosite and on stock, which runs in a JVM of its own.

val stock by configurations.creating

dependencies {
    testImplementation(project(":nd4j"))
    testImplementation(testFixtures(project(":core")))
    testImplementation(libs.dl4j.nn)
    testImplementation(libs.dl4j.nlp)
    testRuntimeOnly(libs.slf4j.nop)

    val platform = rootProject.extra["platform"] as String
    stock(libs.nd4j.stock)
    stock(variantOf(libs.nd4j.stock) { classifier(platform) })
    stock(variantOf(libs.openblas) { classifier(platform) })
    stock(libs.dl4j.nn)
    stock(libs.dl4j.nlp)
    stock(libs.slf4j.nop)
    stock(testFixtures(project(":core").apply { isTransitive = false }))
}

// Word2Vec needs neither, and they bring hundreds of megabytes of native libraries.
configurations.configureEach {
    exclude(module = "deeplearning4j-core")
    exclude(module = "jfasttext")
}

// Deprecated calls are still calls that users make.
tasks.compileTestJava { options.compilerArgs.add("-Xlint:-deprecation") }

tasks.test {
    val samples = rootDir.resolve("tests/samples")
    val stockPath = sourceSets.test.get().output + stock
    inputs.dir(samples)
    inputs.files(stock)
    systemProperty("jarosite.samples", samples)
    doFirst { systemProperty("jarosite.stock.classpath", stockPath.asPath) }
}
