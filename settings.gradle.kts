pluginManagement {
    repositories { mavenCentral() }
}

rootProject.name = "jarosite"

dependencyResolutionManagement {
    repositories { mavenCentral() }
}

for (module in file("java").listFiles().sorted()) {
    if (module.resolve("build.gradle.kts").isFile) {
        include(module.name)
        project(":${module.name}").projectDir = module
    }
}
