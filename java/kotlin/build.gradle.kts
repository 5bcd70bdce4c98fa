import org.jetbrains.kotlin.gradle.dsl.JvmTarget

plugins { alias(libs.plugins.kotlin) }

val ktlint by configurations.creating {
    attributes { attribute(Bundling.BUNDLING_ATTRIBUTE, objects.named(Bundling.SHADOWED)) }
}

dependencies {
    api(project(":nd4j"))
    api(project(":horn"))
    testImplementation(testFixtures(project(":core")))
    testRuntimeOnly(libs.slf4j.nop)
    ktlint(libs.ktlint)
}

kotlin {
    explicitApi()
    compilerOptions {
        jvmTarget = JvmTarget.JVM_11
        allWarningsAsErrors = true
    }
}

tasks.test {
    // NumPy is the oracle of indexing.
    dependsOn(":pythonTools")
    systemProperty("jarosite.python", rootProject.extra["python"] as File)
}

val ktlintCheck = tasks.register<JavaExec>("ktlintCheck") {
    group = "verification"
    description = "Runs ktlint on all Kotlin, build scripts included."
    classpath = ktlint
    mainClass = "com.pinterest.ktlint.Main"
    workingDir = rootDir
    args("*.kts", "gradle/*.kts", "java/*/*.kts", "java/*/src/**/*.kt")
}

// Repositories want this jar, and Javadoc has nothing to say of Kotlin.
tasks.named<Jar>("javadocJar") { from(rootProject.file("docs/kotlin.md")) }

tasks.check { dependsOn(ktlintCheck) }
