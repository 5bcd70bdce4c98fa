// Holds a published module to its api.txt, which has a line for each public class and member.

import java.io.PrintWriter
import java.io.StringWriter
import java.util.spi.ToolProvider

val record = file("api.txt")
val classes = the<SourceSetContainer>()["main"].output.classesDirs.asFileTree.matching {
    // The backend's other public classes are there for ND4J to find.
    val ours = listOf("Nd4jTensors", "SameDiffInspector", "Trainer")
    val names = if (project.name == "nd4j") ours else listOf("*")
    include(names.map { "**/$it.class" })
    exclude("**/internal/**")
}

fun currentApi(): List<String> {
    val listing = StringWriter()
    val arguments = listOf("-protected") + classes.map { it.path }
    val javap = ToolProvider.findFirst("javap").get()
    val status = javap.run(PrintWriter(listing), PrintWriter(listing), *arguments.toTypedArray())
    check(status == 0) { "javap failed: $listing" }
    val type = Regex("""^public .*?(?:class|interface) ([\w.$]+).*(?= \{$)""")
    var owner: String? = null
    return listing.toString().lines().mapNotNull { line ->
        if (line.startsWith("  ")) {
            owner?.let { "$it: ${line.trim().removeSuffix(";")}" }
        } else {
            val declaration = type.find(line)
            owner = declaration?.groupValues?.get(1)
            declaration?.let { "$owner ${it.value}" }
        }
    }
        .filter { ".internal." !in it }
        .map { it.replace(Regex("""\b(java\.lang\.|synchronized )"""), "") }
}

tasks.register("recordApi") {
    description = "Adds what is newly public to api.txt. It removes nothing."
    dependsOn("classes")
    doLast {
        val recorded = if (record.exists()) record.readLines() else emptyList()
        record.writeText((recorded + currentApi()).toSortedSet().joinToString("\n", postfix = "\n"))
    }
}

val checkApi = tasks.register("checkApi") {
    group = "verification"
    description = "Fails if the public API differs from api.txt."
    dependsOn("classes")
    doLast {
        val recorded = if (record.exists()) record.readLines().toSet() else emptySet()
        val current = currentApi().toSet()
        val broken = recorded - current
        check(broken.isEmpty()) {
            "Users' code may need these, which are gone or changed:\n${broken.joinToString("\n")}"
        }
        val added = current - recorded
        check(added.isEmpty()) {
            "Run ./gradlew recordApi if these are to stay for good:\n${added.joinToString("\n")}"
        }
    }
}

tasks.named("check") { dependsOn(checkApi) }
