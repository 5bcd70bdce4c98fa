package dev.jarosite.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class CallsTest {
  @TestFactory
  Stream<DynamicTest> callsReturnAndThrowTheSame() {
    Map<String, String> theirs = dev.jarosite.oracle.tensorflow.Calls.outcomes();
    Map<String, String> ours = dev.jarosite.oracle.jarosite.Calls.outcomes();
    return theirs.keySet().stream()
        .map(call -> dynamicTest(call, () -> assertEquals(theirs.get(call), ours.get(call))));
  }
}
