//! Ops that make, describe, rearrange and index tensors.

use super::{Call, Catalog, Item};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::memory::list_of;
use jarosite_base::{DType, Dim, Error, Result, bail, ensure};
use jarosite_compiler::actions::check_fit;
use jarosite_ops::catalog::random::stream::{normal_like, uniform_below};
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::describe::{counted, listed};
use jarosite_ops::catalog::shape::fill::hot_places;
use jarosite_ops::catalog::shape::pad::pad;
use jarosite_ops::catalog::shape::reshape::reshape;
use jarosite_ops::catalog::shape::slice::merged_front;
use jarosite_ops::catalog::shape::{iota, joined, zeros};
use jarosite_ops::{Spec, Tensor};
use std::collections::BTreeSet;

pub fn declare(ops: &mut Catalog) {
    making(ops);
    shaping(ops);
    indexing(ops);
}

fn constant(x: Call) -> Result<Tensor> {
    let [Item::Tensor(value)] = x.items("value") else {
        unreachable!("the signature says so")
    };
    let (wanted, given) = (x.dtype("dtype")?, value.spec().dtype);
    ensure!(
        wanted == given,
        "wanted a value of its dtype {wanted}, got {given}"
    );
    value.tensor()
}

/// Zeros of the shape that the first input gives, and the type of the attribute `dtype`.
fn blank(x: Call) -> Result<Tensor> {
    zeros(x.dtype("dtype")?, x[0].as_dims()?)
}

/// Floats are counted in their own type, so rounding can add a value that ND4J's `range` leaves out.
fn range(x: Call) -> Result<Tensor> {
    let step: f64 = x[2].item("the step")?;
    ensure!(step != 0.0, "wanted a step other than 0");
    if x[0].dtype().is_integer() {
        return x.apply("range", x.inputs);
    }
    let (start, limit): (f64, f64) = (x[0].item("the start")?, x[1].item("the limit")?);
    let steps = match x[0].dtype() {
        DType::F64 => (limit - start) / step,
        _ => ((limit as f32 - start as f32) / step as f32).into(),
    };
    ensure!(
        steps >= 0.0 && steps.is_finite(),
        "wanted a step that leads from {start} to {limit}, got {step}"
    );
    iota(Dim::checked(steps.ceil() as i64)?, DType::F64)?.axpy(start, step)
}

fn making(ops: &mut Catalog) {
    ops.one(
        "Const",
        "-> output: dtype; value: tensor, dtype: any",
        constant,
    );
    ops.forward(
        "x: T -> y: T; T: any",
        "ZerosLike=zeros_as | OnesLike=ones_as",
    );
    ops.one(
        "Fill",
        "dims: index_type, value: T -> output: T; T: any, index_type: index = int32",
        |x| {
            x[1].dims_of::<0>("a value")?;
            x[1].broadcast(&x[0].as_dims()?)
        },
    );
    ops.one(
        "Range",
        "start: Tidx, limit: Tidx, delta: Tidx -> output: Tidx; Tidx: number = int32",
        range,
    );
    ops.one(
        "LinSpace",
        "start: T, stop: T, num: Tidx -> output: T; T: real, Tidx: index = int32",
        |x| {
            let count: i64 = x[2].item("the count")?;
            ensure!(count > 0, "wanted a count above 0, got {count}");
            x.apply("lin_space", x.inputs)
        },
    );
    ops.one(
        "OneHot",
        "indices: TI, depth: int32, on_value: T, off_value: T -> output: T; axis: int = -1, T: any, TI: integer = int64",
        |x| {
            let hits = hot_places(&x[0], x.int("axis"), Dim::checked(x[1].item("the depth")?)?)?;
            hits.select(x[2].reshaped(&[]), x[3].reshaped(&[]))
        },
    );
    ops.one(
        "Empty",
        "shape: int32 -> output: dtype; dtype: any, init: bool = false",
        |x| {
            ensure!(
                x.flag("init"),
                "wanted `init`, without which TensorFlow defines no values"
            );
            blank(x)
        },
    );
    ops.one("DeepCopy", "x: T -> y: T; T: any", |x| Ok(x[0].clone()));
    ops.one(
        "EnsureShape",
        "input: T -> output: T; shape: shape, T: any",
        |x| shaped(x, x[0].clone()),
    );
    ops.one(
        "ParallelConcat",
        "values: N*T -> output: T; N: int, T: any, shape: shape",
        |x| shaped(x, joined(x.inputs, 0)?),
    );
    ops.one("Diag", "diagonal: T -> output: T; T: number", |x| {
        x[0].flat()?.matrix_diag()?.reshaped(&x[0].dims().repeat(2))
    });
    let random = "shape: T -> output: dtype; seed: int = 0, seed2: int = 0, dtype: real, T: index";
    ops.one("RandomUniform", random, |x| {
        uniform_below(&blank(x)?, 0.0, 1.0)
    });
    ops.one("RandomStandardNormal", random, |x| normal_like(&blank(x)?));
    ops.one("TruncatedNormal", random, |x| {
        // The inverse of the distribution function is not at hand, so outliers get several tries.
        let like = blank(x)?;
        let redraw = |drawn: Tensor, _| drawn.abs()?.le(2.0)?.select(&drawn, normal_like(&like));
        (0..5)
            .try_fold(normal_like(&like)?, redraw)?
            .clamp(-2.0, 2.0)
    });
}

