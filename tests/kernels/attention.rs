use crate::draws::{Draws, oracle};
use jarosite::cpu::attention::attend;
use jarosite::{Array, DType, Output};
use ndarray::{Array2, Axis, s};

/// The sizes reach several blocks of queries and keys. The mask hides whole blocks from some
/// queries, and everything from the last.
#[test]
fn attention_matches_the_definition() {
    let mut draws = Draws::seeded(11);
    crate::at_every_level(|level| {
        for [heads, rows, depth, steps, cols] in
            [[3, 2, 8, 5, 3], [1, 110, 3, 660, 5], [2, 14, 17, 33, 18]]
        {
            let dtype = draws.one_of(&[DType::F32, DType::F32, DType::F64]);
            let given = [
                [heads, rows, depth],
                [heads, depth, steps],
                [1, steps, cols],
            ]
            .map(|sizes| draws.array(dtype, &sizes));
            let mask = Array2::from_shape_fn([rows, steps], |(row, step)| {
                match row + 1 == rows || step < row * steps / rows {
                    true => f64::NEG_INFINITY,
                    false => (step % 3) as f64,
                }
            });
            let added = Array::from_values(mask.shape(), mask.as_slice().unwrap()).unwrap();
            let output = &mut Output::new(dtype, &[heads, rows, cols]).unwrap();
            match dtype {
                DType::F32 => attend(given.each_ref(), Some(&added), 0.25f32, output),
                _ => attend(given.each_ref(), Some(&added), 0.25f64, output),
            }
            .unwrap();
            let ([queries, keys, values], got) = (given.each_ref().map(oracle), oracle(output));
            for head in 0..heads {
                let scores: Array2<f64> =
                    queries
                        .slice(s![head, .., ..])
                        .dot(&keys.slice(s![head, .., ..]));
                let weights = (scores * 0.25 + &mask).mapv(f64::exp);
                let shares = &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1));
                let wanted: Array2<f64> = shares.dot(&values.slice(s![0, .., ..]));
                let slack = if dtype == DType::F32 { 1e-5 } else { 1e-13 };
                for (got, wanted) in got.slice(s![head, .., ..]).iter().zip(&wanted) {
                    let agrees = (got - wanted).abs() < slack || (got.is_nan() && wanted.is_nan());
                    assert!(agrees, "{level:?} {rows}: got {got}, wanted {wanted}");
                }
            }
        }
    });
}
