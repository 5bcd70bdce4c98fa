package dev.jarosite.nd4j.internal.memory;

import static dev.jarosite.testing.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.abstracts.Nd4jWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.AllocationPolicy;
import org.nd4j.linalg.api.memory.enums.LearningPolicy;
import org.nd4j.linalg.api.memory.enums.LocationPolicy;
import org.nd4j.linalg.api.memory.enums.ResetPolicy;
import org.nd4j.linalg.api.memory.enums.SpillPolicy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

class WorkspaceTest {
  private static final String ID = "test";

  private static WorkspaceConfiguration.WorkspaceConfigurationBuilder sized(long bytes) {
    return WorkspaceConfiguration.builder()
        .initialSize(bytes)
        .policyAllocation(AllocationPolicy.STRICT)
        .policyLearning(LearningPolicy.NONE);
  }

  private static MemoryWorkspace open(WorkspaceConfiguration configuration) {
    return Nd4j.getWorkspaceManager().getAndActivateWorkspace(configuration, ID);
  }

  @AfterEach
  void destroyWorkspaces() {
    Nd4j.getMemoryManager().setCurrentWorkspace(null);
    Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
  }

  @Test
  void learnsItsSizeAndThenReusesZeroedMemory() {
    WorkspaceConfiguration learning = sized(0).policyLearning(LearningPolicy.FIRST_LOOP).build();
    for (int cycle = 0; cycle < 3; cycle++) {
      try (MemoryWorkspace workspace = open(learning)) {
        assertEquals(100.0, Nd4j.zeros(100).addi(1).sumNumber());
        assertEquals(cycle == 0 ? 0 : 416, workspace.getCurrentOffset());
      }
    }
  }

  @Test
  void doesNotLearnASizeThatWasRefused() {
    WorkspaceConfiguration learning = sized(0).policyLearning(LearningPolicy.FIRST_LOOP).build();
    for (int cycle = 0; cycle < 2; cycle++) {
      try (MemoryWorkspace workspace = open(learning)) {
        assertThrows(OutOfMemoryError.class, () -> Nd4j.create(DataType.INT8, 1L << 50));
        Nd4j.zeros(100);
        assertEquals(cycle == 0 ? 0 : 416, workspace.getCurrentOffset());
      }
    }
  }

  @Test
  void refusesArraysFromAnEarlierScope() {
    INDArray leaked;
    INDArray detached;
    try (MemoryWorkspace workspace = open(sized(1024).build())) {
      leaked = Nd4j.ones(2, 2).getRow(1);
      detached = leaked.detach();
      assertSame(workspace, leaked.data().getParentWorkspace());
    }
    assertThrows(ND4JIllegalStateException.class, () -> leaked.addi(1));
    try (MemoryWorkspace workspace = open(sized(1024).build())) {
      assertThrows(ND4JIllegalStateException.class, leaked::sumNumber);
      assertEquals(2.0, detached.sumNumber());
      assertEquals(0, workspace.getCurrentOffset());
    }
  }

  @Test
  void arraysOfADestroyedWorkspaceThrow() {
    INDArray inside;
    INDArray spilled;
    try (MemoryWorkspace workspace = open(sized(1024).build())) {
      inside = Nd4j.ones(4);
      spilled = Nd4j.ones(4000);
      assertEquals(16000, ((Nd4jWorkspace) workspace).getSpilledSize());
    }
    Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
    assertRefused(IllegalStateException.class, () -> inside.getDouble(0));
    assertRefused(IllegalStateException.class, () -> spilled.getDouble(0));
  }

  @Test
  void aFullWorkspaceThatMayNotSpillThrows() {
    try (MemoryWorkspace workspace = open(sized(1024).policySpill(SpillPolicy.FAIL).build())) {
      assertThrows(ND4JIllegalStateException.class, () -> Nd4j.ones(257));
      Nd4j.ones(256);
      assertEquals(1024, workspace.getCurrentOffset());
    }
  }

  @Test
  void aCyclicWorkspaceWrapsAround() {
    WorkspaceConfiguration cyclic =
        sized(1024).policyReset(ResetPolicy.ENDOFBUFFER_REACHED).build();
    for (long expected : new long[] {512, 1024, 512}) {
      try (MemoryWorkspace workspace = open(cyclic)) {
        Nd4j.ones(128);
        assertEquals(expected, workspace.getCurrentOffset());
      }
    }
  }

  @Test
  void aMappedWorkspaceWritesToItsFile(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("workspace");
    WorkspaceConfiguration mapped =
        sized(1024).policyLocation(LocationPolicy.MMAP).tempFilePath(file.toString()).build();
    try (MemoryWorkspace workspace = open(mapped)) {
      Nd4j.create(DataType.INT8, 4).assign(7);
      assertEquals(32, workspace.getCurrentOffset());
    }
    assertEquals(7, Files.readAllBytes(file)[3]);
  }
}
