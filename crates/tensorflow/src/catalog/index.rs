//! Ops that count, group, and write to chosen places.

use super::math::divisor;
use super::{Call, Catalog, Flow, Item};
use jarosite_base::{DType, Dim, Result, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::index::scatter::{scatter_nd_add, scatter_nd_update};
use jarosite_ops::catalog::index::take::Combine;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::{full, iota, zeros};

pub fn declare(ops: &mut Catalog) {
    counting(ops);
    grouping(ops);
    scattering(ops);
}

/// The inputs are values, the number of bins and weights, which may be none. Gives bins for each of
/// so many rows; `owners` broadcasts to the row of each value. A value past the last bin is dropped.
pub fn bins(inputs: &[Tensor], owners: &Tensor, rows: Dim, is_binary: bool) -> Result<Tensor> {
    let (values, weights) = (inputs[0].to(DType::I64)?, &inputs[2]);
    let size = Dim::checked(inputs[1].item("the number of bins")?)?.get()?;
    let (wide, last) = (
        Dim::from(size + 1),
        Tensor::scalar(DType::I64, size as i64)?,
    );
    // Taking them from the list of bins refuses a negative one.
    let columns = iota(wide, DType::I64)?.take(&values.minimum(&last)?, 0)?;
    let places = owners.mul(last.add(1.0))?.add(columns)?;
    let weights = match is_binary || weights.count().get()? == 0 {
        true => full(weights.dtype(), values.dims(), 1.0)?,
        false => weights.clone(),
    };
    weights.expect_dims("weights", values.dims())?;
    let combine = if is_binary {
        Combine::Replace
    } else {
        Combine::Add
    };
    let all = zeros(weights.dtype(), [rows * wide])?.put(&places, &weights, 0, combine)?;
    all.reshaped(&[rows, wide])?.narrowed(1, 0, size)
}

fn bins_of_all(x: Call, is_binary: bool) -> Result<Tensor> {
    bins(x.inputs, &zeros(DType::I64, [])?, Dim::ONE, is_binary)?.squeezed(0)
}

/// Counts the boundaries that are not above each value, so NaN is in the last bucket.
fn bucketize(x: Call) -> Result<Tensor> {
    let float = |item: &Item| {
        if let Item::Float(value) = item {
            Some(*value)
        } else {
            None
        }
    };
    let boundaries: Vec<_> = x.items("boundaries").iter().filter_map(float).collect();
    ensure!(
        boundaries.is_sorted(),
        "wanted boundaries that ascend, got {boundaries:?}"
    );
    let dtype = if x[0].dtype() == DType::F64 {
        DType::F64
    } else {
        DType::F32
    };
    let is_below = x[0]
        .to(dtype)?
        .expanded(-1)?
        .lt(Tensor::vector(dtype, &boundaries)?)?;
    let above = is_below.to(DType::I32)?.sum(Over::axis(-1))?;
    above.neg()?.add(boundaries.len() as f64)
}

fn counting(ops: &mut Catalog) {
    ops.one(
        "Bincount",
        "arr: int32, size: int32, weights: T -> bins: T; T: number",
        |x| bins_of_all(x, false),
    );
    ops.one(
        "DenseBincount",
        "input: Tidx, size: Tidx, weights: T -> output: T; Tidx: index, T: number, binary_output: bool = false",
        |x| {
            if x[0].rank() < 2 {
                return bins_of_all(x, x.flag("binary_output"));
            }
            let [rows, _] = x[0].dims_of("values")?;
            bins(x.inputs, &iota(rows, DType::I64)?.expanded(1)?, rows, x.flag("binary_output"))
        },
    );
    ops.one(
        "Bucketize",
        "input: T -> output: int32; T: number, boundaries: [float]",
        bucketize,
    );
    ops.forward(
        "values: T, value_range: T, nbins: int32 -> out: dtype; T: number, dtype: index = int32",
        "HistogramFixedWidth=histogram_fixed_width",
    );
    ops.forward(
        "x: T -> y: T, idx: out_idx, count: out_idx; T: any, out_idx: index = int32",
        "UniqueWithCounts=unique_with_counts",
    );
}

fn grouping(ops: &mut Catalog) {
    ops.forward(
        "x: T, y: T -> out: T, idx: out_idx; T: any, out_idx: index = int32",
        "ListDiff=listdiff",
    );
    ops.forward(
        "input: T, n: int32 -> values: T; reverse: bool = false, T: number",
        "NthElement=nth_element i=reverse",
    );
    ops.forward(
        "data: T, partitions: int32 -> outputs: num_partitions*T; num_partitions: int, T: any",
        "DynamicPartition=dynamic_partition i=num_partitions",
    );
    ops.forward(
        "indices: N*int32, data: N*T -> merged: T; N: int, T: any",
        "DynamicStitch=dynamic_stitch | ParallelDynamicStitch=dynamic_stitch",
    );
}

/// Declares an update of a variable's rows, for references and for resources.
macro_rules! row_updates {
    ($ops:ident: $($name:literal $update:expr;)+) => {$(
        $ops.flow(
            $name,
            "ref: &T, indices: Tindices, updates: T -> output_ref: &T; T: number, Tindices: index, \
             use_locking: bool = false",
            Flow::Update($update),
        );
        $ops.flow(
            concat!("Resource", $name),
            "resource: resource, indices: Tindices, updates: dtype ->; dtype: number, Tindices: index",
            Flow::Update($update),
        );
    )+};
}

fn sparse_to_dense(x: Call) -> Result<Tensor> {
    let blank = x[3].broadcast(&x[1].as_dims()?)?;
    let rows = if x[0].rank() < 2 {
        x[0].flat()?.expanded(1)?
    } else {
        x[0].clone()
    };
    rows.expect_dims("indices", &[Dim::UNKNOWN, blank.rank().into()])?;
    scatter_nd_update(&blank, &rows, &x[2].broadcast(&[rows.dim(0)?])?)
}

fn scattering(ops: &mut Catalog) {
    row_updates! { ops:
        "ScatterUpdate" |x| x.forward("scatter_upd");
        "ScatterAdd" |x| x.forward("scatter_add");
        "ScatterSub" |x| x.forward("scatter_sub");
        "ScatterMul" |x| x.forward("scatter_mul");
        "ScatterMax" |x| x.forward("scatter_max");
        "ScatterMin" |x| x.forward("scatter_min");
        "ScatterDiv" |x| Ok(vec![x.apply("scatter_div", &[x[0].clone(), x[1].clone(), divisor(&x[2])?])?]);
    }
    let update = "ref: &T, indices: Tindices, updates: T -> output_ref: &T; T: number, Tindices: index, \
                  use_locking: bool = false, +bad_indices_policy: string =";
    ops.flow(
        "ScatterNdUpdate",
        update,
        Flow::Update(|x| x.forward("scatter_nd_update")),
    );
    ops.flow(
        "ScatterNdAdd",
        update,
        Flow::Update(|x| x.forward("scatter_nd_add")),
    );
    ops.flow(
        "ScatterNdSub",
        update,
        Flow::Update(|x| x.forward("scatter_nd_sub")),
    );
    ops.forward(
        "tensor: T, indices: Tindices, updates: T -> output: T; T: any, Tindices: index, +bad_indices_policy: string =",
        "TensorScatterUpdate=scatter_nd_update | TensorScatterAdd=scatter_nd_add | TensorScatterSub=scatter_nd_sub",
    );
    ops.one(
        "SparseToDense",
        "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T -> dense: T; \
         validate_indices: bool = true, T: any, Tindices: index",
        sparse_to_dense,
    );
    ops.one(
        "SparseTensorDenseAdd",
        "a_indices: Tindices, a_values: T, a_shape: Tindices, b: T -> output: T; T: number, Tindices: index",
        |x| {
            x[3].expect_dims("a dense tensor", &x[2].as_dims()?)?;
            scatter_nd_add(&x[3], &x[0], &x[1])
        },
    );
}
