//! Sorting and order statistics. NaN sorts after every number.

use crate::catalog::prelude::*;
use jarosite_kernels::sort::{argsort as argsort_slice, sort as sort_slice};

/// Sorts each lane along the last axis, ascending.
#[op(internal, method, primitive)]
pub fn sorted(x: &Tensor) -> Result<Tensor> {
    let lane = x.dim(-1)?;
    kernel(x.spec(), |output| {
        with_number!(x.dtype(), T => {
            let (x, lane) = (x.values::<T>()?, lane.get()?);
            threads::rows(&mut output.values_mut::<T>()?, lane, lane * 32, |index, values| {
                values.copy_from_slice(&x[index * lane..][..lane]);
                sort_slice(values)
            })
        })
    })
}

/// The positions that sort each lane along the last axis. Equal values keep their order.
#[op(internal, method, primitive)]
pub fn argsort(x: &Tensor, descending: bool) -> Result<Tensor> {
    let lane = x.dim(-1)?;
    kernel(Spec::new(DType::I64, x.dims()), |output| {
        with_number!(x.dtype(), T => {
            let (x, lane) = (x.values::<T>()?, lane.get()?);
            threads::rows(&mut output.values_mut::<i64>()?, lane, lane * 64, |index, positions| {
                argsort_slice(&x[index * lane..][..lane], descending, positions)
            })
        })
    })
}

/// Sorts the elements of the given axes together, or all of them.
#[op(internal)]
fn sort(x: &Tensor, axes: &[i64], #[default(false)] descending: bool) -> Result<Tensor> {
    Over::axes(axes).map_lanes(x, |lanes| {
        if descending {
            lanes.sorted()?.flipped(-1)
        } else {
            lanes.sorted()
        }
    })
}

/// Between two elements, `rounding` 0 takes the lower, 1 the higher and 2 the nearer.
#[op]
fn percentile(
    x: &Tensor,
    axes: &[i64],
    percent: f64,
    #[default(2.0)] rounding: f64,
    #[default(0.0)] keep: f64,
) -> Result<Tensor> {
    ensure!(
        (0.0..=100.0).contains(&percent),
        "wanted a percentage from 0 to 100, got {percent}"
    );
    let over = Over::axes(axes).keep_if(keep != 0.0);
    let lanes = over.lanes(x)?.sorted()?;
    let last = lanes
        .dim(-1)?
        .known()
        .map_or(0, |size| size.saturating_sub(1)) as f64;
    let place = last * percent / 100.0;
    let position = match rounding {
        0.0 => place.floor(),
        1.0 => place.ceil(),
        2.0 => (place - 0.5).ceil(),
        _ => bail!("wanted rounding 0, 1 or 2, got {rounding}"),
    };
    lanes
        .at(-1, position as usize)?
        .reshaped(&over.result_dims(x)?)
}
