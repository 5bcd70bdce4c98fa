//! The loop over time steps. Sequences here are `[time, batch, features]`.

use crate::catalog::prelude::*;
use jarosite_base::memory::{Reservation, list_of};

/// About what a step keeps on the heap, however small it is: its input and up to seven results.
const STEP_BYTES: usize = 16 * size_of::<Tensor>();

/// Cuts an axis into equal parts. Its gradient is one join, where separate slices would each have
/// one as large as the whole.
#[op(internal, grad_with = equal_parts_gradient)]
fn equal_parts(x: &Tensor, axis: i64, count: usize) -> Result<Vec<Tensor>> {
    let size = x.dim(axis)?.get()?;
    ensure!(
        count > 0 && size.is_multiple_of(count),
        "wanted an axis of {count} equal parts, got size {size}"
    );
    let each = size / count;
    list_of(count, |part| x.narrowed(axis, part * each, each))
}

fn equal_parts_gradient(back: &Backward, _: &Tensor, axis: i64, count: usize) -> Result<Gradients> {
    let parts: Vec<_> = (0..count).map(|part| back.gradient(part).clone()).collect();
    Ok(vec![Some(joined(&parts, axis)?)])
}

/// The `N` gates that lie side by side in the last axis.
pub fn gates<const N: usize>(x: &Tensor) -> Result<[Tensor; N]> {
    let parts = equal_parts(x, -1, N)?;
    Ok(std::array::from_fn(|gate| parts[gate].clone()))
}

/// x W + b along the last axis, with `width` results. All time steps go in one product.
pub fn projected(
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
    width: Dim,
) -> Result<Tensor> {
    x.float_type("an input")?;
    x.sizes()?;
    let (features, last) = (x.dim(-1)?, x.rank() - 1);
    weights.expect_dims("weights", &[features, width])?;
    let mut rows = x
        .reshaped(&[Dim::product(&x.dims()[..last]), features])?
        .mmul(weights)?;
    if let Some(bias) = bias {
        bias.expect_dims("a bias", &[width])?;
        rows = rows.add(bias)?;
    }
    rows.reshaped(&x.dims_with(last, width))
}

/// The order of the steps, and which of them count for each example.
#[derive(Clone, Default)]
pub struct Schedule {
    pub is_backward: bool,
    /// `[time, batch, 1]`. Where it is false the state stays as it is, and the outputs are zero.
    pub active: Option<Tensor>,
}

impl Schedule {
    /// Forward through the first so many steps of each example of x, or through all.
    pub fn within(x: &Tensor, lengths: Option<&Tensor>) -> Result<Self> {
        let [time, batch, _] = x.dims_of("a sequence")?;
        let active = lengths.map(|lengths| {
            ensure!(
                lengths.count().agrees(batch),
                "wanted {batch} lengths, got shape {:?}",
                lengths.dims()
            );
            let steps = iota(time, DType::I64)?.expanded(1)?;
            steps.lt(lengths.to(DType::I64)?.flat())?.expanded(2)
        });
        Ok(Self {
            is_backward: false,
            active: active.transpose()?,
        })
    }

    pub fn backward(&self) -> Self {
        Self {
            is_backward: true,
            ..self.clone()
        }
    }

    /// Gives `cell` each step of x with the state. The first of its outputs are the next state.
    pub fn run(&self, x: &Tensor, initial: &[&Tensor], cell: &Cell) -> Result<Run> {
        let [time, batch, features] = x.dims_of("a sequence")?;
        ensure!(
            x.count().get()? > 0,
            "wanted a sequence that is not empty, got shape {:?}",
            x.dims()
        );
        let mut state = Vec::new();
        for part in initial {
            part.expect_dims("an initial state", &[batch, Dim::UNKNOWN])?;
            state.push(part.to(x.dtype())?);
        }
        let room = Reservation::new(time.get()?, STEP_BYTES)?;
        let inputs = equal_parts(&x.reshaped(&[time * batch, features])?, 0, time.get()?)?;
        let mut steps = vec![Vec::new(); inputs.len()];
        for turn in 0..inputs.len() {
            let step = if self.is_backward {
                inputs.len() - 1 - turn
            } else {
                turn
            };
            steps[step] = cell(&inputs[step], &state)?;
            for (old, new) in zip(&mut state, &steps[step]) {
                *old = match &self.active {
                    Some(active) => active.at(0, step)?.select(new, &*old)?,
                    None => new.clone(),
                };
            }
        }
        Ok(Run {
            steps,
            active: self.active.clone(),
            state,
            _room: room,
        })
    }
}

pub type Cell<'a> = dyn Fn(&Tensor, &[Tensor]) -> Result<Vec<Tensor>> + 'a;

/// What a cell gave at each step, and its final state.
pub struct Run {
    steps: Vec<Vec<Tensor>>,
    active: Option<Tensor>,
    pub state: Vec<Tensor>,
    _room: Reservation,
}

impl Run {
    /// One of the cell's outputs, through time.
    pub fn sequence(&self, output: usize) -> Result<Tensor> {
        let steps: Vec<_> = self.steps.iter().map(|step| step[output].clone()).collect();
        let all = stacked(&steps, 0)?;
        match &self.active {
            Some(active) => active.select(all, 0.0),
            None => Ok(all),
        }
    }
}

/// `share` of one tensor, and the rest of another.
pub fn mixed(share: &Tensor, one: &Tensor, other: &Tensor) -> Result<Tensor> {
    one.sub(other)?.mul(share)?.add(other)
}

/// The number of units in a state, which must have a row for each example of `x`.
pub fn units_of(state: &Tensor, x: &Tensor) -> Result<Dim> {
    state.expect_dims("a state", &[x.dim(-2)?, Dim::UNKNOWN])?;
    state.dim(1)
}
