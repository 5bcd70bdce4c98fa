dependencies {
    implementation(project(":core"))
    implementation(libs.fastcsv)
}
