package dev.jarosite.horn.internal;

import java.io.IOException;
import java.util.List;

/** Where a job's examples are. */
public interface TrainingSet {
  /** Checks every example, and brings them into this JVM in order. */
  List<float[]> readAll(ExampleFormat format) throws IOException;
}
