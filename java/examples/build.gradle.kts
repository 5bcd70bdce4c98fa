// `./gradlew run` runs the examples on Jarosite, and with `-Pbackend=stock` on nd4j-native.

val stock by configurations.creating { extendsFrom(configurations.implementation.get()) }

// These stand apart so that the other examples run without fetching Spark or a tokenizer.
val embed by sourceSets.creating
val spark by sourceSets.creating
val benchmark by sourceSets.creating

configurations.named("benchmarkImplementation") {
    extendsFrom(configurations["sparkImplementation"])
}

dependencies {
    implementation(project(":core"))
    implementation(project(":horn"))
    implementation(libs.dl4j.nn)
    implementation(libs.slf4j.nop)
    // Not `implementation`, which `stock` extends.
    compileOnly(project(":nd4j"))
    runtimeOnly(project(":nd4j"))
    testImplementation(testFixtures(project(":core")))

    "embedImplementation"(project(":core"))
    "embedImplementation"(libs.tokenizers)
    "embedRuntimeOnly"(libs.slf4j2.nop)

    "sparkImplementation"(sourceSets.main.get().output)
    "sparkImplementation"(project(":spark"))
    "sparkImplementation"(libs.spark.mllib)
    "benchmarkImplementation"(spark.output)

    val platform = rootProject.extra["platform"] as String
    stock(libs.nd4j.stock)
    stock(variantOf(libs.nd4j.stock) { classifier(platform) })
    stock(variantOf(libs.openblas) { classifier(platform) })
}

// What spark-submit opens for Spark.
val sparkOpens = listOf("java.lang.invoke", "java.nio", "java.util", "sun.nio.ch")
    .map { "--add-opens=java.base/$it=ALL-UNNAMED" }

tasks.register<JavaExec>("run") {
    group = "application"
    description = "Runs an example, by default LeNet. --args=--help lists the options."
    val plain = when (val backend = providers.gradleProperty("backend").getOrElse("jarosite")) {
        "jarosite" -> sourceSets.main.get().runtimeClasspath
        "stock" -> sourceSets.main.get().output + stock
        else -> throw GradleException("-Pbackend wants jarosite or stock, but got $backend")
    }
    val mains = mapOf("spark" to "SparkExample", "embed" to "Embed")
    val job = provider { args.orEmpty().firstOrNull().orEmpty() }
    mainClass = job.map { "dev.jarosite.examples." + mains.getOrDefault(it, "Main") }
    classpath(job.map { if (it in mains) sourceSets[it].runtimeClasspath else plain })
    jvmArgumentProviders.add { if (job.get() == "spark") sparkOpens else listOf() }
    workingDir = gradle.startParameter.currentDir
}

for (peer in listOf("PyTorch", "Mllib")) {
    tasks.register<JavaExec>("benchmark$peer") {
        group = "application"
        description = "Times HornJob against $peer; see docs/training.md."
        mainClass = "dev.jarosite.examples.${peer}Benchmark"
        classpath = benchmark.runtimeClasspath
        maxHeapSize = "4g"
        jvmArgs(sparkOpens)
        systemProperty("jarosite.pytorch.script", file("src/benchmark/python/horn_recipe.py"))
        workingDir = gradle.startParameter.currentDir
    }
}
