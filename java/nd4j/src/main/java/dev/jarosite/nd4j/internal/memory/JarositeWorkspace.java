package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.AllocationsTracker;
import org.nd4j.linalg.api.memory.Deallocator;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.abstracts.Nd4jWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.AllocationKind;
import org.nd4j.linalg.api.memory.enums.DebugMode;
import org.nd4j.linalg.api.memory.enums.LocationPolicy;
import org.nd4j.linalg.api.memory.enums.MemoryKind;
import org.nd4j.linalg.api.memory.enums.SpillPolicy;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

/**
 * A workspace whose buffers are slices of one {@link Memory}, so that they throw once it is gone.
 *
 * <p>The superclass learns sizes and runs scopes from the counters that this class keeps. A request
 * that does not fit gets memory of its own: "spilled" until the scope ends, or, in a cyclic
 * workspace that has outgrown its step, "pinned" for as long as that step's arrays may be in use.
 */
public final class JarositeWorkspace extends Nd4jWorkspace {
  /** How many later steps of a cyclic workspace may still use a step's arrays. */
  private static final int STEPS_IN_USE = 2;

  private final List<Memory> spilled = new ArrayList<>();
  private final Queue<Pinned> pinned = new ArrayDeque<>();

  /** Has no initializer, since the superclass's constructor sets it through {@link #init}. */
  private Memory block;

  JarositeWorkspace(WorkspaceConfiguration configuration, String id) {
    super(configuration, id);
  }

  /** Allocates from any implementation of a workspace. */
  public static Memory allocate(
      MemoryWorkspace workspace, long bytes, DataType type, boolean zeroed) {
    return workspace instanceof JarositeWorkspace
        ? ((JarositeWorkspace) workspace).take(bytes, zeroed)
        : Pointers.wrap(workspace.alloc(bytes, type, zeroed), bytes);
  }

  @Override
  public PagedPointer alloc(long bytes, MemoryKind kind, DataType type, boolean zeroed) {
    return Pointers.untyped(take(bytes, zeroed), bytes / ElementTypes.of(type).width());
  }

  private Memory take(long bytes, boolean zeroed) {
    long padded = (bytes + alignmentBase - 1) & -alignmentBase;
    if (!isUsed.get()) {
      return keep(Memory.allocate(bytes, zeroed));
    }
    boolean cyclic = workspaceType == Type.CIRCULAR;
    if (trimmedMode.get() || (cyclic && outgrowsStep(padded))) {
      return pin(bytes, padded, zeroed);
    }
    if (block == null
        || padded > currentSize.get()
        || Nd4j.getWorkspaceManager().getDebugMode() == DebugMode.SPILL_EVERYTHING) {
      return spill(bytes, padded, zeroed);
    }
    if (padded > currentSize.get() - hostOffset.get()) {
      if (!cyclic) {
        return spill(bytes, padded, zeroed);
      }
      reset();
      resetPlanned.set(true);
    }
    // A workspace belongs to one thread, so its counters need no atomic updates.
    long start = hostOffset.get();
    hostOffset.lazySet(start + padded);
    deviceOffset.lazySet(start + padded);
    cycleAllocations.lazySet(cycleAllocations.get() + padded);
    Memory slice = block.slice(start, bytes);
    if (zeroed) {
      slice.zero(0, bytes);
    }
    return slice;
  }

  private boolean outgrowsStep(long padded) {
    long step = initialBlockSize.get();
    return step > 0 && cycleAllocations.get() + padded > step;
  }

  private Memory spill(long bytes, long padded, boolean zeroed) {
    Memory memory = allocateOutside(bytes, padded, zeroed);
    spilledAllocationsSize.addAndGet(padded);
    externalCount.incrementAndGet();
    return keep(memory);
  }

  private Memory keep(Memory memory) {
    spilled.add(memory);
    return memory;
  }

