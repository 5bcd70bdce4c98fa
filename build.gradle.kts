// The checks of Rust and Python code, and the settings that every Java module shares.

plugins { base }

// The host, in the names that the loader and JavaCPP's classifiers both use.
val system = System.getProperty("os.name").lowercase()
val os = when {
    "mac" in system -> "macosx"
    "windows" in system -> "windows"
    else -> "linux"
}
val arch = when (val name = System.getProperty("os.arch")) {
    "amd64" -> "x86_64"
    "aarch64" -> "arm64"
    else -> name
}
extra["platform"] = "$os-$arch"

val cargoChecks = mapOf(
    "cargoFmt" to "fmt --all --check",
    "cargoClippy" to "clippy --workspace --all-targets -- -D warnings",
    "cargoTest" to "test --workspace",
)
for ((name, arguments) in cargoChecks) {
    val check = tasks.register<Exec>(name) {
        group = "verification"
        description = "Runs cargo $arguments."
        commandLine(listOf("cargo") + arguments.split(" "))
    }
    tasks.check { dependsOn(check) }
}

val venv = file(".venv")
val python = venv.resolve(if (os == "windows") "Scripts/python.exe" else "bin/python")
extra["python"] = python

val createVenv = tasks.register<Exec>("createVenv") {
    description = "Makes the virtual environment that the checks use."
    onlyIf { !python.exists() }
    commandLine(if (os == "windows") "python" else "python3", "-m", "venv", venv)
}

fun pipInstall(name: String, requirements: File) = tasks.register<Exec>(name) {
    description = "Installs what ${requirements.name} lists."
    val installed = venv.resolve(requirements.name)
    dependsOn(createVenv)
    inputs.file(requirements)
    outputs.file(installed)
    commandLine(python, "-m", "pip", "install", "--quiet", "--requirement", requirements)
    doLast { requirements.copyTo(installed, overwrite = true) }
}

val pythonTools = pipInstall("pythonTools", file("python/requirements-dev.txt"))
pipInstall("crossTools", file("gradle/cross-requirements.txt"))

for ((name, arguments) in mapOf("ruffCheck" to "check", "ruffFormat" to "format --check")) {
    val check = tasks.register<Exec>(name) {
        group = "verification"
        description = "Runs ruff $arguments."
        dependsOn(pythonTools)
        commandLine(listOf(python, "-m", "ruff") + arguments.split(" ") + "--no-cache")
    }
    tasks.check { dependsOn(check) }
}

/** Prints a module's totals, which Gradle keeps to its reports. */
class TestCounts(private val module: String) : TestListener {
    override fun beforeSuite(suite: TestDescriptor) {}

    override fun beforeTest(test: TestDescriptor) {}

    override fun afterTest(test: TestDescriptor, result: TestResult) {}

    override fun afterSuite(suite: TestDescriptor, result: TestResult) {
        if (suite.parent == null) {
            println(
                "$module: ${result.successfulTestCount} passed, " +
                    "${result.failedTestCount} failed, ${result.skippedTestCount} skipped",
            )
        }
    }
}

/**
 * Runs the tests under -Xcheck:jni. Grave misuse then ends the JVM, but the rest is only logged, so
 * this fails on what the log says of our own native methods.
 */
fun Test.checkJni() {
    val log = temporaryDir.resolve("jvm.log")
    jvmArgs("-Xcheck:jni", "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput", "-XX:LogFile=$log")
    // TensorFlow's own library earns pages of warnings.
    jvmArgs("-XX:-DisplayVMOutput")
    doLast {
        val warning = Regex("""(?i)warning.*\R\s*at dev\.jarosite\..*Native Method.*""")
        warning.find(log.readText())?.let { throw GradleException("-Xcheck:jni: ${it.value}") }
    }
}

val catalog = libs
val published = mapOf(
    "core" to "The Jarosite engine and its JNI layer",
    "nd4j" to "An ND4J backend on the Jarosite engine, in place of nd4j-native",
    "horn" to "Apache Horn's training job on the Jarosite engine",
    "spark" to "Runs a HornJob on Apache Spark",
    "kotlin" to "Kotlin operators and builders for Jarosite",
)

subprojects {
    apply(plugin = "java-library")
    apply(plugin = "checkstyle")

    configure<BasePluginExtension> { archivesName = "jarosite-${project.name}" }

    configure<CheckstyleExtension> {
        toolVersion = catalog.versions.checkstyle.get()
        configFile = rootProject.file("gradle/checkstyle.xml")
    }

    dependencies {
        "annotationProcessor"(catalog.errorprone)
        "testImplementation"(catalog.junit.jupiter)
        "testRuntimeOnly"(catalog.junit.launcher)
    }

    tasks.withType<JavaCompile>().configureEach {
        options.release = 11
        options.encoding = "UTF-8"
        // ND4J's jars name missing files and annotations, which `path` and `classfile` report.
        options.compilerArgs.addAll(listOf("-Xlint:all,-processing,-path,-classfile", "-Werror"))
    }

    tasks.named<JavaCompile>("compileJava") {
        options.compilerArgs.addAll(
            listOf(
                // A fence needs no `finally`: once a call has thrown, its memory is not in use.
                // Proving a field immutable takes an annotation, and core depends on the JDK alone.
                "-Xplugin:ErrorProne -XepExcludedPaths:.*/build/generated/.* " +
                    "-Xep:ReachabilityFenceUsage:OFF -Xep:ImmutableEnumChecker:OFF",
                "-XDcompilePolicy=simple",
                "--should-stop=ifError=FLOW",
            ),
        )
    }

    tasks.withType<Test>().configureEach {
        useJUnitPlatform()
        maxHeapSize = "2g"
        testLogging.exceptionFormat = org.gradle.api.tasks.testing.logging.TestExceptionFormat.FULL
        addTestListener(TestCounts(project.name))
        checkJni()
    }

    published[name]?.let { summary ->
        extra["summary"] = summary
        apply(from = rootProject.file("gradle/publishing.gradle.kts"))
        apply(from = rootProject.file("gradle/api-record.gradle.kts"))
    }
}
