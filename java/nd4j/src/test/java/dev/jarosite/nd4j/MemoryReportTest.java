package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.nativeblas.NativeOpsHolder;

/** DL4J's reports on memory read JavaCPP's total. */
class MemoryReportTest {
  @Test
  void theTextOfACrashReportCountsArrays() {
    DenseLayer layer = new DenseLayer.Builder().nIn(2).nOut(2).build();
    MultiLayerNetwork network =
        new MultiLayerNetwork(new NeuralNetConfiguration.Builder().list().layer(layer).build());
    network.init();
    try (INDArray held = Nd4j.createUninitialized(DataType.INT8, 50 << 20)) {
      String report = network.memoryInfo(1, InputType.feedForward(2));
      Matcher total = Pattern.compile("Current Bytes.*\\((\\d+)\\)").matcher(report);
      assertTrue(total.find(), report);
      assertTrue(Long.parseLong(total.group(1)) >= held.length(), report);
    }
  }

  @Test
  void javaCppKeepsRoomForItsOwnPointers() {
    try (INDArray held = Nd4j.createUninitialized(DataType.INT8, Pointer.maxBytes())) {
      NativeOpsHolder.getInstance().getDeviceNativeOps().getAvailableDevices();
      assertTrue(Pointer.totalBytes() >= held.length() / 2);
      try (BytePointer own = new BytePointer(held.length() / 4)) {
        assertEquals(held.length() / 4, own.capacity());
      }
    }
  }
}
