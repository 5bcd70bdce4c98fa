// Spark itself comes from the cluster, so users' builds do not get it from us.
val spark by configurations.creating

configurations.compileOnly { extendsFrom(spark) }

configurations.testImplementation {
    extendsFrom(spark)
    // These read images and Keras files, and bring hundreds of megabytes of native libraries.
    exclude(module = "datavec-data-image")
    exclude(module = "deeplearning4j-modelimport")
}

dependencies {
    api(project(":core"))
    api(project(":horn"))
    spark(libs.spark.mllib)
    testImplementation(testFixtures(project(":core")))
    testImplementation(testFixtures(project(":horn")))
    testImplementation(project(":nd4j"))
    testImplementation(libs.dl4j.nn)
    testImplementation(libs.dl4j.spark)
    testImplementation(libs.dl4j.parameterserver) { isTransitive = false }
}

tasks.test {
    val shipped = files(tasks.jar, configurations.runtimeClasspath)
    val home = temporaryDir.resolve("spark-home")
    inputs.files(shipped)
    // What spark-submit opens for Spark and for Kryo.
    val opened = "java.lang.invoke java.nio java.util java.util.concurrent.atomic sun.nio.ch"
    for (name in opened.split(" ")) {
        jvmArgs("--add-opens=java.base/$name=ALL-UNNAMED")
    }
    systemProperty("jarosite.savedModels", rootDir.resolve("tests/saved_models/models"))
    environment("SPARK_LOCAL_IP", "127.0.0.1")
    environment("SPARK_HOME", home)
    environment("SPARK_SCALA_VERSION", "2.12")
    doFirst {
        // Executors start from this installation, whose jars they get as an extra class path.
        home.deleteRecursively()
        home.resolve("jars").mkdirs()
        systemProperty("jarosite.spark.classpath", spark.asPath)
        systemProperty("jarosite.spark.jars", shipped.joinToString(","))
    }
}
