package dev.jarosite.horn.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** The place of a job's model. Its {@code toString} is what messages call it. */
public interface ModelStore {
  /** Writes the new contents, and leaves the stream open. */
  interface Contents {
    void writeTo(OutputStream out) throws IOException;
  }

  /** Reads a stream of so many bytes, and leaves it open. */
  interface Parser<T> {
    T parse(InputStream in, long size) throws IOException;
  }

  /** Makes the model's folder, and throws if {@link #replace} is bound to fail. */
  void prepare() throws IOException;

  /** Returns whether a model has been saved here. */
  boolean exists() throws IOException;

  /** Returns what a parser makes of the model. */
  <T> T read(Parser<T> parser) throws IOException;

  /** Saves a model with the permissions of the last. A kill or a failure leaves one of the two. */
  void replace(Contents contents) throws IOException;
}
