package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import java.nio.ByteBuffer;
import org.bytedeco.javacpp.BooleanPointer;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.ShortPointer;
import org.bytedeco.javacpp.indexer.Bfloat16Indexer;
import org.bytedeco.javacpp.indexer.BooleanIndexer;
import org.bytedeco.javacpp.indexer.ByteIndexer;
import org.bytedeco.javacpp.indexer.DoubleIndexer;
import org.bytedeco.javacpp.indexer.FloatIndexer;
import org.bytedeco.javacpp.indexer.HalfIndexer;
import org.bytedeco.javacpp.indexer.Indexer;
import org.bytedeco.javacpp.indexer.IntIndexer;
import org.bytedeco.javacpp.indexer.LongIndexer;
import org.bytedeco.javacpp.indexer.ShortIndexer;
import org.bytedeco.javacpp.indexer.UByteIndexer;
import org.bytedeco.javacpp.indexer.UIntIndexer;
import org.bytedeco.javacpp.indexer.UShortIndexer;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;

/** JavaCPP's views of native memory. Only callers who ask for one load JavaCPP's natives. */
public final class Pointers {
  private Pointers() {}

  /** Returns an untyped pointer, with its capacity in elements. */
  static PagedPointer untyped(Memory memory, long capacity) {
    return at(memory.exposeAddress(), capacity);
  }

  /**
   * Returns a pointer of the class that stock uses for a type, which keeps the memory from
   * collection. ND4J's serializers read arrays through such a pointer's buffer, so that also
   * outlasts a {@code close()}.
   */
  public static Pointer typed(Memory memory, ElementType type, long first, long count) {
    Pointer start = at(memory.exposeAddress() + first * type.width(), count);
    switch (type.width()) {
      case Long.BYTES:
        return type.isFloating() ? doubles(start, memory) : longs(start, memory);
      case Integer.BYTES:
        return type.isFloating() ? floats(start, memory) : ints(start, memory);
      case Short.BYTES:
        return shorts(start, memory);
      default:
        return type == ElementType.BOOL ? booleans(start, memory) : bytes(start, memory);
    }
  }

  /** Aliases the elements from a pointer's position on. */
  public static Memory wrap(Pointer pointer, long bytes) {
    long skipped = pointer.position() == 0 ? 0 : pointer.position() * pointer.sizeof();
    return Memory.wrap(pointer.address() + skipped, bytes, pointer);
  }

  /** Returns an indexer over a pointer that {@link #typed} made. */
  public static Indexer indexer(Pointer pointer, ElementType type) {
    switch (type) {
      case DOUBLE:
        return DoubleIndexer.create((DoublePointer) pointer);
      case FLOAT:
        return FloatIndexer.create((FloatPointer) pointer);
      case HALF:
        return HalfIndexer.create((ShortPointer) pointer);
      case BFLOAT16:
        return Bfloat16Indexer.create((ShortPointer) pointer);
      case INT64:
      case UINT64:
        return LongIndexer.create((LongPointer) pointer);
      case INT32:
        return IntIndexer.create((IntPointer) pointer);
      case UINT32:
        return UIntIndexer.create((IntPointer) pointer);
      case INT16:
        return ShortIndexer.create((ShortPointer) pointer);
      case UINT16:
        return UShortIndexer.create((ShortPointer) pointer);
      case UINT8:
        return UByteIndexer.create((BytePointer) pointer);
      case BOOL:
        return BooleanIndexer.create((BooleanPointer) pointer);
      default:
        return ByteIndexer.create((BytePointer) pointer);
    }
  }

  private static PagedPointer at(long address, long capacity) {
    return new PagedPointer(new PagedPointer(address), capacity);
  }

  private static Pointer doubles(Pointer start, Memory memory) {
    return new DoublePointer(start) {
      @Override
      public ByteBuffer asByteBuffer() {
        return memory.leaseTo(super.asByteBuffer());
      }
    };
  }

  private static Pointer floats(Pointer start, Memory memory) {
    return new FloatPointer(start) {
      @Override
      public ByteBuffer asByteBuffer() {
        return memory.leaseTo(super.asByteBuffer());
      }
    };
  }

  private static Pointer longs(Pointer start, Memory memory) {
    return new LongPointer(start) {
      @Override
      public ByteBuffer asByteBuffer() {
        return memory.leaseTo(super.asByteBuffer());
      }
    };
  }

  private static Pointer ints(Pointer start, Memory memory) {
    return new IntPointer(start) {
      @Override
      public ByteBuffer asByteBuffer() {
        return memory.leaseTo(super.asByteBuffer());
      }
    };
  }

  private static Pointer shorts(Pointer start, Memory memory) {
    return new ShortPointer(start) {
      @Override
      public ByteBuffer asByteBuffer() {
        return memory.leaseTo(super.asByteBuffer());
      }
    };
  }

  private static Pointer bytes(Pointer start, Memory memory) {
    return new BytePointer(start) {
      @Override
      public ByteBuffer asByteBuffer() {
        return memory.leaseTo(super.asByteBuffer());
      }
    };
  }

  private static Pointer booleans(Pointer start, Memory memory) {
    return new BooleanPointer(start) {
      @Override
      public ByteBuffer asByteBuffer() {
        return memory.leaseTo(super.asByteBuffer());
      }
    };
  }
}
