package dev.jarosite.nd4j.internal.training;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

/** The methods of {@code Trainer}, for one kind of model. */
public interface Fitter {
  void fit(MultiDataSet batch);

  void fit(MultiDataSetIterator batches, int epochs);

  double score();

  INDArray[] output(INDArray[] features, INDArray[] masks);
}
