package dev.jarosite.kotlin

import org.nd4j.linalg.api.memory.MemoryWorkspace
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration.WorkspaceConfigurationBuilder
import org.nd4j.linalg.factory.Nd4j

/**
 * Opens this thread's workspace of a name, for `use`. Arrays made inside are valid until it closes,
 * so `detach()` those to keep. The configuration counts only when the workspace is first made.
 */
public fun workspace(
    name: String,
    configure: WorkspaceConfigurationBuilder.() -> Unit = {},
): MemoryWorkspace {
    val configuration = WorkspaceConfiguration.builder().apply(configure).build()
    return Nd4j.getWorkspaceManager().getAndActivateWorkspace(configuration, name)
}

/** Opens a scope, for `use`, whose arrays are in no workspace. */
public fun outsideWorkspaces(): MemoryWorkspace = Nd4j.getWorkspaceManager().scopeOutOfWorkspaces()