fn shape_of(x: &Tensor) -> Result<Tensor> {
    listed(x.dims(), DType::I64)
}

fn shaping(ops: &mut Catalog) {
    ops.one(
        "Shape",
        "input: T -> output: out_type; T: any, out_type: index = int32",
        |x| shape_of(&x[0]),
    );
    ops.many(
        "ShapeN",
        "input: N*T -> output: N*out_type; N: int, T: any, out_type: index = int32",
        |x| x.inputs.iter().map(shape_of).collect(),
    );
    ops.one(
        "Size",
        "input: T -> output: out_type; T: any, out_type: index = int32",
        |x| counted(x[0].count()),
    );
    ops.one("Rank", "input: T -> output: int32; T: any", |x| {
        counted(x[0].rank().into())
    });
    ops.one(
        "Reshape",
        "tensor: T, shape: Tshape -> output: T; T: any, Tshape: index = int32",
        |x| {
            let sizes = match x[1].few_sizes(MAX_RANK + 1) {
                // Without the sizes, the rank is still known.
                Err(Error::Unknown) => return Ok(Spec::new(x[0].dtype(), x[1].as_dims()?).into()),
                sizes => sizes?,
            };
            ensure!(
                sizes
                    .iter()
                    .all(|size| Dim::checked_or_unknown(*size).is_ok()),
                "wanted sizes of -1 or more"
            );
            reshape(&x[0], Some(&x[1]), &[])
        },
    );
    ops.forward(
        "input: T, dim: Tdim -> output: T; T: any, Tdim: index = int32",
        "ExpandDims=expand_dims",
    );
    ops.one(
        "Squeeze",
        "input: T -> output: T; T: any, squeeze_dims: [int] =",
        |x| {
            let named = x
                .ints("squeeze_dims")
                .into_iter()
                .map(|axis| x[0].axis(axis));
            let named = named.collect::<Result<BTreeSet<_>>>()?;
            if named.is_empty() {
                return x.apply("squeeze", x.inputs);
            }
            let squeeze = |x: Tensor, axis: &usize| x.squeezed(*axis as i64);
            named.iter().rev().try_fold(x[0].clone(), squeeze)
        },
    );
    ops.one(
        "Transpose",
        "x: T, perm: Tperm -> y: T; T: any, Tperm: index = int32",
        |x| x[0].permuted(&x[1].few_integers(MAX_RANK, "axes")?),
    );
    ops.forward(
        "input: T, shape: Tidx -> output: T; T: any, Tidx: index = int32",
        "BroadcastTo=broadcast_to",
    );
    ops.forward(
        "s0: T, s1: T -> r0: T; T: index = int32",
        "BroadcastArgs=broadcast_dynamic_shape",
    );
    ops.forward(
        "input: T, multiples: Tmultiples -> output: T; T: any, Tmultiples: index = int32",
        "Tile=tile",
    );
    ops.forward(
        "tensor: T, axis: Tidx -> output: T; Tidx: index = int32, T: any",
        "ReverseV2=reverse",
    );
    ops.forward(
        "input: T, shift: Tshift, axis: Taxis -> output: T; T: any, Tshift: index, Taxis: index",
        "Roll=roll",
    );
    ops.forward(
        "x: T -> y: T; T: index = int32",
        "InvertPermutation=invert_permutation",
    );
    ops.forward(
        "input: T -> output: type; T: number, type: number",
        "Bitcast=bitcast i=type",
    );

    ops.one(
        "ConcatV2",
        "values: N*T, axis: Tidx -> output: T; N: int, T: any, Tidx: index = int32",
        |x| {
            let last = x.inputs.len() - 1;
            joined(&x.inputs[..last], x[last].item("the axis")?)
        },
    );
    ops.one(
        "Concat",
        "concat_dim: int32, values: N*T -> output: T; N: int, T: any",
        |x| joined(&x.inputs[1..], x[0].item("the axis")?),
    );
    ops.forward(
        "values: N*T -> output: T; N: int, T: any, axis: int = 0",
        "Pack=stack i=axis",
    );
    ops.many(
        "Unpack",
        "value: T -> output: num*T; num: int, T: any, axis: int = 0",
        |x| {
            let (count, size) = (x.int("num") as usize, x[0].dim(x.int("axis"))?);
            ensure!(
                size.agrees(count),
                "wanted {count} positions along the axis, got {size}"
            );
            list_of(count, |position| x[0].at(x.int("axis"), position))
        },
    );
    ops.many(
        "Split",
        "split_dim: int32, value: T -> output: num_split*T; num_split: int, T: any",
        |x| {
            let (axis, count) = (x[0].item("the axis")?, x.int("num_split") as usize);
            let (size, each) = (x[1].dim(axis)?, x[1].dim(axis)? / count);
            ensure!(
                count > 0 && size.agrees(each * count),
                "wanted a size that {count} divides, got {size}"
            );
            list_of(count, |part| {
                x[1].narrowed(axis, part * each.known().unwrap_or(0), each)
            })
        },
    );
    ops.forward(
        "value: T, size_splits: Tlen, split_dim: int32 -> output: num_split*T; num_split: int, T: any, Tlen: index = int64",
        "SplitV=split_v",
    );

    ops.forward(
        "input: T, paddings: Tpaddings -> output: T; T: any, Tpaddings: index = int32",
        "Pad=pad i=0",
    );
    ops.forward("input: T, paddings: Tpaddings, constant_values: T -> output: T; T: any, Tpaddings: index = int32", "PadV2=pad i=0");
    ops.one("MirrorPad", "input: T, paddings: Tpaddings -> output: T; T: any, Tpaddings: index = int32, mode: string", |x| {
        let mode = match &*x.text("mode") {
            "REFLECT" => 1,
            "SYMMETRIC" => 2,
            other => bail!("wanted the mode REFLECT or SYMMETRIC, got `{other}`"),
        };
        pad(&x[0], &x[1], None, mode, 0.0)
    });
    let blocks = "input: T -> output: T; T: any, block_size: int, data_format: string = NHWC";
    ops.one("SpaceToDepth", blocks, |x| {
        super::network::channels_last(x, |images| {
            x.apply("space_to_depth i=block_size,1", &[images])
        })
    });
    ops.one("DepthToSpace", blocks, |x| {
        super::network::channels_last(x, |images| {
            x.apply("depth_to_space i=block_size,1", &[images])
        })
    });
    ops.forward(
        "input: T, block_shape: Tblock_shape, paddings: Tpaddings -> output: T; T: any, Tblock_shape: index = int32, Tpaddings: index = int32",
        "SpaceToBatchND=space_to_batch_nd",
    );
    ops.forward(
        "input: T, block_shape: Tblock_shape, crops: Tcrops -> output: T; T: any, Tblock_shape: index = int32, Tcrops: index = int32",
        "BatchToSpaceND=batch_to_space_nd",
    );
}

