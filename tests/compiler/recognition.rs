//! Softmax, GELU, layer norm and attention, spelled out in their usual ways, and near misses.

use crate::sketch::{Body, drawn, model_of, steps};
use jarosite::op::{self, Args};
use jarosite::ops::reduce::Over;
use jarosite::{DType, Result, Tensor};
use std::f64::consts::{FRAC_2_PI, SQRT_2};

#[track_caller]
fn steps_of(body: impl Body) -> Vec<String> {
    let model = model_of(1, body);
    let wide = drawn(&[3, 1, 70], -2.0).to(DType::F64).unwrap();
    let found = steps(&model, &[drawn(&[2, 5, 70], -3.0)]);
    assert_eq!(steps(&model, &[drawn(&[1, 9, 70], -1.0)]), found);
    steps(&model, &[wide]);
    found
}

fn call(name: &str, inputs: &[Tensor], ints: &[i64], bools: &[bool]) -> Result<Tensor> {
    let args = Args {
        inputs,
        ints,
        bools,
        ..Args::default()
    };
    Ok(op::find(name).unwrap().call(args)?.swap_remove(0))
}

fn along_lane(x: &Tensor, low: f64) -> Result<Tensor> {
    let values: Vec<_> = (0..70).map(|place| low + f64::from(place) / 70.0).collect();
    Tensor::vector(x.dtype(), &values)
}

fn lanes() -> Over {
    Over::axis(-1).keep()
}

#[test]
fn softmax_is_recognised_along_any_axis() {
    let spelled = |axis: i64| {
        move |x: &[Tensor]| {
            let powers = x[0]
                .sub(x[0].max(Over::axis(axis))?.expanded(axis))?
                .exp()?;
            powers.div(powers.sum(Over::axis(axis).keep()))
        }
    };
    assert_eq!(steps_of(spelled(2)), ["softmax_of_lanes"]);
    assert_eq!(
        steps_of(spelled(1)),
        ["permuted", "softmax_of_lanes", "permuted"]
    );
}

#[test]
fn a_sum_along_another_axis_is_no_softmax() {
    let found = steps_of(|x| {
        let powers = x[0].sub(x[0].max(lanes()))?.exp()?;
        powers.div(powers.sum(Over::axis(1).keep()))
    });
    assert!(found.contains(&"reduce_sum".into()), "{found:?}");
}

#[test]
fn gelu_is_recognised_however_its_factors_are_grouped() {
    let gate = |x: &Tensor| x.div(SQRT_2)?.erf()?.add(1.0);
    assert_eq!(
        steps_of(move |x| x[0].mul(0.5)?.mul(gate(&x[0]))),
        ["exact_gelu"]
    );
    assert_eq!(
        steps_of(move |x| x[0].mul(gate(&x[0])?.mul(0.5))),
        ["exact_gelu"]
    );
    assert_eq!(
        steps_of(move |x| gate(&x[0])?.mul(&x[0])?.div(2.0)),
        ["exact_gelu"]
    );

    let by_erfc = |x: &[Tensor]| x[0].mul(0.5)?.mul(x[0].neg()?.div(SQRT_2)?.erfc());
    assert_eq!(steps_of(by_erfc), ["exact_gelu"]);

    let by_tanh = |cube: fn(&Tensor) -> Result<Tensor>| {
        move |x: &[Tensor]| {
            let argument = x[0]
                .add(cube(&x[0])?.mul(0.044715))?
                .mul(FRAC_2_PI.sqrt())?;
            x[0].mul(0.5)?.mul(argument.tanh()?.add(1.0))
        }
    };
    assert_eq!(steps_of(by_tanh(|x| x.pow(3.0))), ["precise_gelu"]);
    assert_eq!(steps_of(by_tanh(|x| x.mul(x)?.mul(x))), ["precise_gelu"]);
    assert_eq!(steps_of(|x| x[0].mul(x[0].mul(1.702)?.sigmoid())), ["gelu"]);
    assert_eq!(steps_of(|x| x[0].sigmoid()?.mul(&x[0])), ["swish"]);
}

#[test]
fn other_numbers_make_no_gelu() {
    let found = steps_of(|x| x[0].mul(0.5)?.mul(x[0].div(1.414)?.erf()?.add(1.0)));
    assert_eq!(found, ["chain[multiply divide erf add multiply]"]);
}

