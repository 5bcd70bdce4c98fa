// Tests that run the same graphs and calls on Jarosite and on TensorFlow 1.15, in one JVM.

dependencies {
    testImplementation(project(":core"))
    testImplementation(testFixtures(project(":core")))
    testImplementation(libs.tensorflow.api)
    testRuntimeOnly(libs.tensorflow.jni)
}

// TensorFlow's side is Jarosite's with other imports, which is how a program moves between them.
val portToTensorFlow = tasks.register<Sync>("portToTensorFlow") {
    description = "Copies the tests' Jarosite package, with TensorFlow's imports."
    from("src/test/java/dev/jarosite/oracle/jarosite") { into("dev/jarosite/oracle/tensorflow") }
    into(layout.buildDirectory.dir("generated/sources/tensorflow"))
    filter { line ->
        line.replace("oracle.jarosite;", "oracle.tensorflow;")
            .replace(Regex("^import dev\\.jarosite\\.(?!oracle|testing)"), "import org.tensorflow.")
    }
}

sourceSets.test { java.srcDir(portToTensorFlow) }

tasks.checkstyleTest { exclude("**/oracle/tensorflow/**") }

tasks.test {
    // TensorFlow's library exists for x86-64 alone.
    enabled = (rootProject.extra["platform"] as String).endsWith("x86_64")
    environment("TF_CPP_MIN_LOG_LEVEL", "3")
}
