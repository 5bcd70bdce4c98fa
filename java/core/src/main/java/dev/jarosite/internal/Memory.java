package dev.jarosite.internal;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;

/**
 * A range of native memory that is safe to use from any thread, whatever another thread closes.
 *
 * <p>Every access checks its bounds and pins the memory while it lasts. Use after {@link #close}
 * throws {@link IllegalStateException}. Memory that is never closed is freed after it has been
 * collected. A large result may be {@link Deferral deferred}, and then has no block until it is
 * pinned. Offsets are in bytes. See {@code docs/memory.md}.
 */
public final class Memory implements AutoCloseable {
  /** The {@link #version} of memory that can change without this class seeing it. */
  public static final long UNTRACKED = -1;

  /** A direct buffer spans under 2 GiB, so larger memory is seen through windows of 1 GiB. */
  private static final int WINDOW_SHIFT = 30;

  private static final long WINDOW_BYTES = 1L << WINDOW_SHIFT;

  /** Null unless this is a whole, large block. */
  final Deferral deferral;

  /** The memory that this is a part of, or this. It holds the windows and keeps the block. */
  private final Memory root;

  /** Null for foreign memory. It is replaced only while it is closed. */
  private volatile Block block;

  /** Whether the block can be closed while reachable. If not, reachability is pin enough. */
  private final boolean counted;

  /** What keeps foreign memory valid. */
  private final Object owner;

  /** Holds while the block is pinned, and for good unless this has a deferral. */
  private long address;

  private final long size;

  /** Made on first use. A race makes a window twice, which is harmless. */
  private volatile ByteBuffer[] windows;

  private boolean closed;
  private boolean untracked;

  /** Writers only raise this flag, so that racing writers need no atomics and lose no update. */
  private boolean written;

  private long version;

  /** A racing write may leave it raised, which changes no result. */
  private boolean cold;

  /** Takes ownership of a fresh allocation. */
  private Memory(long address, long size, boolean counted, boolean isFresh) {
    this.root = this;
    this.address = address;
    this.size = size;
    this.counted = counted;
    this.deferral = size >= Deferral.SMALLEST_BYTES && counted ? new Deferral(this, isFresh) : null;
    this.owner = null;
    this.block = Reclaimer.track(this, address, size);
  }

  private Memory(Object owner, long address, long size) {
    this.root = this;
    this.address = address;
    this.size = size;
    this.counted = false;
    this.deferral = null;
    this.owner = owner;
    this.block = null;
    this.untracked = true;
  }

  private Memory(Memory parent, long offset, long size, boolean untracked) {
    this.root = parent.root;
    this.address = parent.address + offset;
    this.size = size;
    this.counted = parent.counted;
    this.deferral = null;
    this.owner = null;
    this.block = parent.block;
    this.untracked = untracked;
  }

  /**
   * Allocates memory aligned to 16 bytes at least.
   *
   * @throws OutOfMemoryError if it would pass the limit even after a collection
   */
  public static Memory allocate(long bytes, boolean zeroed) {
    if (bytes < 0) {
      throw new IllegalArgumentException("wanted a size of 0 bytes or more, got " + bytes);
    }
    if (bytes <= Slab.LARGEST_PIECE) {
      return Slab.carve((int) bytes);
    }
    Deferrals.keepRoom(bytes);
    boolean cold = Reclaimer.isLikelyCold(bytes);
    Memory memory = new Memory(Reclaimer.allocate(bytes, zeroed, cold), bytes, true, true);
    memory.cold = cold;
    return memory;
  }

  /** Allocates memory whose first write goes through the caches. */
  static Memory allocateToReadSoon(long bytes) {
    return new Memory(Reclaimer.allocate(bytes, false, false), bytes, true, false);
  }

  /** Allocates zeroed memory that only collection frees, so that using it needs no atomics. */
  static Memory allocateUncounted(int bytes) {
    return new Memory(Reclaimer.allocate(bytes, true, false), bytes, false, false);
  }

  /** Takes ownership of a block that the engine allocated, unless this throws. */
  static Memory adopt(long address, long bytes) {
    if (bytes == 0) {
      return allocate(0, false);
    }
    if (bytes <= Slab.LARGEST_PIECE) {
      // Copying so little costs less than to have the collector watch it.
      Memory piece = Slab.carve((int) bytes);
      NativeOps.copy(piece.address, address, bytes);
      NativeOps.free(address, bytes);
      return piece;
    }
    Deferrals.keepRoom(bytes);
    Reclaimer.reserve(bytes);
    return new Memory(address, bytes, true, false);
  }

  /** Aliases memory that the caller vouches for as long as {@code owner} is reachable. */
  public static Memory wrap(long address, long bytes, Object owner) {
    if (bytes < 0 || (address == 0 && bytes > 0)) {
      throw new IllegalArgumentException(
          "wanted memory to wrap, got " + bytes + " bytes at address " + address);
    }
    return new Memory(owner, address, bytes);
  }

