package dev.jarosite.bench;

import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import dev.jarosite.bench.Case.Work;
import java.util.function.Function;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Arithmetic, reductions, copies, indexing, draws and linear algebra. */
final class ArrayCases extends CaseTable {
  private static final String ONE = "f32[N,N]";
  private static final String TWO = "f32[N,N] f32[N,N]";

  ArrayCases() {
    arithmetic();
    functions();
    reductions();
    copies();
    indexing();
    draws();
    products();
    decompositions();
  }

  private void arithmetic() {
    family("arithmetic", Work.TRAFFIC);
    call("add", TWO, x -> x[0].add(x[1]), "a + b");
    call("addi", TWO, x -> x[0].addi(x[1]), "a.add_(b)");
    call("chain", TWO, x -> x[0].sub(x[1]).mul(x[0]).addi(1), "((a - b) * a).add_(1)");
    call("add-double", "f64[N,N] f64[N,N]", x -> x[0].add(x[1]), "a + b");
    call("add-half", "f16[N,N] f16[N,N]", x -> x[0].add(x[1]), "a + b");
    call("add-int", "i32[N,N] i32[N,N]", x -> x[0].add(x[1]), "a + b");
    call("add-transposed", TWO, x -> x[0].add(x[1].transpose()), "a + b.T");
    call("mul-scalar", ONE, x -> x[0].mul(0.3), "a * 0.3");
    call("mul-strided", ONE, x -> everyOtherColumn(x[0]).mul(0.3), "a[:, ::2] * 0.3");
    call("add-row", "f32[N,N] f32[N]", x -> x[0].addRowVector(x[1]), "a + b");
    call("div-column", "f32[N,N] f32[N,1]~1..2", x -> x[0].divColumnVector(x[1]), "a / b");
    call("mul-short-rows", "f32[N,Q,3] f32[3]", x -> x[0].mul(x[1]), "a * b");
    call("mul-short-repeats", "f32[N,Q,3] f32[N,Q,1]", x -> x[0].mul(x[1]), "a * b");
    op("floormod", "f32[N,N] f32[N,N]~1..2", "a % b");
    call("greater", TWO, x -> x[0].gt(x[1]), "a > b");
    op("select", "bool[N,N]~0..2 " + TWO, "torch.where(a, b, c)");
    op("bitwise_and", "i32[N,N]~0..99 i32[N,N]~0..99", "a & b");
  }

  private static INDArray everyOtherColumn(INDArray matrix) {
    return matrix.get(all(), interval(0, 2, matrix.columns()));
  }

  private void functions() {
    family("functions", Work.TRAFFIC);
    function("exp", "", Transforms::exp, "a.exp()");
    function("log", "~0.1..9", Transforms::log, "a.log()");
    function("tanh", "", Transforms::tanh, "a.tanh()");
    function("sigmoid", "", Transforms::sigmoid, "a.sigmoid()");
    function("softplus", "", Transforms::softPlus, "fn.softplus(a)");
    function("sqrt", "~0..9", Transforms::sqrt, "a.sqrt()");
    function("pow", "~0.1..9", x -> Transforms.pow(x, 1.7), "a ** 1.7");
    function("sin", "~-9..9", Transforms::sin, "a.sin()");
    function("tan", "~-1..1", Transforms::tan, "a.tan()");
    function("asin", "~-1..1", Transforms::asin, "a.asin()");
    function("atan", "", Transforms::atan, "a.atan()");
    function("erf", "", x -> Nd4j.math().erf(x), "a.erf()");
    call("square", ONE, x -> Transforms.pow(x[0], 2), "a ** 2");
    op("tf_atan2", TWO, "torch.atan2(a, b)");
    op("lgamma", "f32[N,N]~0.5..9", "a.lgamma()");
    op("digamma", "f32[N,N]~0.5..9", "a.digamma()");
  }

  private void function(String name, String range, Function<INDArray, Object> call, String torch) {
    call(name, "f32[N,N]" + range, x -> call.apply(x[0]), torch);
    call(name + "-double", "f64[N,N]" + range, x -> call.apply(x[0]), torch);
  }

