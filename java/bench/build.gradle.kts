// `./gradlew bench` times Jarosite beside nd4j-native and PyTorch; see docs/performance.md.

val jarosite by configurations.creating { extendsFrom(configurations.implementation.get()) }
val stock by configurations.creating { extendsFrom(configurations.implementation.get()) }

dependencies {
    implementation(libs.dl4j.nn)
    implementation(libs.slf4j.nop)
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
    inputs.files(jarosite, stock)
    val cases = sourceSets.main.get().output
    doFirst {
        systemProperty("bench.jarosite", (cases + jarosite).asPath)
        systemProperty("bench.stock", (cases + stock).asPath)
    }
    systemProperty("bench.torch", file("src/main/python/torch_worker.py"))
}
