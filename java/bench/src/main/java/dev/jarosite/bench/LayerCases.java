package dev.jarosite.bench;

import dev.jarosite.bench.Case.Work;

/** The ops that layers, losses, updaters and image pipelines are made of. */
final class LayerCases extends CaseTable {
  private static final String FIRST = "f32[8,32,S,S]";
  private static final String LAST = "f32[8,S,S,32]";

  /** A 3 x 3 window with same padding. The layout of the images comes next. */
  private static final String SAME = " i=3,3,1,1,0,0,1,1,1,";

  /** A 2 x 2 window with stride 2. The layout of the images comes next. */
  private static final String HALVING = " i=2,2,2,2,0,0,1,1,0,0,";

  LayerCases() {
    convolutions();
    pooling();
    normalisation();
    training();
    sequences();
    images();
  }

  private void convolutions() {
    String weights = " f32[3,3,32,32]";
    String depthwise = " f32[3,3,32,1]";
    family("convolution", Work.CONVOLUTION);
    op("conv2d", FIRST + weights + SAME + 0, "conv(a, b)");
    op("conv2d-last", LAST + weights + SAME + 1, "conv(first(a), b)");
    op("conv2d-double", "f64[8,32,S,S] f64[3,3,32,32]" + SAME + 0, "conv(a, b)");
    op("conv2d-colours", "f32[8,3,S,S] f32[3,3,3,32]" + SAME + 0, "conv(a, b)");
    op("conv2d-pointwise", FIRST + " f32[1,1,32,64] i=1,1,1,1,0,0,1,1,0,0", "conv(a, b)");
    op("conv1d", "f32[8,32,N] f32[5,32,32] i=5,1,0,1,0,0", "fn.conv1d(a, b.permute(2, 1, 0))");
    op(
        "conv3dnew",
        "f32[2,8,6,S,S] f32[3,3,3,8,16] i=3,3,3,1,1,1,0,0,0,1,1,1,0,0",
        "fn.conv3d(a, b.permute(4, 3, 0, 1, 2))");
    family("convolution", Work.OTHER);
    op("conv2d_bp", FIRST + weights + " " + FIRST + SAME + 0, "conv_back(a, b, c)");
    op(
        "conv2d_bp-last",
        LAST + weights + " " + LAST + SAME + 1,
        "conv_back(first(a), b, first(c))");
    op("depthwise_conv2d", FIRST + depthwise + SAME + 0, "conv(a, b.transpose(2, 3))");
    op("depthwise_conv2d-last", LAST + depthwise + SAME + 1, "conv(first(a), b.transpose(2, 3))");
    op(
        "depthwise_conv2d_bp",
        FIRST + depthwise + " " + FIRST + SAME + 0,
        "conv_back(a, b.transpose(2, 3), c)");
    op(
        "deconv2d",
        "f32[8,32,H,H] f32[2,2,32,32] i=2,2,2,2,0,0,1,1,0,0",
        "fn.conv_transpose2d(a, b.permute(3, 2, 0, 1), stride=2)");
    op("im2col", "f32[8,4,S,S] i=3,3,1,1,0,0,1,1,0", "fn.unfold(a, 3)");
  }

  private void pooling() {
    family("pooling", Work.TRAFFIC);
    op("maxpool2d", FIRST + HALVING + 0, "fn.max_pool2d(a, 2)");
    op("maxpool2d-last", LAST + HALVING + 1, "fn.max_pool2d(first(a), 2)");
    op("maxpool2d_bp", FIRST + " f32[8,32,H,H]" + HALVING + 0);
    op("maxpool2d_bp-last", LAST + " f32[8,H,H,32]" + HALVING + 1);
    op("avgpool2d", FIRST + SAME + "0,0", "fn.avg_pool2d(a, 3, 1, 1, count_include_pad=False)");
    op("avgpool2d-last", LAST + HALVING + 1, "fn.avg_pool2d(first(a), 2)");
    op("avgpool2d_bp", FIRST + " f32[8,32,H,H]" + HALVING + 0);
    op("upsampling2d", "f32[8,32,H,H] i=2,2,1", "fn.interpolate(a, scale_factor=2)");
  }

