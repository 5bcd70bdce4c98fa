// The engine's library travels inside this jar. By default it is built for this machine.
// `-Plibrary=FILE` packs a prebuilt one instead, and `-Pplatforms=all` builds a release's.

plugins { `java-test-fixtures` }

apply(from = rootProject.file("gradle/crate-licences.gradle.kts"))

dependencies { testFixturesImplementation(libs.junit.jupiter) }

// The fixtures serve every module's tests, and are no part of a release.
val published = components["java"] as AdhocComponentWithVariants
for (variant in listOf("testFixturesApiElements", "testFixturesRuntimeElements")) {
    published.withVariantsFromConfiguration(configurations[variant]) { skip() }
}

/** A system that releases have a library for. The suffix names the oldest glibc to run on. */
class Platform(val target: String, val file: String, val glibc: String = "")

val releasePlatforms = mapOf(
    "linux-x86_64" to Platform("x86_64-unknown-linux-gnu", "libjarosite.so", ".2.17"),
    "linux-arm64" to Platform("aarch64-unknown-linux-gnu", "libjarosite.so", ".2.17"),
    "linux-musl-x86_64" to Platform("x86_64-unknown-linux-musl", "libjarosite.so"),
    "linux-musl-arm64" to Platform("aarch64-unknown-linux-musl", "libjarosite.so"),
    "macosx-x86_64" to Platform("x86_64-apple-darwin", "libjarosite.dylib"),
    "macosx-arm64" to Platform("aarch64-apple-darwin", "libjarosite.dylib"),
    "windows-x86_64" to Platform("x86_64-pc-windows-gnu", "jarosite.dll"),
)

// As the loader does, this asks what the JVM itself runs on.
val program = File("/proc/self/exe")
val isMusl = program.exists() && "/ld-musl-" in program.readText(Charsets.ISO_8859_1)
val host = (rootProject.extra["platform"] as String).replace("-", if (isMusl) "-musl-" else "-")

val libraryName = System.mapLibraryName("jarosite")
val releaseOptions = listOf("--release", "--locked", "--target-dir", "target")
val engineSources = fileTree(rootDir) {
    include("Cargo.toml", "Cargo.lock", "build.rs", ".cargo/**", "src/**", "crates/**")
}
val python = rootProject.extra["python"] as File

val cargoBuild = tasks.register<Exec>("cargoBuild") {
    group = "build"
    description = "Builds the engine's library."
    workingDir = rootDir
    commandLine(listOf("cargo", "build") + releaseOptions)
    inputs.files(engineSources)
    outputs.file(rootDir.resolve("target/release/$libraryName"))
}

val crossBuilds = releasePlatforms.mapValues { (name, platform) ->
    val addTarget = tasks.register<Exec>("addTarget-$name") {
        commandLine("rustup", "target", "add", platform.target)
    }
    tasks.register<Exec>("crossBuild-$name") {
        group = "build"
        description = "Builds a release's library for $name, linked by Zig."
        dependsOn(":crossTools", addTarget)
        workingDir = rootDir
        environment("CARGO_ZIGBUILD_PYTHON_PATH", python)
        executable(python.resolveSibling("cargo-zigbuild"))
        args(listOf("zigbuild", "--target", platform.target + platform.glibc) + releaseOptions)
        inputs.files(engineSources)
        outputs.file(rootDir.resolve("target/${platform.target}/release/${platform.file}"))
    }
}

val prebuilt = providers.gradleProperty("library").orNull?.let(rootDir::resolve)
require(prebuilt == null || prebuilt.isFile) { "-Plibrary wants a file, but $prebuilt is not one" }

val platforms = when (val names = providers.gradleProperty("platforms").orNull) {
    null -> emptyList()
    "all" -> releasePlatforms.keys
    else -> names.split(",")
}
require(releasePlatforms.keys.containsAll(platforms)) {
    "-Pplatforms wants all, or some of ${releasePlatforms.keys}, but got $platforms"
}

tasks.processResources {
    for (name in platforms) {
        from(crossBuilds.getValue(name)) { into("dev/jarosite/native/$name") }
    }
    if (platforms.isEmpty()) {
        from(prebuilt ?: cargoBuild) {
            into("dev/jarosite/native/$host")
            rename { libraryName }
        }
    }
}

// A prebuilt library's notices lie beside it: only cargo could list what it was built from.
val notices = prebuilt?.resolveSibling("THIRD-PARTY-LICENSES.txt") ?: tasks.named("crateLicences")

tasks.jar { metaInf { from(notices) } }

tasks.test {
    val docs = rootDir.resolve("docs")
    inputs.file(docs.resolve("graphs.md"))
    systemProperty("jarosite.docs", docs)
    val savedModels = rootDir.resolve("tests/saved_models/models")
    inputs.dir(savedModels)
    systemProperty("jarosite.savedModels", savedModels)
    systemProperty("jarosite.test.platform", host)
    // NumPy is the oracle of the .npy tests.
    dependsOn(":pythonTools")
    systemProperty("jarosite.python", python)
}
