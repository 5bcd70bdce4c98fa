//! The usual LSTM through all its time steps in one kernel, and back in another.
//!
//! The recurrent weights are packed once for all steps, and a step's gates are one pass.

use crate::catalog::prelude::*;
use jarosite_kernels::gemm::{Finish, Matrix, Packed, Real};

/// The order of the gates in the columns of the weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GateOrder {
    InputForgetCandidateOutput,
    CandidateForgetOutputInput,
}

choice!(GateOrder: InputForgetCandidateOutput, CandidateForgetOutputInput);

impl GateOrder {
    /// Puts the four in the order of input, forget, candidate and output.
    #[inline(always)]
    pub fn sorted<G>(self, [a, b, c, d]: [G; 4]) -> [G; 4] {
        match self {
            Self::InputForgetCandidateOutput => [a, b, c, d],
            Self::CandidateForgetOutputInput => [d, b, a, c],
        }
    }

    #[inline(always)]
    fn of<T>(self, row: &[T]) -> [&[T]; 4] {
        let units = row.len() / 4;
        self.sorted([0, 1, 2, 3].map(|gate| &row[gate * units..][..units]))
    }

    #[inline(always)]
    fn of_mut<T>(self, row: &mut [T]) -> [&mut [T]; 4] {
        let units = row.len() / 4;
        let (front, back) = row.split_at_mut(2 * units);
        let ((a, b), (c, d)) = (front.split_at_mut(units), back.split_at_mut(units));
        self.sorted([a, b, c, &mut d[..units]])
    }
}

/// The work of a unit in one step, as the pool counts it.
const UNIT_WORK: usize = 48;

fn packed<T: Real>(weights: &Tensor) -> Result<Packed<T>> {
    let weights = weights.array()?.converted(T::DTYPE)?;
    Packed::new(Matrix::within(&weights, &[], 0))
}

/// Time, batch and units, for `[time, batch, 4 * units]`.
fn extents(gates: &Tensor, recurrent: &Tensor, mask: &Tensor) -> Result<[Dim; 3]> {
    gates.float_type("a sequence")?;
    let ([time, batch, _], units) = (gates.dims_of("a sequence")?, recurrent.dim(0)?);
    recurrent.expect_dims("recurrent weights", &[units, units * 4])?;
    gates.expect_dims("a sequence", &[time, batch, units * 4])?;
    mask.expect_dims("a mask", &[time, batch])?;
    ensure!(
        gates.count() != 0,
        "wanted a sequence that is not empty, got shape {:?}",
        gates.dims()
    );
    Ok([time, batch, units])
}

