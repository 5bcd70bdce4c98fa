//! The error bounds of the vector functions, against the standard library.

use jarosite::{DType, Result, Tensor};

type Case = (&'static str, fn(&Tensor) -> Result<Tensor>, fn(f64) -> f64);

/// In units of the type's epsilon, relative to the result.
const BOUND: f64 = 4.0;

const CASES: [Case; 23] = [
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
    ("sin", Tensor::sin, f64::sin),
    ("cos", Tensor::cos, f64::cos),
    ("tan", Tensor::tan, f64::tan),
    ("asin", Tensor::asin, f64::asin),
    ("acos", Tensor::acos, f64::acos),
    ("atan", Tensor::atan, f64::atan),
    (
        "atan2",
        |x| x.zeros_like()?.add(-3.0)?.atan2(x),
        |x| (-3f64).atan2(x),
    ),
    ("asinh", Tensor::asinh, libm::asinh),
    ("acosh", Tensor::acosh, |x| {
        if x < 1.0 { f64::NAN } else { libm::acosh(x) }
    }),
    ("atanh", Tensor::atanh, libm::atanh),
    ("lgamma", Tensor::lgamma, libm::lgamma),
    ("pow", |x| x.pow(1.75), |x| x.powf(1.75)),
    ("high pow", |x| x.pow(-30.3125), |x| x.powf(-30.3125)),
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
        .chain((1..3000).map(|turns| f64::from(turns * turns / 9) * std::f64::consts::FRAC_PI_2))
        .chain(special)
        .flat_map(|x| [x, -x])
        .collect();
    Tensor::vector(dtype, &points).unwrap()
}

#[test]
fn results_are_within_the_bound_at_every_level() {
    for (dtype, epsilon, smallest) in [
        (DType::F32, f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        (DType::F64, f64::EPSILON, f64::MIN_POSITIVE),
    ] {
        let x = points(dtype);
        for (name, function, reference) in CASES {
            crate::at_every_level(|level| {
                let results = function(&x).unwrap().values::<f64>().unwrap().to_vec();
                for (&x, &got) in x.values::<f64>().unwrap().iter().zip(&results) {
                    let wanted = if dtype == DType::F32 {
                        reference(x) as f32 as f64
                    } else {
                        reference(x)
                    };
                    let is_near = wanted.is_finite()
                        && (got - wanted).abs() <= BOUND * epsilon * wanted.abs() + smallest;
                    assert!(
                        got == wanted || is_near || (got.is_nan() && wanted.is_nan()),
                        "{name}({x:e}) in {dtype} at {level:?}: got {got:e}, wanted {wanted:e}"
                    );
                }
            });
        }
    }
}

/// Its error is measured beside x, since the definition cancels where x is negative.
#[test]
fn gelu_is_within_the_bound_of_its_argument() {
    let x = points(DType::F32);
    crate::at_every_level(|level| {
        let results = x.exact_gelu().unwrap().values::<f64>().unwrap();
        for (&x, &got) in x.values::<f64>().unwrap().iter().zip(&*results) {
            let wanted = 0.5 * x.max(f64::MIN) * libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2);
            let slack = 2.0 * f64::from(f32::EPSILON) * x.abs().min(x.max(6.0)) + 1e-44;
            assert!(
                got == wanted || (got - wanted).abs() <= slack || (got.is_nan() && x.is_nan()),
                "gelu({x:e}) at {level:?}: got {got:e}, wanted {wanted:e}"
            );
        }
    });
}

/// The quadrants, both zeros and both infinities.
#[test]
fn angles_and_powers_match_at_their_special_points() {
    let sizes = [
        0.0,
        1e-40,
        0.5,
        1.0,
        2.0,
        3.0,
        3e38,
        f32::INFINITY,
        f32::NAN,
    ];
    let points: Vec<_> = sizes.into_iter().flat_map(|x| [x, -x]).collect();
    let column = Tensor::from_values(&[points.len(), 1], &points).unwrap();
    let row = Tensor::vector(DType::F32, &points).unwrap();
    let check = |name: &str, results: Result<Tensor>, reference: fn(f32, f32) -> f32| {
        let pairs = points
            .iter()
            .flat_map(|&a| points.iter().map(move |&b| (a, b)));
        for ((a, b), &got) in pairs.zip(&*results.unwrap().values::<f32>().unwrap()) {
            let wanted = reference(a, b);
            let error = BOUND as f32 * f32::EPSILON * wanted.abs() + 1e-44;
            let is_near = got == wanted || (wanted.is_finite() && (got - wanted).abs() <= error);
            assert!(
                (is_near && got.signum() == wanted.signum()) || (got.is_nan() && wanted.is_nan()),
                "{name}({a:e}, {b:e}): got {got:e}, wanted {wanted:e}"
            );
        }
    };
    crate::at_every_level(|_| {
        check("atan2", column.atan2(&row), f32::atan2);
        check("pow", column.pow(&row), f32::powf);
    });
}
