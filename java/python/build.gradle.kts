// The Java half of the Python package in /python, and that package's tests and type check.

val wheel by configurations.creating { extendsFrom(configurations.implementation.get()) }

// What `python -m jarosite add` would fetch, for the tests.
val keras by configurations.creating
val spark by configurations.creating

dependencies {
    implementation(project(":nd4j"))
    compileOnly(libs.dl4j.modelimport)
    wheel(libs.slf4j.nop)

    keras(libs.dl4j.modelimport) { exclude(group = "org.nd4j") }
    spark(libs.spark.core)
    spark(libs.dl4j.parameterserver) { isTransitive = false }
}

val pythonRoot = rootDir.resolve("python")
val python = rootProject.extra["python"] as File

val jars = tasks.register<Sync>("jars") {
    description = "Puts the jars in the Python package."
    from(tasks.jar, wheel)
    into(pythonRoot.resolve("src/jarosite/jars"))
}

val extras = tasks.register<Sync>("extras") {
    description = "Lays out the optional jars as the Python package expects them."
    from(keras) { into("keras") }
    from(spark) { into("spark") }
    into(layout.buildDirectory.dir("extras"))
}

val pytest = tasks.register<Exec>("pytest") {
    group = "verification"
    description = "Runs the Python package's tests."
    dependsOn(":pythonTools", jars, extras)
    workingDir = pythonRoot
    environment("PYTHONPATH", pythonRoot.resolve("src"))
    environment("JAROSITE_EXTRAS", extras.get().destinationDir)
    environment("JAVA_HOME", System.getProperty("java.home"))
    commandLine(python, "-m", "pytest", "--quiet")
}

val mypy = tasks.register<Exec>("mypy") {
    group = "verification"
    description = "Checks the Python package's types."
    dependsOn(":pythonTools")
    workingDir = pythonRoot
    commandLine(python, "-m", "mypy")
}

tasks.check { dependsOn(pytest, mypy) }
