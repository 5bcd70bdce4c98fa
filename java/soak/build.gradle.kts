// `./gradlew :soak:soak` runs for ten minutes, or for as many seconds as `--args` says.

dependencies {
    implementation(project(":nd4j"))
    implementation(testFixtures(project(":core")))
    implementation(libs.dl4j.nn)
    runtimeOnly(libs.slf4j.nop)
}

tasks.register<JavaExec>("soak") {
    group = "verification"
    description = "Checks results and resident size under a long, mixed load."
    mainClass = "dev.jarosite.soak.Soak"
    classpath = sourceSets.main.get().runtimeClasspath
    // The heap is resident from the start, so that any growth is native.
    jvmArgs("-Xms3g", "-Xmx3g", "-XX:+AlwaysPreTouch")
}