  private Memory pin(long bytes, long padded, boolean zeroed) {
    if (workspaceConfiguration.getPolicySpill() == SpillPolicy.REALLOCATE
        && trimmedMode.compareAndSet(false, true)) {
      trimmedStep.set(stepsCount.get());
    }
    Memory memory = allocateOutside(bytes, padded, zeroed);
    pinnedAllocationsSize.addAndGet(padded);
    pinnedCount.incrementAndGet();
    pinned.add(new Pinned(memory, padded, stepsCount.get()));
    return memory;
  }

  private Memory allocateOutside(long bytes, long padded, boolean zeroed) {
    if (workspaceConfiguration.getPolicySpill() == SpillPolicy.FAIL) {
      throw new ND4JIllegalStateException(
          String.format(
              "workspace %s is full and may not spill: wanted %d bytes, with %d of %d in use",
              id, padded, hostOffset.get(), currentSize.get()));
    }
    Memory memory = Memory.allocate(bytes, zeroed);
    // Only now, or the workspace would learn a size that was refused.
    cycleAllocations.addAndGet(padded);
    return memory;
  }

  @Override
  protected void init() {
    super.init();
    closeBlock();
    if (workspaceConfiguration.getPolicyLocation() == LocationPolicy.MMAP) {
      block = mapFile();
    } else if (currentSize.get() > 0) {
      block = Memory.allocate(currentSize.get(), true);
      isInit.set(true);
      AllocationsTracker.getInstance().markAllocated(AllocationKind.WORKSPACE, 0, block.size());
    }
  }

  private Memory mapFile() {
    if (tempFile.length() > Integer.MAX_VALUE) {
      throw new ND4JIllegalStateException(
          "wanted a workspace file under 2 GiB, got "
              + tempFile
              + " of "
              + tempFile.length()
              + " bytes");
    }
    try (FileChannel file =
        FileChannel.open(tempFile.toPath(), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      return Memory.wrap(file.map(FileChannel.MapMode.READ_WRITE, 0, file.size()));
    } catch (IOException e) {
      throw new UncheckedIOException("could not map the workspace file " + tempFile, e);
    }
  }

  private void closeBlock() {
    if (block == null) {
      return;
    }
    if (workspaceConfiguration.getPolicyLocation() != LocationPolicy.MMAP) {
      AllocationsTracker.getInstance().markReleased(AllocationKind.WORKSPACE, 0, block.size());
    }
    block.close();
    block = null;
  }

  @Override
  public synchronized void destroyWorkspace(boolean withSpills) {
    currentSize.set(0);
    reset();
    if (withSpills) {
      clearExternalAllocations();
    }
    clearPinnedAllocations(withSpills);
    closeBlock();
  }

  @Override
  protected void clearExternalAllocations() {
    spilled.forEach(Memory::close);
    spilled.clear();
    externalCount.set(0);
    spilledAllocationsSize.set(0);
  }

  @Override
  protected void clearPinnedAllocations(boolean all) {
    while (!pinned.isEmpty() && (all || stepsCount.get() - pinned.peek().step > STEPS_IN_USE)) {
      Pinned oldest = pinned.remove();
      oldest.memory.close();
      pinnedCount.decrementAndGet();
      pinnedAllocationsSize.addAndGet(-oldest.paddedBytes);
    }
  }

  @Override
  protected void resetWorkspace() {}

  @Override
  public long getPrimaryOffset() {
    return getHostOffset();
  }

  @Override
  public String getUniqueId() {
    return guid;
  }

  /** Has nothing to do: the memory is freed when it has been collected. */
  @Override
  public Deallocator deallocator() {
    return () -> {};
  }

  @Override
  public int targetDevice() {
    return 0;
  }

  private static final class Pinned {
    final Memory memory;
    final long paddedBytes;
    final long step;

    Pinned(Memory memory, long paddedBytes, long step) {
      this.memory = memory;
      this.paddedBytes = paddedBytes;
      this.step = step;
    }
  }
}
