// `./gradlew run` runs the examples on Jarosite, and with `-Pbackend=stock` on nd4j-native.

val stock by configurations.creating { extendsFrom(configurations.implementation.get()) }

dependencies {
    implementation(project(":core"))
    implementation(project(":horn"))
    implementation(libs.dl4j.nn)
    implementation(libs.slf4j.nop)
    runtimeOnly(project(":nd4j"))

    val platform = rootProject.extra["platform"] as String
    stock(libs.nd4j.stock)
    stock(variantOf(libs.nd4j.stock) { classifier(platform) })
    stock(variantOf(libs.openblas) { classifier(platform) })
}

tasks.register<JavaExec>("run") {
    group = "application"
    description = "Runs an example, by default LeNet. --args=--help lists the options."
    mainClass = "dev.jarosite.examples.Main"
    workingDir = gradle.startParameter.currentDir
    classpath = when (val backend = providers.gradleProperty("backend").getOrElse("jarosite")) {
        "jarosite" -> sourceSets.main.get().runtimeClasspath
        "stock" -> sourceSets.main.get().output + stock
        else -> throw GradleException("-Pbackend wants jarosite or stock, but got $backend")
    }
}