  /** Aliases the whole capacity of a direct, writable buffer. */
  public static Memory wrap(ByteBuffer direct) {
    if (!direct.isDirect() || direct.isReadOnly()) {
      throw new IllegalArgumentException("wanted a direct, writable buffer, got " + direct);
    }
    return wrap(NativeOps.address(direct), direct.capacity(), direct);
  }

  /** Returns the bytes that Java has allocated and not yet freed. */
  public static long allocatedBytes() {
    return Reclaimer.allocatedBytes();
  }

  /**
   * Returns a part of this memory, which goes stale when the whole is closed. Parts may overlap, so
   * neither they nor the whole have a {@link #version} from then on.
   */
  public Memory slice(long offset, long bytes) {
    checkRange(offset, bytes);
    untrack();
    return new Memory(this, offset, bytes, true);
  }

  /** Returns a part that the caller hands out only once. */
  Memory piece(int offset, int bytes) {
    return new Memory(this, offset, bytes, false);
  }

  /** Returns the size in bytes. */
  public long size() {
    return size;
  }

  /** Returns whether this memory, or the whole that it is a part of, has been closed. */
  public boolean isClosed() {
    boolean needsBlock = deferral == null ? block != null : deferral.formula() == null;
    return closed || root.closed || (needsBlock && block.isClosed());
  }

  /** Frees the memory now, or when the calls that use it have ended. A part only goes stale. */
  @Override
  public void close() {
    if (deferral != null) {
      deferral.withdraw(false);
    }
    closed = true;
    if (root == this && counted) {
      block.close();
      Reclaimer.closedByHand(size);
    }
  }

  /**
   * Returns a number that differs from the last one if anything was written in between, or {@link
   * #UNTRACKED}. Read it before deriving a copy, and use the copy only while it is unchanged.
   */
  public synchronized long version() {
    if (untracked) {
      return UNTRACKED;
    }
    if (written) {
      written = false;
      version++;
    }
    return version;
  }

  /** Hands out the address, which is valid while this memory is reachable and open. */
  public long exposeAddress() {
    checkOpen();
    untrack();
    return address;
  }

