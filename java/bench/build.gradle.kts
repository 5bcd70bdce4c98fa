// `./gradlew bench` times Jarosite beside nd4j-native, PyTorch and ONNX Runtime.
// See docs/performance.md.

val jarosite by configurations.creating { extendsFrom(configurations.implementation.get()) }
val stock by configurations.creating { extendsFrom(configurations.implementation.get()) }

// Apart, since the other cases must also run without Jarosite on the class path.
val models by sourceSets.creating

dependencies {
    "modelsImplementation"(sourceSets.main.get().output)
    "modelsImplementation"(project(":core"))
    "modelsImplementation"(testFixtures(project(":core")))
    "modelsImplementation"(project(":examples")) { isTransitive = false }
    "modelsImplementation"(libs.onnxruntime)

    implementation(libs.dl4j.nn)
    implementation(libs.slf4j.nop)
    compileOnly(project(":nd4j"))
    jarosite(project(":nd4j"))

    val platform = rootProject.extra["platform"] as String
    stock(libs.nd4j.stock)
    stock(variantOf(libs.nd4j.stock) { classifier(platform) })
    stock(variantOf(libs.openblas) { classifier(platform) })
    testRuntimeOnly(project(":nd4j"))
}

tasks.register<JavaExec>("bench") {
    group = "application"
    description = "Runs the benchmark. --args=--help lists the options."
    mainClass = "dev.jarosite.bench.Main"
    workingDir = rootDir
    classpath = sourceSets.main.get().runtimeClasspath
    val race = models.runtimeClasspath
    inputs.files(jarosite, stock, race)
    val cases = sourceSets.main.get().output
    doFirst {
        systemProperty("bench.jarosite", (cases + jarosite).asPath)
        systemProperty("bench.models", race.asPath)
        systemProperty("bench.stock", (cases + stock).asPath)
    }
    systemProperty("bench.torch", file("src/main/python/torch_worker.py"))
}