/// `projected` is the input after its weights. Each step multiplies both states by its mask.
///
/// Yields the hidden values of each step and the last memory. The other two are for the gradient
/// rule, and pass no gradient themselves: the memory before each step, and the gates.
#[op(internal, grad_with = lstm_scan_gradient)]
pub fn lstm_scan(
    projected: &Tensor,
    recurrent: &Tensor,
    bias: &Tensor,
    hidden: &Tensor,
    memory: &Tensor,
    mask: &Tensor,
    order: GateOrder,
) -> Result<[Tensor; 4]> {
    let dims @ [_, batch, units] = extents(projected, recurrent, mask)?;
    bias.expect_dims("a bias", &[units * 4])?;
    hidden.expect_dims("an initial state", &[batch, units])?;
    memory.expect_dims("an initial state", &[batch, units])?;
    let dtype = projected.dtype();
    let (steps, last) = (Spec::new(dtype, dims), Spec::new(dtype, [batch, units]));
    let specs = [steps.clone(), last, steps, projected.spec()];
    kernels(specs, |[hiddens, last, memories, gates]| {
        let (batch, units) = (batch.get()?, units.get()?);
        let each = batch * units;
        with_float!(dtype, T => {
            let (weights, projected) = (packed::<T>(recurrent)?, projected.values::<T>()?);
            let (bias, first, mask) = (bias.values::<T>()?, hidden.values::<T>()?, mask.values::<T>()?);
            let (mut hiddens, mut gates) = (hiddens.values_mut::<T>()?, gates.values_mut::<T>()?);
            let (mut last, mut memories) = (last.values_mut::<T>()?, memories.values_mut::<T>()?);
            last.copy_from_slice(&memory.values::<T>()?);
            let mut before: &[T] = &first;
            let steps = zip(hiddens.chunks_exact_mut(each), gates.chunks_exact_mut(4 * each));
            for (step, (hidden, gates)) in steps.enumerate() {
                let residual = Some(&projected[step * 4 * each..][..4 * each]);
                weights.multiply(before, Finish { residual, ..Finish::adding(&bias) }, gates)?;
                memories[step * each..][..each].copy_from_slice(&last);
                let states = zip(hidden.chunks_exact_mut(units), last.chunks_exact_mut(units));
                let rows = zip(states, zip(gates.chunks_exact_mut(4 * units), &mask[step * batch..][..batch]));
                threads::each(rows, UNIT_WORK * units, |((hidden, memory), (gates, &mask))| {
                    simd::run(#[inline(always)] || advance(order.of_mut(gates), mask, hidden, memory));
                    Ok(())
                })?;
                before = hidden;
            }
            Ok(())
        })
    })
}

/// One step of one example. The gates come as sums, and are left activated.
#[inline(always)]
fn advance<T: Float>(gates: [&mut [T]; 4], mask: T, hidden: &mut [T], memory: &mut [T]) {
    let [input, forget, candidate, output] = gates;
    for gate in [&mut *input, &mut *forget, &mut *output] {
        for value in gate {
            *value = value.sigmoid();
        }
    }
    for value in &mut *candidate {
        *value = value.tanh();
    }
    for ((memory, &forget), (&input, &candidate)) in
        zip(zip(&mut *memory, &*forget), zip(&*input, &*candidate))
    {
        *memory = forget * *memory + input * candidate;
    }
    for ((hidden, memory), &output) in zip(zip(hidden, memory), &*output) {
        *hidden = output * memory.tanh() * mask;
        *memory *= mask;
    }
}

#[allow(clippy::too_many_arguments)]
fn lstm_scan_gradient(
    back: &Backward,
    _: &Tensor,
    recurrent: &Tensor,
    _: &Tensor,
    hidden: &Tensor,
    _: &Tensor,
    mask: &Tensor,
    order: GateOrder,
) -> Result<Gradients> {
    let (memories, gates) = (back.output(2), back.output(3));
    let seeds = [back.gradient(0), back.gradient(1)];
    let [of_sums, of_hidden, of_memory] =
        lstm_unscan(seeds[0], seeds[1], memories, gates, recurrent, mask, order)?;
    let [of_recurrent, of_bias] = weight_gradients(&of_sums, hidden, back.output(0))?;
    Ok([of_sums, of_recurrent, of_bias, of_hidden, of_memory]
        .map(Some)
        .into())
}

/// Those of the recurrent weights and of the bias, from those of the gates' sums.
pub fn weight_gradients(of_sums: &Tensor, first: &Tensor, hiddens: &Tensor) -> Result<[Tensor; 2]> {
    let [time, batch, units] = hiddens.dims_of("hidden values")?;
    let before = joined(&[first.expanded(0)?, hiddens.narrowed(0, 0, time - 1)?], 0)?;
    let rows = of_sums.reshaped(&[time * batch, units * 4])?;
    let of_recurrent = before.reshaped(&[time * batch, units])?.t()?.mmul(&rows)?;
    Ok([of_recurrent, rows.sum(Over::axis(0))?])
}

/// Takes the gradients of the first two results of [`lstm_scan`], and its other two. Yields the
/// gradients of the gates' sums and of the two initial states.
#[op(internal, primitive)]
pub fn lstm_unscan(
    of_hiddens: &Tensor,
    of_last: &Tensor,
    memories: &Tensor,
    gates: &Tensor,
    recurrent: &Tensor,
    mask: &Tensor,
    order: GateOrder,
) -> Result<[Tensor; 3]> {
    let dims @ [_, batch, units] = extents(gates, recurrent, mask)?;
    of_hiddens.expect_dims("a gradient", &dims)?;
    memories.expect_dims("memories", &dims)?;
    of_last.expect_dims("a gradient", &[batch, units])?;
    let (state, turned) = (Spec::new(gates.dtype(), [batch, units]), recurrent.t()?);
    kernels(
        [gates.spec(), state.clone(), state],
        |[of_sums, of_hidden, of_memory]| {
            let (batch, units) = (batch.get()?, units.get()?);
            let each = batch * units;
            with_float!(gates.dtype(), T => {
                let (weights, nothing) = (packed::<T>(&turned)?, Scratch::<T>::zeros(units)?);
                let (seeds, mask) = (of_hiddens.values::<T>()?, mask.values::<T>()?);
                let (memories, gates) = (memories.values::<T>()?, gates.values::<T>()?);
                let (mut of_hidden, mut of_memory) = (of_hidden.values_mut::<T>()?, of_memory.values_mut::<T>()?);
                of_hidden.copy_from_slice(&seeds[seeds.len() - each..]);
                of_memory.copy_from_slice(&of_last.values::<T>()?);
                for (step, of_sums) in of_sums.values_mut::<T>()?.chunks_exact_mut(4 * each).enumerate().rev() {
                    let states = zip(of_hidden.chunks_exact(units), of_memory.chunks_exact_mut(units));
                    let rows = zip(states, of_sums.chunks_exact_mut(4 * units)).enumerate();
                    threads::each(rows, UNIT_WORK * units, |(example, ((of_hidden, of_memory), of_sums))| {
                        let row = step * batch + example;
                        let gates = order.of(&gates[row * 4 * units..][..4 * units]);
                        let before = &memories[row * units..][..units];
                        simd::run(#[inline(always)] || {
                            retreat(gates, before, mask[row], of_hidden, of_memory, order.of_mut(of_sums));
                        });
                        Ok(())
                    })?;
                    let residual = step.checked_sub(1).map(|earlier| &seeds[earlier * each..][..each]);
                    weights.multiply(of_sums, Finish { residual, ..Finish::adding(&nothing) }, &mut of_hidden)?;
                }
                Ok(())
            })
        },
    )
}

