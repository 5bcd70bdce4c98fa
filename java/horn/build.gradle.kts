plugins { `java-test-fixtures` }

dependencies {
    implementation(project(":core"))
    implementation(libs.fastcsv)
    testFixturesImplementation(libs.junit.jupiter)
    testImplementation(testFixtures(project(":core")))
}

// The fixtures serve Spark's tests, and are no part of a release.
val published = components["java"] as AdhocComponentWithVariants
for (variant in listOf("testFixturesApiElements", "testFixturesRuntimeElements")) {
    published.withVariantsFromConfiguration(configurations[variant]) { skip() }
}
