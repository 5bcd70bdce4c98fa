package dev.jarosite.nd4j.internal.memory;

import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.abstracts.DummyWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.DebugMode;
import org.nd4j.linalg.api.memory.provider.BasicWorkspaceManager;

/** Keeps each thread's workspaces. Those of a dead thread are collected like any other memory. */
public final class JarositeWorkspaceManager extends BasicWorkspaceManager {
  /** Read for each allocation, which the inherited field's lock would make slow. */
  private volatile DebugMode mode = DebugMode.DISABLED;

  /** Called by ND4J. */
  public JarositeWorkspaceManager() {}

  @Override
  public DebugMode getDebugMode() {
    return mode;
  }

  @Override
  public void setDebugMode(DebugMode newMode) {
    mode = newMode == null ? DebugMode.DISABLED : newMode;
  }

  @Override
  public MemoryWorkspace createNewWorkspace() {
    return createNewWorkspace(defaultConfiguration);
  }

  @Override
  public MemoryWorkspace createNewWorkspace(WorkspaceConfiguration configuration) {
    return createNewWorkspace(configuration, MemoryWorkspace.DEFAULT_ID);
  }

  @Override
  public MemoryWorkspace createNewWorkspace(WorkspaceConfiguration configuration, String id) {
    MemoryWorkspace workspace =
        mode == DebugMode.BYPASS_EVERYTHING
            ? new DummyWorkspace()
            : new JarositeWorkspace(configuration, id);
    setWorkspaceForCurrentThread(workspace, id);
    return workspace;
  }

  @Override
  public MemoryWorkspace createNewWorkspace(
      WorkspaceConfiguration configuration, String id, Integer deviceId) {
    return createNewWorkspace(configuration, id);
  }

  @Override
  public MemoryWorkspace getWorkspaceForCurrentThread(
      WorkspaceConfiguration configuration, String id) {
    ensureThreadExistense();
    MemoryWorkspace workspace = backingMap.get().get(id);
    return workspace == null ? createNewWorkspace(configuration, id) : workspace;
  }

  @Override
  protected void pickReference(MemoryWorkspace workspace) {}
}
