package dev.jarosite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.deeplearning4j.datasets.iterator.ExistingDataSetIterator;
import org.deeplearning4j.earlystopping.EarlyStoppingConfiguration;
import org.deeplearning4j.earlystopping.EarlyStoppingResult;
import org.deeplearning4j.earlystopping.saver.InMemoryModelSaver;
import org.deeplearning4j.earlystopping.scorecalc.DataSetLossCalculator;
import org.deeplearning4j.earlystopping.termination.MaxEpochsTerminationCondition;
import org.deeplearning4j.earlystopping.trainer.EarlyStoppingTrainer;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.ElementWiseVertex;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.AutoEncoder;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.objdetect.Yolo2OutputLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.conf.layers.variational.VariationalAutoencoder;
import org.deeplearning4j.nn.conf.ocnn.OCNNOutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.transferlearning.FineTuneConfiguration;
import org.deeplearning4j.nn.transferlearning.TransferLearning;
import org.deeplearning4j.nn.weights.WeightInit;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.evaluation.classification.ROC;
import org.nd4j.evaluation.regression.RegressionEvaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.learning.config.AMSGrad;
import org.nd4j.linalg.learning.config.AdaDelta;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.AdaMax;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nadam;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.RmsProp;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** DL4J's layers, updaters and ways to train. */
final class NetworkCases {
  /** Errors add up over the steps of training. */
  private static final double TOLERANCE = 3e-4;

  private NetworkCases() {}

  static List<Case> all() {
    List<Case> cases = new ArrayList<>();
    for (Network network : Networks.all()) {
      if (!network.runsOnStock) {
        continue;
      }
      // Floats take DL4J's fused ops on Jarosite, and doubles its composed code.
      for (DataType type : List.of(DataType.FLOAT, DataType.DOUBLE)) {
        cases.add(
            Case.same(network.name + " " + type, in -> train(in, network, type, new Sgd(0.1))));
      }
    }
    Network dense = Networks.all().get(0);
    for (IUpdater updater :
        List.of(
            new Adam(),
            new AdaMax(),
            new AdaDelta(),
            new AdaGrad(),
            new AMSGrad(),
            new Nadam(),
            new Nesterovs(),
            new RmsProp())) {
      cases.add(
          Case.same(
              updater.getClass().getSimpleName(),
              in -> train(in, dense, DataType.DOUBLE, updater)));
    }
    for (OptimizationAlgorithm solver : OptimizationAlgorithm.values()) {
      cases.add(Case.same(solver.name(), in -> solve(in, solver)));
    }
    cases.add(Case.same("graph with masks", NetworkCases::graphWithMasks));
    cases.add(Case.same("transfer learning", in -> transfer(in, dense)));
    cases.add(Case.same("early stopping", in -> stopEarly(in, dense)));
    cases.add(Case.same("changing image sizes", NetworkCases::changingSizes));
    cases.add(
        Case.same(
            "pretraining an autoencoder",
            in ->
                pretrain(
                    in, new AutoEncoder.Builder().nIn(4).nOut(3).corruptionLevel(0.2).build())));
    cases.add(
        Case.same(
            "pretraining a variational autoencoder",
            in ->
                pretrain(
                    in,
                    new VariationalAutoencoder.Builder()
                        .nIn(4)
                        .nOut(2)
                        .encoderLayerSizes(3)
                        .decoderLayerSizes(3)
                        .build())));
    cases.add(Case.same("one-class output", NetworkCases::oneClass));
    cases.add(Case.same("YOLO output", NetworkCases::yolo));
    return cases.stream().map(each -> each.within(TOLERANCE)).collect(Collectors.toList());
  }

  private static Object train(Inputs in, Network spec, DataType type, IUpdater updater) {
    MultiLayerNetwork network = spec.build(type, updater);
    return train(network, spec.data(in, network));
  }

  private static Object train(MultiLayerNetwork network, DataSet data) {
    INDArray before = network.output(data.getFeatures().dup());
    for (int step = 0; step < 2; step++) {
      network.fit(data.getFeatures().dup(), data.getLabels().dup());
    }
    return List.of(
        before, network.score(), network.params().ravel(), network.output(data.getFeatures()));
  }

  private static NeuralNetConfiguration.Builder configuration() {
    return new NeuralNetConfiguration.Builder()
        .seed(7)
        .updater(new Sgd(0.1))
        .activation(Activation.TANH);
  }

  private static MultiLayerNetwork started(NeuralNetConfiguration.ListBuilder layers) {
    MultiLayerNetwork network = new MultiLayerNetwork(layers.build());
    network.init();
    return network;
  }

  private static Object solve(Inputs in, OptimizationAlgorithm solver) {
    MultiLayerNetwork network =
        started(
            configuration()
                .dataType(DataType.DOUBLE)
                .optimizationAlgo(solver)
                .list(new OutputLayer.Builder(LossFunction.MSE).nIn(4).nOut(2).build()));
    return train(network, new DataSet(in.of("f64[5,4]"), in.of("f64[5,2]~-1..1")));
  }