#[test]
fn layer_norm_is_recognised_with_its_gain_and_offset() {
    let fused = ["normalized_lanes"];
    let divided = |x: &[Tensor]| {
        let centred = x[0].sub(x[0].mean(lanes()))?;
        let deviation = centred.square()?.mean(lanes())?.add(1e-5)?.sqrt()?;
        centred
            .div(deviation)?
            .mul(along_lane(&x[0], 0.5))?
            .add(along_lane(&x[0], -1.0))
    };
    assert_eq!(steps_of(divided), fused);

    let multiplied = |x: &[Tensor]| {
        let inverse = x[0].variance(lanes(), false)?.add(1e-3)?.rsqrt()?;
        inverse
            .mul(x[0].sub(x[0].mean(lanes())))?
            .add(along_lane(&x[0], -1.0))
    };
    assert_eq!(steps_of(multiplied), fused);

    let as_keras = |x: &[Tensor]| {
        let mean = x[0].mean(lanes())?;
        let variance = x[0]
            .squared_difference(mean.stop_gradient())?
            .mean(lanes())?;
        let scale = variance.add(1e-3)?.rsqrt()?.mul(along_lane(&x[0], 0.5))?;
        x[0].mul(&scale)?
            .add(along_lane(&x[0], -1.0)?.sub(mean.mul(&scale)))
    };
    assert_eq!(steps_of(as_keras), fused);

    let as_nd4j = |x: &[Tensor]| {
        let inputs = [
            x[0].clone(),
            along_lane(&x[0], 0.5)?,
            along_lane(&x[0], -1.0)?,
        ];
        call("layer_norm", &inputs, &[2], &[false])
    };
    assert_eq!(steps_of(as_nd4j), fused);
}

#[test]
fn a_corrected_variance_or_another_axis_makes_no_layer_norm() {
    let norm = |over: Over, is_corrected: bool| {
        move |x: &[Tensor]| {
            let deviation = x[0].variance(over, is_corrected)?.add(1e-3)?.sqrt()?;
            x[0].sub(x[0].mean(over))?.div(deviation)
        }
    };
    for found in [
        steps_of(norm(lanes(), true)),
        steps_of(norm(Over::axis(1).keep(), false)),
    ] {
        assert!(found.contains(&"variance".into()), "{found:?}");
    }
}

#[test]
fn attention_is_recognised_with_any_mask_that_broadcasts() {
    let model = model_of(4, |x| {
        let scores = x[0].mmul(&x[1].t()?)?.div(4.0)?.add(&x[3])?;
        let powers = scores.sub(scores.max(lanes()))?.exp()?;
        powers.div(powers.sum(lanes()))?.mmul(&x[2])
    });
    for (queries, steps_of_keys, mask) in [
        (5, 7, [2, 1, 1, 7]),
        (5, 7, [1, 1, 5, 7]),
        (1, 7, [2, 3, 4, 7]),
        (5, 7, [2, 3, 5, 1]),
        (210, 400, [2, 1, 210, 400]),
    ] {
        let inputs = [
            drawn(&[2, 3, queries, 16], -1.0),
            drawn(&[2, 3, steps_of_keys, 16], -0.9),
            drawn(&[2, 1, steps_of_keys, 10], -1.0),
            drawn(&mask, -5.0),
        ];
        assert_eq!(steps(&model, &inputs), ["permuted", "attention"]);
    }
}

#[test]
fn attention_is_recognised_with_the_keys_first() {
    let model = model_of(2, |x| x[1].mmul(&x[0].t()?)?.t()?.softmax(-1)?.mmul(&x[1]));
    let found = steps(&model, &[drawn(&[2, 5, 8], -1.0), drawn(&[2, 7, 8], -1.0)]);
    assert_eq!(found.last().unwrap(), "attention");
}

#[test]
fn nd4j_attention_is_recognised() {
    let model = model_of(1, |x| {
        let inputs = [x[0].clone(), x[0].clone(), x[0].clone()];
        call("dot_product_attention", &inputs, &[0, 0], &[])
    });
    let found = steps(&model, &[drawn(&[2, 8, 5], -1.0)]);
    assert!(found.contains(&"attention".into()), "{found:?}");
}