  private void normalisation() {
    String statistics = " f32[32] f32[32]~0.5..2 f32[32] f32[32]";
    family("normalisation", Work.TRAFFIC);
    op("softmax", "f32[N,N] i=1", "a.softmax(1)");
    op("softmax-columns", "f32[N,N] i=0", "a.softmax(0)");
    op("softmax-short", "f32[N,S,10] i=2", "a.softmax(2)");
    op("softmax_bp", "f32[N,N] f32[N,N] i=1");
    op("log_softmax", "f32[N,N]~-1..1 i=1", "a.log_softmax(1)");
    op("batchnorm", FIRST + statistics + " i=1,1,1 t=1e-5", "fn.batch_norm(a, b, c, d, e)");
    op("batchnorm_bp", FIRST + statistics + " " + FIRST + " i=1,1,1 t=1e-5");
    op("layer_norm", "f32[N,N] f32[N] f32[N] i=1", "fn.layer_norm(a, (N,), b, c)");
    op("layer_norm_bp", "f32[N,N] f32[N] f32[N] f32[N,N] i=1");
    op("lrn", LAST + " i=2 t=1,0.5,0.75", "fn.local_response_norm(first(a), 5, 2.5)");
    op("clipbynorm", "f32[N,N] i=1 t=1", "a.renorm(2, 0, 1)");
  }

  private void training() {
    String scored = "f32[N,N] f32[]=1 f32[N,N]~0..1 i=1";
    family("training", Work.TRAFFIC);
    op("adam_updater", "f32[N,N] f32[N,N]~0..1 f32[N,N] i=3 t=0.001,0.9,0.999,1e-8");
    op("nesterovs_updater", "f32[N,N] f32[N,N] t=0.1,0.9");
    op("relu_bp", "f32[N,N] f32[N,N]", "torch.ops.aten.threshold_backward(b, a, 0)");
    op("softmax_cross_entropy_loss", scored + " t=0", "fn.cross_entropy(a, c)");
    op("softmax_cross_entropy_loss_grad", scored + " t=0");
    op("sigm_cross_entropy_loss", scored + " t=0", "fn.binary_cross_entropy_with_logits(a, c)");
    op("mean_sqerr_loss", scored, "fn.mse_loss(a, c)");
    op("barnes_gains", "f32[N,N]~0..1 f32[N,N] f32[N,N]");
    op("fake_quant_with_min_max_vars", "f32[N,N] f32[]=-1 f32[]=1.5");
  }

  private void sequences() {
    String small = "~-0.1..0.1 ";
    family("sequences", Work.OTHER);
    op(
        "lstmLayer",
        "f32[S,16,64] f32[64,400]"
            + small
            + "f32[100,400]"
            + small
            + "i=0,0,2,0,0 t=0 b=0,0,0,0,0,1,0,0");
    op("gru", "f32[S,16,64] f32[16,100] f32[64,300]" + small + "f32[100,300]" + small + "f32[300]");
    op("sru", "f32[16,64,S] f32[192,64]" + small + "f32[128] f32[16,64]");
    op(
        "dot_product_attention",
        "f32[8,32,M] f32[8,32,M] f32[8,32,M] i=1,0",
        "fn.scaled_dot_product_attention(a.mT, b.mT, c.mT)");
    op("ctc_loss", "i32[2,3]~1..20 f32[2,M,20]~-3..0 i32[2]=3,2 i32[2]=M,M i=0");
  }

  private void images() {
    String image = "f32[1,Q,Q,3]~0..1";
    family("images", Work.OTHER);
    op("resize_bilinear", image + " i=N,N", "fn.interpolate(first(a), (N, N), mode='bilinear')");
    op("resize_nearest_neighbor", image + " i=N,N", "fn.interpolate(first(a), (N, N))");
    op("resize_bicubic", image + " i32[2]=N,N", "fn.interpolate(first(a), (N, N), mode='bicubic')");
    op("resize_area", "f32[1,N,N,3]~0..1 i32[2]=Q,Q", "fn.adaptive_avg_pool2d(first(a), Q)");
    op("crop_and_resize", image + " f32[8,4]~0..1 i32[8]~0..1 i32[2]=Q,Q i=0");
    op("rgb_to_hsv", "f32[N,Q,3]~0..1");
    op("adjust_contrast_v2", "f32[1,N,Q,3]~0..1 f32[]=0.5");
    op("extract_image_patches", image + " i=3,3,1,1,1,1,0");
    op("non_max_suppression", "f32[N,4]~0..1 f32[N]~0..1 i=10 t=0.5");
  }
}
