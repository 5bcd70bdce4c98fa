//! The optimisers' steps. Each takes a gradient and its state, and yields the update and the new
//! state, in one pass that may write over the old.

use crate::catalog::prelude::*;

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

/// An exponential moving average. Without a gradient it would decay to a subnormal number and stay
/// there, where arithmetic is many times slower, so it ends at 0.
#[inline(always)]
fn blend<T: Float>(old: T, new: T, decay: T) -> T {
    let average = old * decay + new * (T::ONE - decay);
    let least = match T::DTYPE {
        DType::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    if average.abs() < T::of(least) {
        T::ZERO
    } else {
        average
    }
}

/// The weight that an average which started at zero has given to real values.
fn seen(decay: f64, iteration: usize) -> f64 {
    1.0 - decay.powf(iteration as f64 + 1.0)
}

/// Adam's learning rate, corrected for averages that start at zero.
fn corrected_rate(rate: f64, beta1: f64, beta2: f64, iteration: usize) -> f64 {
    rate * seen(beta2, iteration).sqrt() / seen(beta1, iteration)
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

#[op(in_place, primitive)]
fn sgd_updater(
    gradient: &Tensor,
    setting_inputs: &[Tensor],
    floats: &[f64],
) -> Result<[Tensor; 1]> {
    let [rate] = settings(setting_inputs, floats)?;
    step!([gradient], [rate], [gradient * rate])
}

/// Unlike the updaters, it yields the new parameters.
#[op(in_place, primitive, alias = "ApplyGradientDescent")]
fn apply_sgd(
    parameters: &Tensor,
    gradient: &Tensor,
    setting_inputs: &[Tensor],
    floats: &[f64],
) -> Result<[Tensor; 1]> {
    let [rate] = settings(setting_inputs, floats)?;
    step!(
        [parameters, gradient],
        [rate],
        [parameters - gradient * rate]
    )
}

#[op(in_place, primitive)]
fn nesterovs_updater(
    gradient: &Tensor,
    velocity: &Tensor,
    setting_inputs: &[Tensor],
    floats: &[f64],
) -> Result<[Tensor; 2]> {
    let [rate, momentum] = settings(setting_inputs, floats)?;
    step!([gradient, velocity], [rate, momentum], {
        let kept = velocity * momentum;
        let velocity = kept - gradient * rate;
        [kept - velocity * (T::ONE + momentum), velocity]
    })
}

#[op(in_place, primitive)]
fn rms_prop_updater(
    gradient: &Tensor,
    square: &Tensor,
    setting_inputs: &[Tensor],
    floats: &[f64],
) -> Result<[Tensor; 2]> {
    let [rate, decay, epsilon] = settings(setting_inputs, floats)?;
    step!([gradient, square], [rate, decay, epsilon], {
        let square = blend(square, gradient * gradient, decay);
        [gradient * rate / (square.sqrt() + epsilon), square]
    })
}

#[op(in_place, primitive)]
fn ada_grad_updater(
    gradient: &Tensor,
    total: &Tensor,
    setting_inputs: &[Tensor],
    floats: &[f64],
) -> Result<[Tensor; 2]> {
    let [rate, epsilon] = settings(setting_inputs, floats)?;
    step!([gradient, total], [rate, epsilon], {
        let total = total + gradient * gradient;
        [gradient * rate / (total.sqrt() + epsilon), total]
    })
}

#[op(in_place, primitive)]
fn ada_delta_updater(
    gradient: &Tensor,
    square: &Tensor,
    update_square: &Tensor,
    setting_inputs: &[Tensor],
    floats: &[f64],
) -> Result<[Tensor; 3]> {
    let [decay, epsilon] = settings(setting_inputs, floats)?;
    step!([gradient, square, update_square], [decay, epsilon], {
        let square = blend(square, gradient * gradient, decay);
        let update = gradient * ((update_square + epsilon) / (square + epsilon)).sqrt();
        [update, square, blend(update_square, update * update, decay)]
    })
}

/// In place of epsilon, ND4J keeps the divisor from zero with a constant.
#[op(in_place, primitive)]
fn ada_max_updater(
    gradient: &Tensor,
    largest: &Tensor,
    mean: &Tensor,
    setting_inputs: &[Tensor],
    #[default(0)] iteration: usize,
    floats: &[f64],
) -> Result<[Tensor; 3]> {
    let [rate, beta1, beta2, _epsilon] = settings(setting_inputs, floats)?;
    let rate = rate / seen(beta1, iteration);
    step!([gradient, largest, mean], [rate, beta1, beta2], {
        let mean = blend(mean, gradient, beta1);
        let largest = gradient.abs().at_least(largest * beta2) + T::of(1e-32);
        [mean * rate / largest, largest, mean]
    })
}

/// ND4J corrects the mean for its start at zero, but not the square.
#[op(in_place, primitive)]
fn nadam_updater(
    gradient: &Tensor,
    square: &Tensor,
    mean: &Tensor,
    setting_inputs: &[Tensor],
    #[default(0)] iteration: usize,
    floats: &[f64],
) -> Result<[Tensor; 3]> {
    let [rate, beta1, beta2, epsilon] = settings(setting_inputs, floats)?;
    let rate = rate / seen(beta1, iteration);
    step!([gradient, square, mean], [rate, beta1, beta2, epsilon], {
        let mean = blend(mean, gradient, beta1);
        let square = blend(square, gradient * gradient, beta2);
        let ahead = blend(mean, gradient, beta1);
        [ahead * rate / (square.sqrt() + epsilon), square, mean]
    })
}

#[op(in_place, primitive)]
fn ams_grad_updater(
    gradient: &Tensor,
    square: &Tensor,
    mean: &Tensor,
    largest: &Tensor,
    setting_inputs: &[Tensor],
    #[default(0)] iteration: usize,
    floats: &[f64],
) -> Result<[Tensor; 4]> {
    let [rate, beta1, beta2, epsilon] = settings(setting_inputs, floats)?;
    let rate = corrected_rate(rate, beta1, beta2, iteration);
    step!(
        [gradient, square, mean, largest],
        [rate, beta1, beta2, epsilon],
        {
            let mean = blend(mean, gradient, beta1);
            let square = blend(square, gradient * gradient, beta2);
            let largest = square.at_least(largest);
            [
                mean * rate / (largest.sqrt() + epsilon),
                square,
                mean,
                largest,
            ]
        }
    )
}

#[op(in_place, primitive)]
fn adabelief_updater(
    gradient: &Tensor,
    variance: &Tensor,
    mean: &Tensor,
    setting_inputs: &[Tensor],
    #[default(0)] iteration: usize,
    floats: &[f64],
) -> Result<[Tensor; 3]> {
    let [rate, beta1, beta2, epsilon] = settings(setting_inputs, floats)?;
    let rate = corrected_rate(rate, beta1, beta2, iteration);
    step!([gradient, variance, mean], [rate, beta1, beta2, epsilon], {
        let mean = blend(mean, gradient, beta1);
        let surprise = gradient - mean;
        let variance = blend(variance, surprise * surprise, beta2) + epsilon;
        [mean * rate / (variance.sqrt() + epsilon), variance, mean]
    })
}