  private void reductions() {
    family("reductions", Work.TRAFFIC);
    call("sum", ONE, x -> x[0].sumNumber(), "a.sum().item()");
    call("sum-columns", ONE, x -> x[0].sum(0), "a.sum(0)");
    call("sum-rows", ONE, x -> x[0].sum(1), "a.sum(1)");
    call("sum-short-rows", "f32[N,Q,3]", x -> x[0].sum(2), "a.sum(2)");
    call("sum-short-columns", "f32[N,Q,3]", x -> x[0].sum(0, 1), "a.sum((0, 1))");
    call("mean-channels", "f32[8,32,S,S]", x -> x[0].mean(0, 2, 3), "a.mean((0, 2, 3))");
    call("sum-double", "f64[N,N]", x -> x[0].sum(0), "a.sum(0)");
    call("sum-int", "i32[N,N]", x -> x[0].sum(1), "a.sum(1)");
    call("max-columns", ONE, x -> x[0].max(0), "a.amax(0)");
    call("max-rows", ONE, x -> x[0].max(1), "a.amax(1)");
    call("var-rows", ONE, x -> x[0].var(1), "a.var(1)");
    call("norm2", ONE, x -> x[0].norm2Number(), "a.norm().item()");
    call("argmax-columns", ONE, x -> x[0].argMax(0), "a.argmax(0)");
    call("argmax-rows", ONE, x -> x[0].argMax(1), "a.argmax(1)");
    op("cumsum-columns", ONE + " i=0,0,0", "a.cumsum(0)");
    op("cumsum-rows", ONE + " i=0,0,1", "a.cumsum(1)");
    op("reduce_logsumexp", ONE + " i=1", "a.logsumexp(1)");
    call(
        "dot",
        "f32[L] f32[L]",
        x -> Nd4j.getBlasWrapper().dot(x[0], x[1]),
        "torch.dot(a, b).item()");
    call(
        "cosine",
        "f64[L] f64[L]",
        x -> Transforms.cosineSim(x[0], x[1]),
        "torch.cosine_similarity(a, b, 0).item()");
    call("equals", TWO, x -> x[0].equalsWithEps(x[1], 9) ? 1 : 0, "torch.allclose(a, b, atol=9)");
    family("reductions", Work.OTHER);
    call(
        "all-distances",
        "f32[M,M] f32[M,M]",
        x -> Transforms.allEuclideanDistances(x[0], x[1], 1),
        "torch.cdist(a, b)");
  }

  private void copies() {
    family("copies", Work.TRAFFIC);
    call("dup", ONE, x -> x[0].dup(), "a.clone()");
    call("transpose", ONE, x -> x[0].dup('f'), "a.T.contiguous()");
    call("transpose-double", "f64[N,N]", x -> x[0].dup('f'), "a.T.contiguous()");
    String toLast = "a.permute(0, 2, 3, 1).contiguous()";
    call("channels-last", "f32[8,32,S,S]", x -> x[0].permute(0, 2, 3, 1).dup('c'), toLast);
    String toFirst = "a.permute(2, 0, 1).contiguous()";
    call("colours-first", "u8[N,Q,3]~0..255", x -> x[0].permute(2, 0, 1).dup('c'), toFirst);
    call("to-double", ONE, x -> x[0].castTo(DataType.DOUBLE), "a.double()");
    call("to-half", ONE, x -> x[0].castTo(DataType.FLOAT16), "a.half()");
    call("to-int", ONE, x -> x[0].castTo(DataType.INT32), "a.int()");
    call("from-bytes", "u8[N,N]~0..255", x -> x[0].castTo(DataType.FLOAT), "a.float()");
    call("vstack", TWO, x -> Nd4j.vstack(x), "torch.cat((a, b))");
    call("hstack", TWO, x -> Nd4j.hstack(x), "torch.cat((a, b), 1)");
    call("stack-last", TWO, x -> Nd4j.stack(2, x), "torch.stack((a, b), 2)");
    op("tile", "f32[N,Q] i=1,4", "a.tile(1, 4)");
    op("repeat", "f32[N,Q] i=4,1", "a.repeat_interleave(4, 1)");
    op("pad", ONE + " i32[2,2]=1,2,3,4 i=0", "fn.pad(a, (3, 4, 1, 2))");
    op("reverse", ONE + " i=1", "a.flip(1)");
    op("roll", ONE + " i=3,1", "a.roll(3, 1)");
    op("triu", ONE, "a.triu()");
    op("space_to_depth", "f32[8,S,S,32] i=2,1");
    family("copies", Work.OTHER);
    call("zeros", ONE, x -> Nd4j.zeros(DataType.FLOAT, x[0].shape()), "torch.zeros_like(a)");
    call("fill", ONE, x -> x[0].assign(3), "a.fill_(3)");
    call("to-java", "f32[L]", x -> x[0].toFloatVector()[0], "");
  }

