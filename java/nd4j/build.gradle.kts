val generator by sourceSets.creating

dependencies {
    api(project(":core"))
    api(libs.nd4j.api)
    api(libs.nd4j.native.api)
    // ND4J's own classes call JavaCPP's natives. This artifact has them for every platform, so
    // users need no classifier.
    runtimeOnly(libs.javacpp.platform)
    // Only a program that has DL4J reaches the classes that use it.
    compileOnly(libs.dl4j.nn)
    "generatorImplementation"(libs.nd4j.native.api)
    testImplementation(testFixtures(project(":core")))
    testImplementation(libs.dl4j.nn)
    testRuntimeOnly(libs.slf4j.nop)
}

// Merely extending ND4J's base classes raises these warnings.
tasks.withType<JavaCompile>().configureEach {
    options.compilerArgs.add("-Xlint:-overrides,-serial,-deprecation")
}

val generateNativeOps = tasks.register<JavaExec>("generateNativeOps") {
    description = "Writes the base class of JarositeNativeOps."
    val folder = layout.buildDirectory.dir("generated/sources/nativeOps").get()
    classpath = generator.runtimeClasspath
    mainClass = "dev.jarosite.nd4j.NativeOpsGenerator"
    args(folder)
    outputs.dir(folder)
}

sourceSets.main { java.srcDir(generateNativeOps) }

tasks.checkstyleMain { exclude("**/UnsupportedNativeOps.java") }

tasks.test {
    val ops = rootDir.resolve("docs/ops.md")
    inputs.file(ops)
    systemProperty("jarosite.ops", ops)
}