/// Undoes [`advance`] for the gradients. Each loop writes few slices, so that it is vectorised.
#[inline(always)]
fn retreat<T: Float>(
    [input, forget, candidate, output]: [&[T]; 4],
    before: &[T],
    mask: T,
    of_hidden: &[T],
    of_memory: &mut [T],
    [of_input, of_forget, of_candidate, of_output]: [&mut [T]; 4],
) {
    let slope = |gate: T| gate * (T::ONE - gate);
    let parts = zip(zip(forget, before), zip(input, candidate));
    for (squashed, ((&forget, &before), (&input, &candidate))) in zip(&mut *of_output, parts) {
        *squashed = (forget * before + input * candidate).tanh();
    }
    for ((of_output, of_memory), (&of_hidden, &output)) in
        zip(zip(of_output, &mut *of_memory), zip(of_hidden, output))
    {
        let squashed = *of_output;
        *of_memory = (*of_memory + of_hidden * output * (T::ONE - squashed * squashed)) * mask;
        *of_output = of_hidden * mask * squashed * slope(output);
    }
    for ((of_input, of_candidate), (&of_memory, (&input, &candidate))) in zip(
        zip(of_input, of_candidate),
        zip(&*of_memory, zip(input, candidate)),
    ) {
        *of_input = of_memory * candidate * slope(input);
        *of_candidate = of_memory * input * (T::ONE - candidate * candidate);
    }
    for ((of_forget, of_memory), (&forget, &before)) in
        zip(zip(of_forget, of_memory), zip(forget, before))
    {
        *of_forget = *of_memory * before * slope(forget);
        *of_memory *= forget;
    }
}