/// The leading `batch_dims` axes of the indices pair with those of the table.
pub fn gather(x: Call, axis: i64) -> Result<Tensor> {
    let (table, indices, axis) = (&x[0], &x[1], x[0].axis(axis)?);
    let batch = match x.int("batch_dims") {
        0 => return table.take(indices, axis as i64),
        count @ 1.. => count as usize,
        count => indices.axis(count)?,
    };
    ensure!(
        batch <= axis.min(indices.rank())
            && Dim::all_agree(&table.dims()[..batch], &indices.dims()[..batch]),
        "wanted {batch} batch axes in common before axis {axis}, got {table:?} and {indices:?}"
    );
    let (size, leading) = (table.dims()[axis], &table.dims()[..batch]);
    let mut firsts = leading.to_vec();
    firsts.resize(indices.rank(), Dim::ONE);
    let firsts = iota(Dim::product(leading), DType::I64)?
        .reshaped(&firsts)?
        .mul(counted(size))?;
    // Taking them from the list of positions refuses one that lies in another member.
    let places = firsts.add(iota(size, DType::I64)?.take(indices, 0))?;
    let rows = merged_front(&table.moved(axis as i64, batch as i64)?, batch + 1)?;
    let bring_forward =
        |all: Tensor, nth: usize| all.moved((indices.rank() + nth) as i64, (batch + nth) as i64);
    (0..axis - batch).try_fold(rows.take(&places, 0)?, bring_forward)
}

