use crate::draws::{Draws, read};
use jarosite::ops::reduce::Over;
use jarosite::ops::shape::full;
use jarosite::{DType, Dim, Tensor};
use ndarray::{ArrayD, Axis};

fn folded(mut x: ArrayD<f64>, axes: &[i64], start: f64, fold: fn(f64, f64) -> f64) -> ArrayD<f64> {
    for &axis in axes.iter().rev() {
        x = x.fold_axis(Axis(axis as usize), start, |total, value| {
            fold(*total, *value)
        });
    }
    x
}

#[test]
fn reductions_match_along_any_axes_of_any_layout() {
    let mut draws = Draws::seeded(4);
    crate::at_every_level(|_| {
        for _ in 0..40 {
            let (sizes, dtype) = (
                draws.shape(300_000),
                draws.one_of(&[DType::F32, DType::F64, DType::I32]),
            );
            let axes: Vec<_> = (0..sizes.len() as i64)
                .filter(|_| draws.below(3) > 0)
                .collect();
            if axes.is_empty() {
                continue;
            }
            let (x, y, over) = (
                draws.tensor(dtype, &sizes),
                draws.tensor(dtype, &sizes),
                Over::axes(&axes),
            );
            let case = format!("{:?} over {axes:?}", x.array().unwrap().layout());
            assert!(
                read(&x.sum(over).unwrap()) == folded(read(&x), &axes, 0.0, |a, b| a + b),
                "sum {case}"
            );
            assert!(
                read(&x.max(over).unwrap()) == folded(read(&x), &axes, -9.0, f64::max),
                "max {case}"
            );
            assert!(
                read(&x.dot(&y, over).unwrap())
                    == folded(read(&x) * read(&y), &axes, 0.0, |a, b| a + b),
                "dot {case}"
            );
        }
    });
}

#[test]
fn float_sums_stay_exact_past_2_to_the_24() {
    let count = (1 << 24) + (1 << 20);
    for (dims, over) in [
        (vec![count], Over::ALL),
        (vec![count / 16, 16], Over::axis(0)),
    ] {
        let sums = full(DType::F32, Dim::list(&dims), 1.0)
            .unwrap()
            .sum(over)
            .unwrap();
        assert_eq!(read(&sums).sum(), count as f64);
    }
    let tenths = full(DType::F32, Dim::list(&[1_000_000, 2]), 0.1)
        .unwrap()
        .sum(Over::axis(0))
        .unwrap();
    assert_eq!(
        tenths.values::<f32>().unwrap()[..],
        [(f64::from(0.1f32) * 1e6) as f32; 2]
    );
}

#[test]
fn long_lanes_sort_and_find_their_first_extreme() {
    let mut draws = Draws::seeded(5);
    let mut values: Vec<f32> = (0..150_001).map(|_| draws.below(50_000) as f32).collect();
    values[77] = f32::NAN;
    let x = Tensor::from_values(&[values.len()], &values).unwrap();
    let largest = values.iter().copied().fold(0.0, f32::max);
    let first = values.iter().position(|value| *value == largest).unwrap();
    assert_eq!(
        x.argmax(Over::ALL, DType::I64)
            .unwrap()
            .item::<i64>("it")
            .unwrap(),
        first as i64
    );

    values.sort_by(f32::total_cmp);
    let sorted = x.sorted().unwrap().values::<f32>().unwrap();
    assert!(
        sorted
            .iter()
            .map(|value| value.to_bits())
            .eq(values.iter().map(|value| value.to_bits()))
    );
}
