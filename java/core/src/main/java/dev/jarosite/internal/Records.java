package dev.jarosite.internal;

import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The arguments of a {@link Call}, read back from its frame. Only calls on large arrays pay that.
 */
final class Records {
  /** The operands that have memory. */
  final List<View> inputs = new ArrayList<>();

  final List<View> outputs = new ArrayList<>();
  final List<Double> floats = new ArrayList<>();

  private final LongBuffer words;

  /** Where the address of each input and of each output stands. */
  private final List<Integer> inputPlaces = new ArrayList<>();

  private final List<Integer> outputPlaces = new ArrayList<>();
  private boolean areAllListed = true;

  /** Takes the memories as the call keeps them. */
  Records(LongBuffer words, int count, Memory[] memories, boolean changesInputs) {
    this.words = words;
    int front = 0;
    int back = memories.length;
    for (int at = Call.HEADER_WORDS; at < count; ) {
      long tag = words.get(at++);
      int role = (byte) tag;
      if (role != Call.INPUT && role != Call.OUTPUT) {
        if (role == Call.FLOAT) {
          floats.add(Double.longBitsToDouble(words.get(at)));
        }
        at++;
        continue;
      }
      ElementType type = ElementType.ofCode((byte) (tag >> 8));
      int rank = (char) (tag >> 16);
      if ((tag & Call.HELD) == 0) {
        areAllListed = false;
      } else {
        Memory memory = memories[role == Call.OUTPUT || changesInputs ? --back : front++];
        (role == Call.INPUT ? inputs : outputs).add(viewAt(at, memory, type, rank));
        (role == Call.INPUT ? inputPlaces : outputPlaces).add(at);
      }
      at += 2 + 2 * rank + (type == ElementType.UTF8 ? 2 : 0);
    }
  }

  private View viewAt(int place, Memory memory, ElementType type, int rank) {
    long[] shape = new long[rank];
    long[] strides = new long[rank];
    words.duplicate().position(place + 2).get(shape).get(strides);
    return new View(memory, type, memory.size() - words.get(place + 1), shape, strides);
  }

  /** Returns whether every operand has memory. */
  boolean areAllListed() {
    return areAllListed;
  }

  /** Writes the addresses again, once the memories are pinned and so cannot move. */
  void locate() {
    locate(inputs, inputPlaces);
    locate(outputs, outputPlaces);
  }

  private void locate(List<View> views, List<Integer> places) {
    for (int i = 0; i < views.size(); i++) {
      words.put(places.get(i), views.get(i).memory.address() + views.get(i).offset);
    }
  }
}