/// Checks a result against the attribute `shape`.
pub fn shaped(x: Call, result: Tensor) -> Result<Tensor> {
    check_fit(result.dims(), x.shape("shape").as_deref()).map(|()| result)
}

/// A target counts if all scores of its row are finite and fewer than k beat it, so ties are all in.
fn in_top_k(x: Call) -> Result<Tensor> {
    let (scores, targets) = (&x[0], &x[1]);
    let [rows, classes] = scores.dims_of("predictions")?;
    targets.expect_dims("targets", &[rows])?;
    let each_row = Over::axis(1);
    let is_target = targets.expanded(1)?.eq(iota(classes, targets.dtype())?)?;
    let own = is_target.select(scores, 0.0)?.sum(each_row)?;
    let better = scores
        .gt(own.expanded(1))?
        .to(targets.dtype())?
        .sum(each_row)?;
    let counts = is_target
        .any(each_row)?
        .select(scores.is_finite()?.all(each_row), 0.0)?;
    counts.select(better.lt(&x[2])?, 0.0)
}

fn indexing(ops: &mut Catalog) {
    ops.forward(
        "input: T, begin: Index, size: Index -> output: T; T: any, Index: index",
        "Slice=slice",
    );
    ops.forward(
        "input: T, begin: Index, end: Index, strides: Index -> output: T; T: any, Index: index, begin_mask: int = 0, \
         end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0",
        "StridedSlice=strided_slice i=begin_mask,ellipsis_mask,end_mask,new_axis_mask,shrink_axis_mask",
    );
    ops.forward("params: Tparams, indices: Tindices -> output: Tparams; validate_indices: bool = true, Tparams: any, Tindices: index", "Gather=take i=0");
    ops.one(
        "GatherV2",
        "params: Tparams, indices: Tindices, axis: Taxis -> output: Tparams; batch_dims: int = 0, Tparams: any, Tindices: index, Taxis: index",
        |x| gather(x, x[2].item("the axis")?),
    );
    ops.forward(
        "params: Tparams, indices: Tindices -> output: Tparams; Tparams: any, Tindices: index, +bad_indices_policy: string =",
        "GatherNd=gather_nd",
    );
    ops.forward(
        "indices: Tindices, updates: T, shape: Tindices -> output: T; T: any, Tindices: index, +bad_indices_policy: string =",
        "ScatterNd=scatter_nd",
    );
    ops.forward("input: T -> index: int64; T: any = bool", "Where=Where");
    ops.forward(
        "x: T -> y: T, idx: out_idx; T: any, out_idx: index = int32",
        "Unique=unique",
    );
    ops.many(
        "TopKV2",
        "input: T, k: Tk -> values: T, indices: index_type; sorted: bool = true, T: number, +Tk: index = int32, +index_type: index = int32",
        |x| match x[1].item::<i64>("k")? {
            0 => Ok(vec![x[0].narrowed(-1, 0, 0)?; 2]),
            _ => x.forward("top_k"),
        },
    );
    ops.one(
        "InTopKV2",
        "predictions: float, targets: T, k: T -> precision: bool; T: index = int32",
        in_top_k,
    );
    ops.forward(
        "input: T, seq_lengths: Tlen -> output: T; seq_dim: int, batch_dim: int = 0, T: any, Tlen: index = int64",
        "ReverseSequence=reverse_sequence i=seq_dim,batch_dim",
    );
    ops.forward("diagonal: T -> output: T; T: any", "MatrixDiag=matrix_diag");
    ops.forward(
        "input: T -> diagonal: T; T: any",
        "MatrixDiagPart=matrix_diag_part | DiagPart=diag_part",
    );
    ops.forward(
        "input: T, diagonal: T -> output: T; T: any",
        "MatrixSetDiag=matrix_set_diag",
    );
    ops.forward(
        "input: T, num_lower: Tindex, num_upper: Tindex -> band: T; T: any, Tindex: index = int64",
        "MatrixBandPart=matrix_band_part",
    );
}
