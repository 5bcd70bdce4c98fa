//! Layers, chains, transposes and repeats: what a graph becomes, and what must be left alone.

use crate::sketch::{Sketch, drawn, model_of, steps, window};
use jarosite::op::Flag;
use jarosite::ops::nn::normalize::batchnorm;
use jarosite::ops::shape::{full, joined};
use jarosite::ops::window::convolve::{convolve, convolve_last};
use jarosite::ops::window::pooling::{max_pool, sum_pool};
use jarosite::ops::window::{Padding, Window};
use jarosite::{DType, Dim, Tensor};

#[test]
fn a_dense_layer_becomes_one_step_at_any_size() {
    for dtype in [DType::F32, DType::F64] {
        for [depth, cols] in [[5, 3], [900, 70], [20, 200]] {
            let typed = |sizes: &[usize]| drawn(sizes, -1.0).to(dtype).unwrap();
            let (weights, bias) = (typed(&[cols, depth]), typed(&[cols]));
            let model = model_of(1, move |x| {
                x[0].mmul(&weights.t()?.mul(0.5)?)?
                    .add(&bias)?
                    .div(4.0)?
                    .relu(0.0)
            });
            for rows in [1, 7, 130, 0] {
                assert_eq!(
                    steps(&model, &[typed(&[rows, depth])]),
                    ["layer[product clamp]"]
                );
            }
        }
    }
}

#[test]
fn a_layer_takes_in_what_follows_a_reshape() {
    let (weights, bias) = (drawn(&[8, 8], -1.0), drawn(&[8], -1.0));
    let model = model_of(1, move |x| {
        let rows = x[0].reshaped(&[Dim::UNKNOWN, 8.into()])?;
        rows.mmul(&weights)?
            .reshaped(x[0].dims())?
            .add(&bias)?
            .add(&x[0])
    });
    let wanted = ["reshaped", "sizes", "layer[product residual]"];
    assert_eq!(steps(&model, &[drawn(&[2, 5, 8], -1.0)]), wanted);
}

#[test]
fn a_layer_takes_in_a_bias_for_each_head() {
    let (weights, bias, gain) = (
        drawn(&[8, 6], -1.0),
        drawn(&[2, 3], -1.0),
        drawn(&[2, 1], 0.1),
    );
    let model = model_of(1, move |x| {
        let heads = x[0]
            .mmul(&weights)?
            .reshaped(&[Dim::UNKNOWN, 2.into(), 3.into()])?;
        heads.add(&bias)?.mul(&gain)
    });
    assert_eq!(steps(&model, &[drawn(&[5, 8], -1.0)]), ["layer[product]"]);
}

#[test]
fn a_residual_may_turn_out_to_broadcast() {
    let weights = drawn(&[6, 4], -1.0);
    let model = model_of(2, move |x| x[0].mmul(&weights)?.add(&x[1])?.relu(0.0));
    for [rows, residual_rows] in [[3, 3], [3, 1], [1, 5]] {
        let inputs = [drawn(&[rows, 6], -1.0), drawn(&[residual_rows, 4], -1.0)];
        assert_eq!(steps(&model, &inputs), ["layer[product residual clamp]"]);
    }
}

#[test]
fn batch_norm_a_residual_and_a_clamp_join_a_convolution_in_both_layouts() {
    for (channels, groups) in [(5, 1), (83, 83)] {
        let block = |is_last: bool| {
            let weights = drawn(&[channels, channels / groups, 3, 3], -1.0);
            let statistics = [-1.0, 0.5, -0.9, -0.8].map(|low| drawn(&[channels], low));
            let (apply, axis) = match is_last {
                true => (convolve_last as fn(&_, &_, Option<&_>, _, _) -> _, -1),
                false => (convolve as _, 1),
            };
            model_of(1, move |x| {
                let y = apply(&x[0], &weights, None, window(3, 1), groups)?;
                let y = batchnorm(&y, &statistics, Flag(true), Flag(true), &[axis], 1e-3)?;
                y.add(&x[0])?.clamp(0.0, 2.0)
            })
        };
        let layer = "layer[convolution residual clamp]";
        let last = drawn(&[2, 9, 8, channels], -1.0);
        assert_eq!(steps(&block(true), &[last]), [layer]);

        let model = block(false);
        let first = drawn(&[2, channels, 9, 8], -1.0);
        assert_eq!(steps(&model, &[first]), ["permuted", layer, "permuted"]);
    }
}

#[test]
fn channels_stay_last_through_pools_joins_and_activations() {
    let (first, second) = (drawn(&[6, 3, 3, 3], -1.0), drawn(&[4, 12, 1, 1], -1.0));
    let model = model_of(1, move |x| {
        let y = convolve(&x[0], &first, None, window(3, 1), 1)?.tanh()?;
        let pools = [max_pool(&y, window(3, 2))?, sum_pool(&y, window(2, 2))?];
        convolve(&joined(&pools, 1)?, &second, None, window(1, 1), 1)
    });
    let layer = "layer[convolution]";
    let wanted = [
        "permuted",
        layer,
        "tanh",
        "pool_last",
        "pool_last",
        "joined",
        layer,
        "permuted",
    ];
    for [high, wide] in [[9, 8], [4, 8], [1, 8]] {
        assert_eq!(steps(&model, &[drawn(&[2, 3, high, wide], -1.0)]), wanted);
    }
}

