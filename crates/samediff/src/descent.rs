//! Moves weights against their gradients, where they lie.
//!
//! Penalties, the updater and the subtraction run on one tile after another, so each weight and its
//! state pass through the cache once.

use jarosite_base::{Result, bail, ensure, invalid};
use jarosite_kernels::{Array, Output, threads};
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, Args, Op, OwnedArgs};
use std::cmp::Reverse;

/// The elements of a tile.
const TILE: usize = 16384;

/// What happens to one weight in a step.
pub struct Descent {
    /// `None` makes the gradient itself the update.
    updater: Option<&'static Op>,
    /// For the updater. They have no inputs.
    settings: OwnedArgs,
    /// The shares of the weight's sign and of the weight that join the gradient.
    l1: f64,
    l2: f64,
    /// The share of the weight that joins the update.
    decay: f64,
    ascends: bool,
    /// The weight, and then the updater's states.
    arrays: Vec<Array>,
}

/// The axes of an array, from the longest stride to the shortest.
fn memory_order(array: &Array) -> Vec<usize> {
    let mut axes: Vec<_> = (0..array.sizes().len()).collect();
    axes.sort_by_key(|&axis| Reverse(array.layout().strides()[axis]));
    axes
}

impl Descent {
    /// Reads one for each weight among the outputs. `docs/native-interface.md` has the form.
    pub fn list(mut ints: &[i64], mut floats: &[f64], mut outputs: &[Output]) -> Result<Vec<Self>> {
        let (mut all, short) = (Vec::new(), || invalid!("the update is cut short"));
        while let Some((&[updater, states, settings, iteration, ascends], rest)) =
            ints.split_first_chunk()
        {
            ints = rest;
            let arrays = outputs
                .split_off(..=states as u8 as usize)
                .ok_or_else(short)?;
            let own = floats
                .split_off(..3 + settings as u8 as usize)
                .ok_or_else(short)?;
            let found =
                |index| op::by_index(index).ok_or_else(|| invalid!("there is no op {index}"));
            all.push(Self {
                updater: usize::try_from(updater).ok().map(found).transpose()?,
                settings: OwnedArgs {
                    ints: vec![iteration],
                    floats: own[3..].to_vec(),
                    ..OwnedArgs::default()
                },
                l1: own[0],
                l2: own[1],
                decay: own[2],
                ascends: ascends != 0,
                arrays: arrays.iter().map(|output| Array::clone(output)).collect(),
            });
        }
        Ok(all)
    }

    /// Whether the weight is a matrix in f order.
    pub fn is_by_columns(&self) -> bool {
        !self.arrays[0].layout().is_dense() && memory_order(&self.arrays[0]) == [1, 0]
    }

    /// The gradient, the weight and the states in one shape: as vectors, if the weight and the
    /// states fill their memory alike. A state that is a vector follows the weight's memory.
    fn aligned(&self, gradient: &Array) -> Result<Vec<Array>> {
        let weight = &self.arrays[0];
        let (wanted, given) = (weight.sizes(), gradient.sizes());
        ensure!(
            wanted == given,
            "wanted a gradient of shape {wanted:?}, got {given:?}"
        );
        let order = memory_order(weight);
        let weight = weight.permuted(&order);
        let mut all = vec![gradient.permuted(&order), weight.clone()];
        for state in &self.arrays[1..] {
            let view = match state.sizes() == wanted {
                true => Some(state.permuted(&order)),
                false => state.try_reshaped(weight.sizes())?,
            };
            let Some(view) = view else {
                bail!(
                    "wanted a state of shape {wanted:?}, got {:?}",
                    state.sizes()
                );
            };
            all.push(view);
        }
        if all[1..].iter().all(|array| array.layout().is_dense()) {
            return all.iter().map(|x| x.reshaped(&[weight.len()])).collect();
        }
        Ok(all)
    }

    /// Takes what [`Descent::aligned`] gives, or the same part of each.
    fn apply(&self, arrays: Vec<Array>) -> Result<()> {
        let mut inputs: Vec<Tensor> = arrays.iter().cloned().map(Tensor::from).collect();
        let weight = inputs.remove(1);
        if self.l1 != 0.0 {
            inputs[0] = weight.sign()?.axpy(&inputs[0], self.l1)?;
        }
        if self.l2 != 0.0 {
            inputs[0] = weight.axpy(&inputs[0], self.l2)?;
        }
        let mut update = inputs[0].clone();
        if let Some(updater) = self.updater {
            let mut outputs = vec![Output::new(weight.dtype(), weight.sizes()?)?];
            outputs.extend(arrays[2..].iter().cloned().map(Array::into_output));
            let (inputs, settings) = (&inputs, self.settings.borrowed());
            updater.execute(Args { inputs, ..settings }, &mut outputs)?;
            update = outputs.swap_remove(0).into();
        }
        if self.decay != 0.0 {
            update = weight.axpy(update, self.decay)?;
        }
        let step = op::find(if self.ascends { "add" } else { "subtract" });
        let (inputs, none) = (&[weight, update], OwnedArgs::default());
        let args = Args {
            inputs,
            ..none.borrowed()
        };
        let outputs = &mut [arrays[1].clone().into_output()];
        step.expect("it is in the table").execute(args, outputs)
    }
}

/// Checks every shape before it changes a weight.
pub fn descend(descents: &[Descent], gradients: Vec<Tensor>) -> Result<()> {
    let mut tiles = Vec::new();
    for (descent, gradient) in descents.iter().zip(gradients) {
        // The gradient of a product may be its other factor, which is about to change.
        let gradient = gradient.array()?;
        let changes = |other: &Descent| other.arrays[0].overlaps(gradient);
        let arrays = match !gradient.is_sole_view() && descents.iter().any(changes) {
            true => descent.aligned(&gradient.duplicated(gradient.dtype())?)?,
            false => descent.aligned(gradient)?,
        };
        let &[len] = arrays[0].sizes() else {
            tiles.push((descent, arrays));
            continue;
        };
        for start in (0..len).step_by(TILE) {
            let part = |array: &Array| array.sliced(0, start, TILE.min(len - start), 1);
            tiles.push((descent, arrays.iter().map(part).collect::<Result<_>>()?));
        }
    }
    let elements: usize = descents.iter().map(|own| own.arrays[0].len()).sum();
    let work = 4 * elements / tiles.len().max(1);
    threads::each(tiles, work, |(descent, arrays)| descent.apply(arrays))
}
