package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMActivations;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDataFormat;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDirectionMode;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMLayerConfig;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.LSTMLayerWeights;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** What goes into SameDiff's files comes out again. */
class SavedGraphsTest {
  @ParameterizedTest
  @EnumSource(
      names = {"COMPRESSED", "UNKNOWN"},
      mode = EnumSource.Mode.EXCLUDE)
  void constantsOfEveryTypeAndLayoutSurvive(DataType type) throws IOException {
    INDArray values =
        type == DataType.UTF8
            ? Nd4j.create(List.of("", "b", "año", "d", "", "f"), 2, 3)
            : Nd4j.createFromArray(0, 1.5, 100, 300, 65000, 4e9).reshape(2, 3).castTo(type);
    INDArray single = type == DataType.UTF8 ? Nd4j.scalar("") : Nd4j.scalar(3).castTo(type);
    for (INDArray array :
        List.of(
            values,
            values.dup('f'),
            values.transpose(),
            values.getColumn(1),
            single,
            Nd4j.create(type, 0, 2))) {
      SameDiff sd = SameDiff.create();
      sd.identity("copy", sd.constant("stored", array));
      SameDiff twice = reloaded(reloaded(sd));
      for (INDArray got :
          List.of(twice.outputSingle(Map.of(), "copy"), twice.getArrForVarName("stored"))) {
        assertEquals(type, got.dataType());
        assertArrayEquals(array.shape(), got.shape());
        assertEquals(array.toString(), got.toString());
      }
    }
  }

  /** Each bit adds one of the optional inputs. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 4, 8, 12, 16, 31})
  void anLstmLayerSurvivesAndHasItsGradient(int inputs) throws IOException {
    SameDiff sd = SameDiff.create();
    LSTMLayerWeights weights =
        LSTMLayerWeights.builder()
            .weights(sd.var("w", wave(2, 12)))
            .rWeights(sd.var(wave(3, 12)))
            .bias((inputs & 1) == 0 ? null : sd.var(wave(12)))
            .peepholeWeights((inputs & 16) == 0 ? null : sd.var(wave(9)))
            .build();
    LSTMLayerConfig settings =
        LSTMLayerConfig.builder()
            .lstmdataformat(LSTMDataFormat.NTS)
            .directionMode(LSTMDirectionMode.FWD)
            .gateAct(LSTMActivations.SIGMOID)
            .cellAct(LSTMActivations.TANH)
            .outAct(LSTMActivations.TANH)
            .retFullSequence(true)
            .retLastH(false)
            .retLastC(false)
            .build();
    SDVariable lengths = (inputs & 2) == 0 ? null : sd.constant(Nd4j.createFromArray(4, 2));
    SDVariable hidden = (inputs & 4) == 0 ? null : sd.var(wave(2, 3));
    SDVariable memory = (inputs & 8) == 0 ? null : sd.var(wave(2, 3).mul(-2));
    SDVariable x = sd.constant(wave(2, 4, 2));
    sd.rnn().lstmLayer(x, memory, hidden, lengths, weights, settings)[0].sum("loss").markAsLoss();

    SameDiff loaded = reloaded(reloaded(sd));
    double before = loss(sd);
    assertEquals(before, loss(loaded), 1e-12);
    double gradient = loaded.calculateGradients(Map.of(), "w").get("w").getDouble(1, 7);
    INDArray weight = sd.getArrForVarName("w");
    weight.putScalar(1, 7, weight.getDouble(1, 7) + 1e-7);
    assertEquals((loss(sd) - before) / 1e-7, gradient, 1e-5);
  }

  private static double loss(SameDiff sd) {
    return sd.outputSingle(Map.of(), "loss").getDouble(0);
  }

  private static INDArray wave(long... shape) {
    long count = Nd4j.create(shape).length();
    return Transforms.sin(Nd4j.arange(1, count + 1).castTo(DataType.DOUBLE).mul(7)).reshape(shape);
  }

  private static SameDiff reloaded(SameDiff sd) throws IOException {
    return SameDiff.fromFlatBuffers(sd.asFlatBuffers(true));
  }
}
