// The engine's library travels inside this jar. `-Plibrary=FILE` packs a prebuilt one instead.

val libraryName = System.mapLibraryName("jarosite")

val cargoBuild = tasks.register<Exec>("cargoBuild") {
    group = "build"
    description = "Builds the engine's library."
    workingDir = rootDir
    commandLine("cargo", "build", "--release", "--locked", "--target-dir", "target")
    inputs.files(
        fileTree(rootDir) {
            include("Cargo.toml", "Cargo.lock", "build.rs", ".cargo/**", "src/**", "crates/**")
        },
    )
    outputs.file(rootDir.resolve("target/release/$libraryName"))
}

val prebuilt = providers.gradleProperty("library").orNull?.let(rootDir::resolve)
require(prebuilt == null || prebuilt.isFile) { "-Plibrary wants a file, but $prebuilt is not one" }

tasks.processResources {
    from(prebuilt ?: cargoBuild) {
        into("dev/jarosite/native/${rootProject.extra["platform"]}")
        rename { libraryName }
    }
}

tasks.test {
    val docs = rootDir.resolve("docs")
    inputs.file(docs.resolve("graphs.md"))
    systemProperty("jarosite.docs", docs)
    // NumPy is the oracle of the .npy tests.
    dependsOn(":pythonTools")
    systemProperty("jarosite.python", rootProject.extra["python"]!!)
}
