//! A plan must do less work than its recording, and give the same results.

use jarosite::compiler::{Cache, Plan};
use jarosite::cpu::Stream;
use jarosite::op::{self, Flag};
use jarosite::ops::nn::normalize::batchnorm;
use jarosite::ops::random::stream::uniform_like;
use jarosite::ops::shape::zeros;
use jarosite::ops::window::convolve::{convolve, convolve_last};
use jarosite::ops::window::{Extent, Padding, Window};
use jarosite::{DType, Dim, Result, Tensor};

fn draw(sizes: &[usize], low: f64) -> Tensor {
    let stream = &mut Stream::seeded(sizes.iter().fold(7, |seed, size| seed * 31 + *size as u64));
    op::with_stream(stream, || {
        uniform_like(&zeros(DType::F32, Dim::list(sizes))?, low, 1.0)
    })
    .unwrap()
}

fn assert_close(got: &Tensor, wanted: &Tensor) {
    assert_eq!(got.spec(), wanted.spec());
    for (got, wanted) in got
        .values::<f32>()
        .unwrap()
        .iter()
        .zip(&*wanted.values::<f32>().unwrap())
    {
        assert!(
            got == wanted || (got - wanted).abs() < 2e-4 * (1.0 + wanted.abs()),
            "got {got}, wanted {wanted}"
        );
    }
}

/// Returns the plan's steps, after comparing two of its runs with the plain call.
fn steps(x: &Tensor, body: impl Fn(&Tensor) -> Result<Vec<Tensor>>) -> Vec<&'static str> {
    let inputs = std::slice::from_ref(x);
    let wanted = body(x).unwrap();
    let plan = Plan::record(inputs, |x| body(&x[0])).unwrap().unwrap();
    for _ in 0..2 {
        let results = plan.run(inputs, None, |error, _| error).unwrap();
        assert_eq!(results.len(), wanted.len());
        results
            .iter()
            .zip(&wanted)
            .for_each(|(got, wanted)| assert_close(got, wanted));
    }
    plan.step_names()
}

fn window(kernel: usize, stride: usize, dilation: usize) -> Window {
    Window::new(
        &[Extent {
            kernel,
            stride,
            padding: 0,
            dilation,
        }; 2],
        Padding::Same,
    )
    .unwrap()
}

#[test]
fn a_dense_layer_becomes_one_step_at_any_size() {
    for [rows, depth, cols] in [[1, 5, 3], [7, 900, 70], [130, 20, 200], [3, 0, 4]] {
        let (weights, bias) = (draw(&[cols, depth], -1.0), draw(&[cols], -1.0));
        let layer = |x: &Tensor| {
            Ok(vec![
                x.mmul(&weights.t()?.mul(0.5)?)?.add(&bias)?.relu(0.0)?,
            ])
        };
        assert_eq!(steps(&draw(&[rows, depth], -1.0), layer), ["layer"]);
    }
}

#[test]
fn batch_norm_a_residual_and_a_clamp_join_a_convolution() {
    for (channels, groups) in [(5, 1), (83, 83)] {
        let weights = draw(&[channels, channels / groups, 3, 3], -1.0);
        let statistics = [-1.0, 0.5, -0.9, -0.8].map(|low| draw(&[channels], low));
        let block = |x: &Tensor| {
            let y = convolve_last(x, &weights, None, window(3, 1, 1), groups)?;
            Ok(vec![
                batchnorm(&y, &statistics, Flag(true), Flag(true), &[-1], 1e-3)?
                    .add(x)?
                    .clamp(0.0, 2.0)?,
            ])
        };
        assert_eq!(steps(&draw(&[2, 9, 8, channels], -1.0), block), ["layer"]);
    }
}

/// Channels-first convolution is checked against the definition, and shares no loop with this.
#[test]
fn channels_last_convolution_matches_channels_first() {
    for (size, channels, filters, groups, window) in [
        (30, 3, 20, 1, window(3, 2, 1)),
        (9, 150, 150, 1, window(3, 1, 2)),
        (11, 40, 7, 1, window(1, 2, 1)),
        (12, 81, 81, 81, window(5, 2, 1)),
    ] {
        let kernel = window.extents()[0].kernel;
        let (x, weights) = (
            draw(&[2, size, size, channels], -1.0),
            draw(&[filters, channels / groups, kernel, kernel], -1.0),
        );
        let wanted = convolve(&x.moved(-1, 1).unwrap(), &weights, None, window, groups).unwrap();
        assert_close(
            &convolve_last(&x, &weights, None, window, groups).unwrap(),
            &wanted.moved(1, -1).unwrap(),
        );
    }
}

#[test]
fn what_is_read_twice_or_scaled_without_bound_is_not_fused() {
    let (x, weights) = (draw(&[4, 6], -1.0), draw(&[6, 3], -1.0));
    let both = |x: &Tensor| x.mmul(&weights).and_then(|y| Ok(vec![y.relu(0.0)?, y]));
    assert_eq!(steps(&x, both), ["layer", "at_least"]);
    assert_eq!(
        steps(&x, |x| Ok(vec![x.mmul(&weights)?.mul(f64::INFINITY)?])),
        ["layer", "multiply"]
    );
}

#[test]
fn working_in_place_spares_inputs_and_values_that_a_view_still_sees() {
    let chain = |x: &Tensor| {
        let grown = x.exp()?;
        Ok(vec![grown.t()?, grown.add(1.0)?.tanh()?.mul(x)?])
    };
    steps(&draw(&[20, 20], -1.0), chain);
}

#[test]
fn random_steps_are_not_folded_and_data_dependent_shapes_are_not_planned() {
    let like = draw(&[5], 0.0);
    let plan = Plan::record(&[], |_| Ok(vec![uniform_like(&like, 0.0, 1.0)?]))
        .unwrap()
        .unwrap();
    assert_eq!(plan.step_names(), ["uniform_like"]);
    assert!(
        Plan::record(&[like], |x| Ok(vec![x[0].true_positions()?]))
            .unwrap()
            .is_none()
    );
}

#[test]
fn the_cache_is_bounded_by_count_and_by_bytes() {
    let cache = Cache::default();
    let get =
        |key: i64, value: i64, bytes: usize| *cache.get(vec![key], || Ok((value, bytes))).unwrap();
    (0..100).for_each(|key| assert_eq!(get(key, 1, 0), 1));
    assert_eq!([get(99, 2, 0), get(0, 2, 0)], [1, 2]);
    assert_eq!(
        [get(-1, 3, 1 << 40), get(-1, 4, 0), get(99, 4, 0)],
        [3, 3, 4]
    );
}
