rootProject.name = "jarosite"

dependencyResolutionManagement {
    repositories { mavenCentral() }
}

for (module in listOf("core", "nd4j", "examples", "differential", "tensorflow-oracle")) {
    include(module)
    project(":$module").projectDir = file("java/$module")
}