  private void indexing() {
    family("indexing", Work.OTHER);
    op("gather-rows", ONE + " i64[N]~0..N i=0", "a.index_select(0, b)");
    op("gather-columns", ONE + " i64[N]~0..N i=1", "a.index_select(1, b)");
    op("gather_nd", ONE + " i64[N,Q,2]~0..N", "a[b[..., 0], b[..., 1]]");
    op("scatter_add", ONE + " i64[N]~0..N " + ONE, "a.index_add(0, b, c)");
    op("unsorted_segment_sum", ONE + " i64[N]~0..3 i=3", "a.new_zeros(3, N).index_add(0, b, a)");
    op("onehot", "i64[N]~0..N i=-1,N", "fn.one_hot(a, N).float()");
    call("sort", "f32[L]", x -> Nd4j.sort(x[0].dup(), true), "a.sort()");
    call("sort-double", "f64[L]", x -> Nd4j.sort(x[0].dup(), true), "a.sort()");
    call("sort-rows", ONE, x -> Nd4j.sort(x[0].dup(), 1, true), "a.sort(1)");
    op("top_k", ONE + " i=5 b=1", "a.topk(5)");
    call("median", "f32[L]", x -> x[0].medianNumber(), "a.median().item()");
    op("unique", "i32[L]~0..50", "a.unique()");
    op("histogram_fixed_width", ONE + " f32[2]=-2,2 i=50", "a.histc(50, -2, 2)");
    op("Where", "bool[N,Q]~0..2", "a.nonzero()");
  }

  private void draws() {
    family("random", Work.RANDOM);
    call("uniform", ONE, x -> Nd4j.rand(DataType.FLOAT, x[0].shape()), "torch.rand_like(a)");
    call("normal", ONE, x -> Nd4j.randn(DataType.FLOAT, x[0].shape()), "torch.randn_like(a)");
    call("normal-double", "f64[N,N]", x -> Nd4j.randn(x[0]), "a.normal_()");
    op("random_bernoulli", "i64[2]=N,N t=0.3", "torch.empty(N, N).bernoulli_(0.3)");
    op("random_shuffle", ONE, "a[torch.randperm(N)]");
  }

  private void products() {
    family("products", Work.PRODUCT);
    product("square", "f32[M,M] f32[M,M]");
    product("square-double", "f64[M,M] f64[M,M]");
    product("square-half", "f16[M,M] f16[M,M]");
    product("large", TWO);
    product("large-double", "f64[N,N] f64[N,N]");
    product("few-rows", "f32[7,N] f32[N,N]");
    product("few-columns", "f32[N,N] f32[N,10]");
    product("shallow", "f32[N,17] f32[17,N]");
    product("deep", "f32[9,L] f32[L,9]");
    call("left-transposed", "f32[M,M] f32[M,M]", x -> x[0].transpose().mmul(x[1]), "a.T @ b");
    call("right-transposed", "f32[M,M] f32[M,M]", x -> x[0].mmul(x[1].transpose()), "a @ b.T");
    op("matmul-batch", "f32[Q,S,S] f32[Q,S,S]", "a @ b");
    family("products", Work.TRAFFIC);
    product("row", "f32[1,N] f32[N,N]");
    product("column", "f32[N,N] f32[N,1]");
  }

  private void product(String name, String operands) {
    call(name, operands, x -> x[0].mmul(x[1]), "a @ b");
  }

  private void decompositions() {
    family("linalg", Work.OTHER);
    op("solve", "f64[M,M] f64[M,4]", "torch.linalg.solve(a, b)");
    op("matrix_inverse", "f64[M,M]", "a.inverse()");
    op("log_matrix_determinant", "f64[S,S]", "a.slogdet()");
    op("svd", "f64[S,S] i=0,1,999", "torch.linalg.svd(a)");
    op("qr", "f64[S,S]", "torch.linalg.qr(a)");
    add("cholesky", "f64[S,S]~-0.1..0.1", (x, arguments) -> cholesky(x[0]), "");
  }

  private static Supplier<Object> cholesky(INDArray x) {
    INDArray definite = x.mmul(x.transpose()).addi(Nd4j.eye(x.rows()).castTo(x.dataType()));
    return () -> Nd4j.linalg().cholesky(definite);
  }
}
