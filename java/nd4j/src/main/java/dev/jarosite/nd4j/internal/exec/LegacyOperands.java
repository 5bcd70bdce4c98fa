package dev.jarosite.nd4j.internal.exec;

import dev.jarosite.internal.Call;
import dev.jarosite.nd4j.internal.array.Operands;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.RandomOp;

/** The x, y and z of a legacy op, which come from a context if there is one, or else the op. */
final class LegacyOperands {
  final INDArray x;
  final INDArray y;

  /** Null if the op holds its own arrays. */
  final OpContext context;

  private final org.nd4j.linalg.api.ops.Op op;
  private INDArray z;

  LegacyOperands(org.nd4j.linalg.api.ops.Op op, OpContext context) {
    this.op = op;
    this.context = context;
    x = Operands.decompressed(context == null ? op.x() : context.getInputArray(0));
    y = Operands.decompressed(context == null ? op.y() : context.getInputArray(1));
    z = Operands.decompressed(context == null ? op.z() : context.getOutputArray(0));
    if (op instanceof RandomOp ? z == null : x == null) {
      throw new IllegalArgumentException(op.opName() + ": wanted an array to work on, got null");
    }
  }

  /** Returns the output, or null if there is none yet. */
  INDArray z() {
    return z;
  }

  /** Stores a new output where the caller will look for it. */
  void setZ(INDArray output) {
    z = output;
    if (context == null) {
      op.setZ(output);
    } else {
      context.setOutputArray(0, output);
    }
  }

  /** Adds the output to a call, and runs it. */
  INDArray finish(Call call) {
    byte[][] text = Operands.output(call, z).execute();
    if (text != null) {
      Operands.storeText(text, List.of(z));
    }
    return z;
  }
}
