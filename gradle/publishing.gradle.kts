// What a published module's release holds. The root script applies this to each.

val summary = extra["summary"] as String
val artifact = "jarosite-$name"
val moduleName = if (name == "core") "dev.jarosite" else "dev.jarosite.$name"

// The release workflow gives the address that the project is hosted at.
val homepage = providers.gradleProperty("homepage")

apply(plugin = "maven-publish")

configure<JavaPluginExtension> {
    withSourcesJar()
    withJavadocJar()
}

tasks.named<Jar>("jar") {
    manifest.attributes("Implementation-Version" to project.version)
    manifest.attributes("Automatic-Module-Name" to moduleName)
    metaInf { from(rootProject.file("LICENSE")) }
}

tasks.named<Javadoc>("javadoc") {
    // The backend's other public classes are there for ND4J to find.
    if (project.name == "nd4j") include("**/Nd4jTensors.java", "**/Trainer.java")
    exclude("**/internal/**")
    options.encoding = "UTF-8"
    (options as StandardJavadocDocletOptions).addBooleanOption("Xdoclint:all,-missing", true)
}

configure<PublishingExtension> {
    repositories.maven {
        name = "staging"
        url = uri(rootProject.layout.buildDirectory.dir("repository"))
    }
    publications.create<MavenPublication>("maven") {
        from(components["java"])
        artifactId = artifact
        pom {
            name = artifact
            description = summary
            url = homepage
            licenses {
                license {
                    name = "Apache-2.0"
                    url = "https://www.apache.org/licenses/LICENSE-2.0"
                }
            }
            developers { developer { name = "The Jarosite contributors" } }
            if (homepage.isPresent) {
                scm {
                    url = homepage
                    connection = homepage.map { "scm:git:$it.git" }
                }
            }
        }
    }
}