  /** Hands out a native-order buffer, which stays valid for as long as it is reachable. */
  public ByteBuffer exposeBuffer(long offset, long bytes) {
    checkRange(offset, bytes);
    if (bytes > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "a ByteBuffer holds at most " + Integer.MAX_VALUE + " bytes, got " + bytes);
    }
    untrack();
    return leaseTo(window(offset, (int) bytes));
  }

  /**
   * Returns a buffer for the first filling of new memory, which no other thread may know yet. The
   * caller keeps this memory reachable until it has dropped the buffer.
   */
  public ByteBuffer bufferToFill(long offset, int bytes) {
    checkRange(offset, bytes);
    pin(true);
    unpin(true);
    return window(offset, bytes);
  }

  /** Lends a native-order buffer, which {@code user} must not keep. */
  public void lendBuffer(long offset, int bytes, boolean writes, Consumer<ByteBuffer> user) {
    checkRange(offset, bytes);
    pin(writes);
    try {
      user.accept(window(offset, bytes));
    } finally {
      unpin(writes);
    }
  }

  /**
   * Returns a buffer over this memory, which is then not freed, even if it is closed, until that
   * buffer and its views have been collected.
   */
  public ByteBuffer leaseTo(ByteBuffer buffer) {
    if (isClosed() || (block != null && !block.pin())) {
      throw stale();
    }
    Reclaimer.lease(buffer, block, root.owner);
    Reference.reachabilityFence(this);
    return buffer;
  }

  /** Returns the sign-extended bits of an element of 1, 2, 4 or 8 bytes. */
  public long getBits(long offset, int width) {
    checkRange(offset, width);
    pin(false);
    try {
      long position = address - root.address + offset;
      ByteBuffer window = root.windowAt(position);
      int index = (int) (position & (WINDOW_BYTES - 1));
      switch (width) {
        case Long.BYTES:
          return window.getLong(index);
        case Integer.BYTES:
          return window.getInt(index);
        case Short.BYTES:
          return window.getShort(index);
        default:
          return window.get(index);
      }
    } finally {
      unpin(false);
    }
  }

  /** Stores the low 1, 2, 4 or 8 bytes of {@code bits}. */
  public void putBits(long offset, int width, long bits) {
    checkRange(offset, width);
    pin(true);
    try {
      long position = address - root.address + offset;
      ByteBuffer window = root.windowAt(position);
      int index = (int) (position & (WINDOW_BYTES - 1));
      switch (width) {
        case Long.BYTES:
          window.putLong(index, bits);
          break;
        case Integer.BYTES:
          window.putInt(index, (int) bits);
          break;
        case Short.BYTES:
          window.putShort(index, (short) bits);
          break;
        default:
          window.put(index, (byte) bits);
      }
    } finally {
      unpin(true);
    }
  }

  /** Converts {@code count} elements of a primitive array to {@code type}, and stores them. */
  public void upload(long offset, ElementType type, Object array, int start, int count) {
    ElementType arrayType = checkTransfer(offset, type, array, start, count);
    pin(true);
    try {
      if (count > 0) {
        NativeOps.upload(array, arrayType.code(), start, count, address + offset, type.code());
      }
    } finally {
      unpin(true);
    }
  }

  /** Converts {@code count} stored elements of {@code type} into a primitive array. */
  public void download(long offset, ElementType type, Object array, int start, int count) {
    ElementType arrayType = checkTransfer(offset, type, array, start, count);
    pin(false);
    try {
      if (count > 0) {
        NativeOps.download(array, arrayType.code(), start, count, address + offset, type.code());
      }
    } finally {
      unpin(false);
    }
  }

  /** Copies bytes from other memory, or from an overlapping range of this. */
  public void copyFrom(long offset, Memory from, long fromOffset, long bytes) {
    checkRange(offset, bytes);
    from.checkRange(fromOffset, bytes);
    from.pin(false);
    try {
      pin(true);
      try {
        if (bytes > 0) {
          NativeOps.copy(address + offset, from.address + fromOffset, bytes);
        }
      } finally {
        unpin(true);
      }
    } finally {
      from.unpin(false);
    }
  }

  /** Sets bytes to zero. */
  public void zero(long offset, long bytes) {
    checkRange(offset, bytes);
    pin(true);
    try {
      if (bytes > 0) {
        NativeOps.zero(address + offset, bytes);
      }
    } finally {
      unpin(true);
    }
  }

  /** Returns the address, for use between {@link #pin} and {@link #unpin} only. */
  long address() {
    return address;
  }

  /** Returns whether this is large, not yet written, and likely to be in no processor's cache. */
  boolean isCold() {
    return cold;
  }

  void pin(boolean writes) {
    if (writes && deferral != null) {
      deferral.beforeWrite();
    }
    if (counted ? closed || !(block.pin() || pinOnceStored()) : isClosed()) {
      throw stale();
    }
  }

  private boolean pinOnceStored() {
    if (deferral != null) {
      deferral.store(false);
    }
    return block.pin();
  }

  @SuppressWarnings("ReachabilityFenceUsage") // Every caller is a finally block.
  void unpin(boolean wrote) {
    if (wrote) {
      written = true;
      cold = false;
    }
    if (counted) {
      block.unpin();
    }
    Reference.reachabilityFence(this);
  }

  /** Gives up the block for a {@link Deferral}, or returns false if it is in use. */
  boolean vacate() {
    if (!block.closeIfIdle()) {
      return false;
    }
    windows = null;
    written = true;
    cold = false;
    return true;
  }

  /** Takes a new block, which {@code fill} writes before anything else can pin it. */
  void occupy(boolean pastCaches, Consumer<Memory> fill) {
    Memory place = wrap(Reclaimer.allocate(size, false, pastCaches), size, null);
    Block taken = Reclaimer.track(this, place.address, size);
    place.cold = pastCaches;
    try {
      fill.accept(place);
    } catch (RuntimeException | Error e) {
      taken.close();
      throw e;
    }
    address = place.address;
    block = taken;
  }

  /** From now on anything may read and write this unseen. */
  private void untrack() {
    untracked = true;
    if (deferral != null) {
      deferral.withdraw(true);
    }
  }

  void checkRange(long offset, long bytes) {
    if (offset < 0 || bytes < 0 || bytes > size - offset) {
      throw new IndexOutOfBoundsException(
          "wanted a range within " + size + " bytes, got " + bytes + " at offset " + offset);
    }
  }

  private void checkOpen() {
    if (isClosed()) {
      throw stale();
    }
  }

  private static IllegalStateException stale() {
    return new IllegalStateException(
        "this memory was released by close(), or with the workspace that it came from");
  }

  private ElementType checkTransfer(
      long offset, ElementType type, Object array, int start, int count) {
    ElementType arrayType = ElementType.ofArray(array);
    if (type == ElementType.UTF8) {
      throw new IllegalArgumentException("wanted a numeric or boolean type, got UTF8");
    }
    int length = Array.getLength(array);
    if (start < 0 || count < 0 || count > length - start) {
      throw new IndexOutOfBoundsException(
          "wanted a range within " + length + " elements, got " + count + " at index " + start);
    }
    checkRange(offset, (long) count * type.width());
    return arrayType;
  }

  private ByteBuffer window(long offset, int bytes) {
    ByteBuffer buffer =
        bytes == 0 ? ByteBuffer.allocateDirect(0) : NativeOps.window(address + offset, bytes);
    return buffer.order(ByteOrder.nativeOrder());
  }

  private ByteBuffer windowAt(long position) {
    ByteBuffer[] known = windows;
    return (known == null ? openWindows() : known)[(int) (position >>> WINDOW_SHIFT)];
  }

  private ByteBuffer[] openWindows() {
    ByteBuffer[] opened = new ByteBuffer[(int) ((size - 1) >>> WINDOW_SHIFT) + 1];
    for (int i = 0; i < opened.length; i++) {
      long start = i * WINDOW_BYTES;
      // Windows overlap by a word, so that no element straddles two.
      int bytes = (int) Math.min(size - start, WINDOW_BYTES + Long.BYTES);
      opened[i] = window(start, bytes);
    }
    windows = opened;
    return opened;
  }
}