#[test]
fn a_convolution_takes_the_place_of_margins_of_zeros() {
    let cases = [
        ([1, 1], 1, 0.0, true),
        ([0, 1], 2, 0.0, true),
        ([4, 4], 2, 0.0, true),
        ([2, 0], 1, 0.0, true),
        ([0, 5], 1, 0.0, false),
        ([1, 1], 1, 0.5, false),
    ];
    for (sides, stride, value, is_dropped) in cases {
        let weights = drawn(&[4, 3, 3, 3], -1.0);
        let valid = Window::new(window(3, stride).extents(), Padding::Given).unwrap();
        let model = model_of(1, move |x| {
            let images = x[0].reshaped(&[Dim::UNKNOWN, 6.into(), 8.into(), 3.into()])?;
            let value = full(DType::F32, [], value)?;
            let pad = |x: Tensor, axis| x.padded(axis, sides.map(Dim::from), &value);
            convolve_last(&pad(pad(images, 1)?, 2)?, &weights, None, valid, 1)
        });
        let steps = steps(&model, &[drawn(&[2, 144], -1.0)]);
        assert_eq!(!steps.contains(&"joined".into()), is_dropped, "{sides:?}");
    }
}

#[test]
fn transposes_cancel_and_those_of_weights_are_packed() {
    let weights = drawn(&[9, 30], -1.0);
    let model = model_of(1, move |x| {
        x[0].moved(0, 2)?.moved(2, 0)?.mmul(&weights.t()?)
    });
    assert_eq!(
        steps(&model, &[drawn(&[2, 3, 30], -1.0)]),
        ["layer[product]"]
    );
}

#[test]
fn what_is_read_twice_or_scaled_without_bound_stays_out_of_a_layer() {
    let (x, weights) = ([drawn(&[4, 6], -1.0)], drawn(&[6, 3], -1.0));
    let mut sketch = Sketch::default();
    let operands = [sketch.input(), sketch.constant(&weights)];
    let y = sketch.op(&operands, |x| x[0].mmul(&x[1]));
    let bounded = sketch.op(&[y], |y| y[0].relu(0.0));
    assert_eq!(
        steps(&sketch.finish(&[bounded, y]), &x),
        ["layer[product]", "at_least"]
    );

    let unbounded = model_of(1, move |x| x[0].mmul(&weights)?.mul(f64::INFINITY));
    assert_eq!(steps(&unbounded, &x), ["layer[product]", "multiply"]);
}

#[test]
fn elementwise_steps_become_one_chain() {
    let model = model_of(2, |x| {
        let grown = x[0].mul(0.5)?.exp()?;
        grown.add(&x[1])?.tanh()?.mul(&grown)?.sub(&x[0])
    });
    let wanted = ["chain[multiply exp add tanh multiply subtract]"];
    for dtype in [DType::F32, DType::F64] {
        for [left, right] in [
            [[3, 5], [3, 5]],
            [[70, 999], [1, 999]],
            [[1, 999], [70, 999]],
        ] {
            let inputs = [drawn(&left, -1.0), drawn(&right, -0.5)];
            assert_eq!(steps(&model, &inputs.map(|x| x.to(dtype).unwrap())), wanted);
        }
    }
}

#[test]
fn a_smaller_result_is_not_computed_again_for_each_element() {
    let model = model_of(2, |x| x[0].mul(x[1].exp()?.sqrt())?.tanh());
    let wanted = ["chain[exp sqrt]", "chain[multiply tanh]"];
    assert_eq!(
        steps(&model, &[drawn(&[4, 6], -1.0), drawn(&[6], -1.0)]),
        wanted
    );
}

#[test]
fn a_chain_with_many_inputs_is_cut() {
    let model = model_of(12, |x| {
        x[1..].iter().try_fold(x[0].clone(), |all, x| all.add(x))
    });
    let inputs: Vec<_> = (0..12).map(|nth| drawn(&[3, 4], -f64::from(nth))).collect();
    assert_eq!(steps(&model, &inputs).len(), 2);
}

#[test]
fn a_repeated_step_is_computed_once_and_constants_are_folded() {
    let table = drawn(&[4, 4], 0.0);
    let model = model_of(1, move |x| {
        let both = [
            x[0].softmax(-1)?,
            x[0].softmax(-1)?,
            table.sqrt()?.mmul(&table)?,
        ];
        joined(&both, 0)
    });
    assert_eq!(
        steps(&model, &[drawn(&[2, 4], -1.0)]),
        ["softmax_of_lanes", "joined"]
    );
}

#[test]
fn working_in_place_spares_inputs_and_values_that_a_view_still_sees() {
    let mut sketch = Sketch::default();
    let x = sketch.input();
    let grown = sketch.op(&[x], |x| x[0].exp());
    let view = sketch.op(&[grown], |x| x[0].t());
    let result = sketch.op(&[grown, x], |x| x[0].add(1.0)?.tanh()?.mul(&x[1]));
    let inputs = [drawn(&[20, 20], -1.0)];
    steps(&sketch.finish(&[view, result]), &inputs);
    let values = |x: &Tensor| x.values::<f32>().unwrap().to_vec();
    assert_eq!(values(&inputs[0]), values(&drawn(&[20, 20], -1.0)));
}
