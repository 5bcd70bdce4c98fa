//! Norms, moments and draws where a square, a sum or a rounding would leave the type's range.

use jarosite::cpu::Stream;
use jarosite::op::{self, Args};
use jarosite::{DType, Result, Tensor};

/// Each type, with sizes near both ends of its range and its precision.
const SCALES: [(DType, [f64; 3], f64); 4] = [
    (DType::F16, [1.0 / 4096.0, 1.0, 512.0], 2e-3),
    (DType::BF16, [1e-30, 1.0, 1e30], 2e-2),
    (DType::F32, [1e-30, 1.0, 1e33], 1e-5),
    (DType::F64, [1e-300, 1.0, 1e300], 1e-12),
];

fn call(name: &str, inputs: &[Tensor], ints: &[i64], floats: &[f64]) -> Result<Vec<f64>> {
    let args = Args {
        inputs,
        ints,
        floats,
        ..Args::default()
    };
    let result = &op::find(name).expect(name).call(args)?[0];
    Ok(result.to(inputs[0].dtype())?.values::<f64>()?.to_vec())
}

/// Two rows, the second a plain one, in which two values take turns.
fn rows(dtype: DType, pair: [f64; 2], width: usize) -> Result<Tensor> {
    let values = [pair.repeat(width / 2), [3.0, -4.0].repeat(width / 2)].concat();
    Tensor::from_values(&[2, width], &values)?.to(dtype)
}

#[test]
fn results_that_fit_their_type_are_right() -> Result<()> {
    for (dtype, scales, tolerance) in SCALES {
        for (scale, width) in scales.into_iter().flat_map(|x| [(x, 2), (x, 200)]) {
            let x = rows(dtype, [3.0 * scale, -4.0 * scale], width)?;
            let length = 5.0 * (width as f64 / 2.0).sqrt();
            let check = |name: &str, inputs: &[Tensor], wanted: [f64; 2]| -> Result<()> {
                let got = call(name, inputs, &[1], &[])?;
                let ends = [got[0], got[got.len() - 1]];
                let is_near = |at: usize| (ends[at] / wanted[at] - 1.0).abs() < tolerance;
                assert!(
                    is_near(0) && is_near(1),
                    "{name} of {x:?} at {scale}: {ends:?}"
                );
                Ok(())
            };
            let alone = std::slice::from_ref(&x);
            check("reduce_norm2", alone, [length * scale, length])?;
            check("standardize", alone, [1.0, -1.0])?;
            if scale >= 1.0 {
                check("reduce_stdev", alone, [3.5 * scale, 3.5])?;
                let both = [x.clone(), x.mul(2.0)?];
                check("euclidean_distance", &both, [length * scale, length])?;
            }
        }
    }
    let halves = rows(DType::F16, [300.0, -400.0], 2)?;
    let cosines = call("cosine_similarity", &[halves.clone(), halves], &[1], &[])?;
    assert_eq!(cosines, [1.0, 1.0]);
    let huge = Tensor::from_values(&[1, 500], &[3e38f32; 500])?;
    assert_eq!(
        call("reduce_mean", &[huge], &[1], &[])?,
        [f64::from(3e38f32)]
    );
    Ok(())
}

#[test]
fn norms_keep_zeros_infinities_and_nan() -> Result<()> {
    for (dtype, ..) in SCALES {
        for value in [0.0, f64::INFINITY, f64::NAN] {
            let got = call("reduce_norm2", &[rows(dtype, [value, 0.0], 2)?], &[1], &[])?;
            assert_eq!(format!("{got:?}"), format!("{:?}", [value, 5.0]), "{dtype}");
        }
    }
    Ok(())
}

#[test]
fn equal_values_standardize_to_zero_along_any_axis() -> Result<()> {
    for (dtype, ..) in SCALES {
        for width in [1, 3, 7, 12, 100, 768, 5000] {
            for value in [0.1, 0.7, -3.3, 41.9] {
                let x = Tensor::from_values(&[2, width], &vec![value; 2 * width])?.to(dtype)?;
                for (x, axis) in [(x.t()?, 0), (x, 1)] {
                    let got = call("standardize", &[x], &[axis], &[])?;
                    assert!(
                        got.iter().all(|x| *x == 0.0),
                        "{dtype} {width} {value} {axis}"
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn uniform_draws_stay_below_their_bound_in_every_type() -> Result<()> {
    for (dtype, ..) in SCALES {
        for bounds in [[0.0, 1.0], [-1.0, 0.0], [-8.0, -4.0], [8192.0, 8256.0]] {
            let like = [Tensor::from_values(&[100_000], &[0f32; 100_000])?.to(dtype)?];
            let draw = || call("RANDOM/0", &like, &[], &bounds);
            let draws = op::with_stream(&mut Stream::seeded(7), draw)?;
            let range = bounds[0]..bounds[1];
            assert!(draws.iter().all(|x| range.contains(x)), "{dtype} {range:?}");
        }
    }
    Ok(())
}
