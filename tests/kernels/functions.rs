//! The error bounds of the vector functions, against the standard library.

use jarosite::{DType, Result, Tensor};

type Case = (&'static str, fn(&Tensor) -> Result<Tensor>, fn(f64) -> f64);

/// In units of the type's epsilon, relative to the result.
const BOUND: f64 = 4.0;

const CASES: [Case; 10] = [
    ("erf", Tensor::erf, libm::erf),
    ("erfc", Tensor::erfc, libm::erfc),
    ("exp", Tensor::exp, f64::exp),
    ("exp_m1", Tensor::exp_m1, f64::exp_m1),
    ("ln", Tensor::ln, f64::ln),
    ("ln_1p", Tensor::ln_1p, f64::ln_1p),
    ("tanh", Tensor::tanh, f64::tanh),
    ("sigmoid", Tensor::sigmoid, |x| 1.0 / (1.0 + (-x).exp())),
    ("sinh", Tensor::sinh, f64::sinh),
    ("cosh", Tensor::cosh, f64::cosh),
];

/// Every magnitude from the subnormals up, a fine grid where results change, and the special values.
fn points(dtype: DType) -> Tensor {
    let magnitudes = (-1100..1100)
        .map(|exponent| 1.37 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2));
    let grid = (0..3000)
        .map(|step| f64::from(step) * 0.2503)
        .chain((0..3000).map(|step| f64::from(step) * 0.00103));
    let special = [0.0, 1.0, 88.7, 88.8, 709.7, 709.8, f64::INFINITY, f64::NAN];
    let points: Vec<_> = magnitudes
        .chain(grid)
        .chain(special)
        .flat_map(|x| [x, -x])
        .collect();
    Tensor::vector(dtype, &points).unwrap()
}

#[test]
fn results_are_within_the_bound_and_the_same_at_every_level() {
    for (dtype, epsilon, smallest) in [
        (DType::F32, f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        (DType::F64, f64::EPSILON, f64::MIN_POSITIVE),
    ] {
        let x = points(dtype);
        for (name, function, reference) in CASES {
            let mut portable = None;
            crate::at_every_level(|level| {
                let results = function(&x).unwrap().values::<f64>().unwrap().to_vec();
                let portable = portable.get_or_insert_with(|| results.clone());
                for ((&x, &got), &portable) in x
                    .values::<f64>()
                    .unwrap()
                    .iter()
                    .zip(&results)
                    .zip(&*portable)
                {
                    let wanted = if dtype == DType::F32 {
                        reference(x) as f32 as f64
                    } else {
                        reference(x)
                    };
                    let is_near = wanted.is_finite()
                        && (got - wanted).abs() <= BOUND * epsilon * wanted.abs() + smallest;
                    assert!(
                        got == wanted || is_near || (got.is_nan() && wanted.is_nan()),
                        "{name}({x:e}) in {dtype}: got {got:e}, wanted {wanted:e}"
                    );
                    assert!(
                        got == portable || got.is_nan(),
                        "{name}({x:e}) differs at {level:?}"
                    );
                }
            });
        }
    }
}
