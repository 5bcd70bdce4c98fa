//! The optimisers' steps. Each takes a gradient and its state, and yields the update and the new
//! state, in one pass that may write over the old.

use crate::ops::prelude::*;

/// The settings of an updater: scalar inputs after the state if there are any, otherwise floats.
fn settings<const N: usize>(inputs: &[Tensor], floats: &[f64]) -> Result<[f64; N]> {
    let items = inputs
        .iter()
        .map(|input| input.item("a setting"))
        .collect::<Result<Vec<f64>>>()?;
    let given = if inputs.is_empty() { floats } else { &items };
    given
        .try_into()
        .map_err(|_| invalid!("wanted {N} settings, got {}", given.len()))
}

/// Runs `|[gradient, state...], [settings...]| [update, state...]` on every element.
macro_rules! step {
    ([$($tensor:ident),+], [$($setting:ident),*], $formula:expr) => {{
        let inputs = [$($tensor),+];
        let dtype = inputs[0].float_type("a gradient")?;
        for state in inputs {
            state.expect_dims("a state", inputs[0].dims())?;
        }
        with_float!(dtype, T => {
            $(let $setting = T::of($setting);)*
            elementwise(&inputs, dtype, &move |chunk| {
                chunk.map_many(#[inline(always)] move |[$($tensor),+]: [T; _]| $formula)
            })
        })
    }};
}

/// An exponential moving average.
#[inline(always)]
fn blend<T: Float>(old: T, new: T, decay: T) -> T {
    old * decay + new * (T::ONE - decay)
}

/// Adam's learning rate, corrected for averages that start at zero.
fn corrected_rate(rate: f64, beta1: f64, beta2: f64, iteration: usize) -> f64 {
    let unseen = |beta: f64| 1.0 - beta.powf(iteration as f64 + 1.0);
    rate * unseen(beta2).sqrt() / unseen(beta1)
}

#[op(in_place, primitive)]
fn adam_updater(
    gradient: &Tensor,
    square: &Tensor,
    mean: &Tensor,
    setting_inputs: &[Tensor],
    #[default(0)] iteration: usize,
    floats: &[f64],
) -> Result<[Tensor; 3]> {
    let [rate, beta1, beta2, epsilon] = settings(setting_inputs, floats)?;
    let rate = corrected_rate(rate, beta1, beta2, iteration);
    step!([gradient, square, mean], [rate, beta1, beta2, epsilon], {
        let (mean, square) = (
            blend(mean, gradient, beta1),
            blend(square, gradient * gradient, beta2),
        );
        [mean * rate / (square.sqrt() + epsilon), square, mean]
    })
}