  private static Object graphWithMasks(Inputs in) {
    ComputationGraph graph =
        new ComputationGraph(
            configuration()
                .graphBuilder()
                .addInputs("in")
                .addLayer("left", new LSTM.Builder().nOut(3).build(), "in")
                .addLayer("right", new SimpleRnn.Builder().nOut(3).build(), "in")
                .addVertex(
                    "largest", new ElementWiseVertex(ElementWiseVertex.Op.Max), "left", "right")
                .addVertex("both", new MergeVertex(), "left", "largest")
                .addLayer(
                    "out",
                    new RnnOutputLayer.Builder().nOut(2).activation(Activation.SOFTMAX).build(),
                    "both")
                .setOutputs("out")
                .setInputTypes(InputType.recurrent(2))
                .build());
    graph.init();
    INDArray mask = in.of("f32[2,3]=1,1,0,1,1,1");
    DataSet data =
        new DataSet(in.of("f32[2,2,3]"), in.of("f32[2,2,3]=1,0,1,0,1,0,0,0,1,1,1,0"), mask, mask);
    graph.fit(data);
    Evaluation classes = new Evaluation();
    ROC curve = new ROC();
    RegressionEvaluation errors = new RegressionEvaluation();
    graph.doEvaluation(
        new ExistingDataSetIterator(List.of(data)), new IEvaluation<?>[] {classes, curve, errors});
    return List.of(
        graph.params().ravel(),
        classes.confusionMatrix(),
        curve.calculateAUC(),
        errors.averageMeanSquaredError());
  }

  private static Object transfer(Inputs in, Network spec) {
    MultiLayerNetwork tuned =
        new TransferLearning.Builder(spec.build(DataType.FLOAT, new Sgd(0.1)))
            .fineTuneConfiguration(new FineTuneConfiguration.Builder().seed(3).build())
            .setFeatureExtractor(1)
            .nOutReplace(2, 3, WeightInit.XAVIER)
            .build();
    return train(tuned, spec.data(in, tuned));
  }

  private static Object stopEarly(Inputs in, Network spec) {
    MultiLayerNetwork network = spec.build(DataType.FLOAT, new Sgd(0.1));
    List<DataSet> data = List.of(spec.data(in, network));
    EarlyStoppingConfiguration<MultiLayerNetwork> stopping =
        new EarlyStoppingConfiguration.Builder<MultiLayerNetwork>()
            .epochTerminationConditions(new MaxEpochsTerminationCondition(4))
            .scoreCalculator(new DataSetLossCalculator(new ExistingDataSetIterator(data), true))
            .modelSaver(new InMemoryModelSaver<>())
            .build();
    EarlyStoppingResult<MultiLayerNetwork> result =
        new EarlyStoppingTrainer(stopping, network, new ExistingDataSetIterator(data)).fit();
    return List.of(result.getBestModelEpoch(), result.getBestModel().params().ravel());
  }

  private static Object pretrain(Inputs in, Layer layer) {
    MultiLayerNetwork network = started(configuration().list(layer));
    network.pretrainLayer(0, in.of("f32[5,4]~0..1").dup());
    return network.params().ravel();
  }

  /** DL4J's fused layers keep the arguments of their first call, padding included. */
  private static Object changingSizes(Inputs in) {
    MultiLayerNetwork network =
        started(
            configuration()
                .convolutionMode(ConvolutionMode.Same)
                .list(
                    new ConvolutionLayer.Builder(3, 3).stride(2, 2).nIn(2).nOut(2).build(),
                    new BatchNormalization.Builder().nIn(2).nOut(2).build(),
                    new SubsamplingLayer.Builder(PoolingType.AVG).kernelSize(3, 3).build(),
                    new GlobalPoolingLayer.Builder(PoolingType.SUM).build(),
                    new LossLayer.Builder(LossFunction.MSE).build()));
    return List.of(
        train(network, new DataSet(in.of("f32[3,2,6,6]"), in.of("f32[3,2]"))),
        train(network, new DataSet(in.of("f32[2,2,9,7]"), in.of("f32[2,2]"))));
  }

  private static Object oneClass(Inputs in) {
    MultiLayerNetwork network =
        started(
            configuration()
                .list(
                    new DenseLayer.Builder().nIn(4).nOut(3).build(),
                    new OCNNOutputLayer.Builder().nIn(3).hiddenLayerSize(2).build()));
    return train(network, new DataSet(in.of("f32[5,4]"), in.of("f32[5,2]=1")));
  }

  private static Object yolo(Inputs in) {
    MultiLayerNetwork network =
        started(
            configuration()
                .list(
                    new ConvolutionLayer.Builder(1, 1).nIn(2).nOut(7).build(),
                    new Yolo2OutputLayer.Builder()
                        .boundingBoxPriors(in.of("f32[1,2]=1,1.5"))
                        .build()));
    // One box, of the first of two classes, in the first of two cells.
    INDArray labels = in.of("f32[1,6,1,2]=0.1,0,0.2,0,0.9,0,0.8,0,1,0,0,0");
    return train(network, new DataSet(in.of("f32[1,2,1,2]"), labels));
  }
}
