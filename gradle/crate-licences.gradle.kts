// Gathers the licences of the crates that are linked into the engine.

import groovy.json.JsonSlurper

fun cargo(arguments: String): String = providers.exec {
    workingDir = rootDir
    commandLine(listOf("cargo") + arguments.split(" ") + "--locked")
}.standardOutput.asText.get()

tasks.register("crateLicences") {
    description = "Writes the notices of the engine's dependencies."
    val notices = layout.buildDirectory.file("licences/THIRD-PARTY-LICENSES.txt")
    inputs.file(rootDir.resolve("Cargo.lock"))
    outputs.file(notices)
    doLast {
        val linked = cargo("tree --edges normal,no-proc-macro --target all --prefix none")
            .lines().map { it.split(" ").take(2).joinToString(" ") }
        val metadata = JsonSlurper().parseText(cargo("metadata --format-version 1")) as Map<*, *>
        val crates = (metadata["packages"] as List<*>).map { it as Map<*, *> }
            .filter { it["source"] != null && "${it["name"]} v${it["version"]}" in linked }
        val text = StringBuilder(
            "The engine holds Rust's standard library (MIT OR Apache-2.0) and these crates.\n\n",
        )
        // Many crates have the same text, which is given once.
        val users = linkedMapOf<String, MutableList<Any?>>()
        for (crate in crates) {
            text.append("${crate["name"]} ${crate["version"]}: ${crate["license"]}, ")
            text.append("${crate["repository"]}\n")
            File(crate["manifest_path"] as String).parentFile.listFiles()!!.sorted()
                .filter { it.isFile && Regex("(?i)licen[cs]e|copying|notice") in it.name }
                .forEach { users.getOrPut(it.readText().trim(), ::mutableListOf) += crate["name"] }
        }
        for ((licence, names) in users) {
            text.append("\n${"=".repeat(80)}\n${names.distinct().joinToString()}\n\n$licence\n")
        }
        notices.get().asFile.writeText(text.toString())
    }
}
