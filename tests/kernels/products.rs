use crate::draws::{Draws, oracle, read};
use jarosite::op::{self, Args};
use jarosite::ops::linear::quantized::centred_product;
use jarosite::{DType, Tensor};
use ndarray::{Array2, ArrayD, ArrayView2, Axis, Ix2};

#[test]
fn products_match_for_every_method_edge_and_layout() {
    let mut draws = Draws::seeded(6);
    let sizes = [1, 2, 4, 5, 6, 7, 13, 16, 17, 50, 64, 65, 130, 400];
    crate::at_every_level(|level| {
        for _ in 0..90 {
            let [rows, depth, cols] = [(); 3].map(|()| draws.one_of(&sizes));
            if rows * depth * cols > 1_500_000 {
                continue;
            }
            let dtype = draws.one_of(&[DType::F32, DType::F64]);
            let [a, b, c] = [[rows, depth], [depth, cols], [rows, cols]]
                .map(|sizes| draws.array(dtype, &sizes));
            let floats = [draws.one_of(&[1.0, -2.0]), draws.one_of(&[0.0, 0.0, 0.5])];
            let matrix = |x| oracle(x).into_dimensionality::<Ix2>().unwrap();
            let wanted = floats[0] * matrix(&a).dot(&matrix(&b)) + floats[1] * matrix(&c);
            let mut output = [c.clone().into_output()];
            if floats[1] == 0.0 {
                output[0].fill(f32::NAN).unwrap();
            }
            output[0].set_cold(draws.below(2) == 0);
            let inputs = [Tensor::from(a.clone()), Tensor::from(b.clone())];
            let args = Args {
                inputs: &inputs,
                floats: &floats,
                ..Args::default()
            };
            op::find("matmul")
                .unwrap()
                .execute(args, &mut output)
                .unwrap();
            assert!(
                matrix(&c) == wanted,
                "{level:?}: {:?} {:?} {:?}",
                a.layout(),
                b.layout(),
                c.layout()
            );
        }
    });
}

#[test]
fn batches_broadcast() {
    let mut draws = Draws::seeded(7);
    let (a, b) = (
        draws.tensor(DType::F32, &[3, 1, 20, 30]),
        draws.tensor(DType::F32, &[4, 30, 70]),
    );
    let products = read(&a.mmul(&b).unwrap());
    let (a, b) = (read(&a), read(&b));
    for (i, j) in (0..3).flat_map(|i| (0..4).map(move |j| (i, j))) {
        let left: ArrayView2<f64> = a.slice(ndarray::s![i, 0, .., ..]);
        let right: ArrayView2<f64> = b.slice(ndarray::s![j, .., ..]);
        let wanted = left.dot(&right);
        assert!(products.slice(ndarray::s![i, j, .., ..]) == wanted);
    }
}

#[test]
fn products_of_bytes_are_exact_at_their_extremes() {
    let mut draws = Draws::seeded(9);
    crate::at_every_level(|level| {
        for [rows, depth, cols] in [[1, 5, 3], [7, 130, 200], [110, 33, 70], [13, 400, 130]] {
            let mut bytes = |sizes: [usize; 2], choices: &[f64]| {
                Array2::from_shape_simple_fn(sizes, || draws.one_of(choices))
            };
            let a = bytes([rows, depth], &[0.0, 1.0, 200.0, 255.0, 255.0]);
            // Weights up to 64 take a shorter way.
            let [low, high] = if rows < 10 {
                [-128.0, 127.0]
            } else {
                [-64.0, 64.0 + (rows % 2) as f64]
            };
            let b = bytes([depth, cols], &[low, low, -3.0, high, high]);
            let zeros = bytes([1, cols], &[0.0, -7.0, 127.0]);
            let tensor = |x: &Array2<f64>, dtype| {
                let values = Tensor::from_values(x.shape(), x.as_slice().unwrap());
                values.unwrap().to(dtype).unwrap()
            };
            let got = centred_product(
                &tensor(&a, DType::U8),
                &tensor(&b, DType::I8),
                &Tensor::scalar(DType::U8, 9).unwrap(),
                &tensor(&zeros, DType::I8).flat().unwrap(),
            );
            let wanted = (a - 9.0).dot(&(b - zeros)).into_dyn();
            assert!(read(&got.unwrap()) == wanted, "{level:?} {rows} {cols}");
        }
    });
}

#[test]
fn all_pairs_of_rows_match_the_definitions() {
    let mut draws = Draws::seeded(10);
    crate::at_every_level(|level| {
        for [rows, depth, cols] in [[5, 1, 4], [70, 300, 17], [4, 9, 48]] {
            let dtype = draws.one_of(&[DType::F32, DType::F64]);
            let inputs = [[rows, 1, depth], [1, cols, depth]].map(|own| draws.tensor(dtype, &own));
            let [x, y] = inputs.each_ref().map(read);
            let sum = |terms: ArrayD<f64>| terms.sum_axis(Axis(2));
            let length = |x: &ArrayD<f64>| sum(x * x).mapv(f64::sqrt);
            for (name, wanted) in [
                ("manhattan_distance", sum((&x - &y).mapv(f64::abs))),
                ("euclidean_distance", length(&(&x - &y))),
                ("reduce_dot", sum(&x * &y)),
                ("cosine_similarity", sum(&x * &y) / length(&x) / length(&y)),
            ] {
                let args = Args {
                    inputs: &inputs,
                    ints: &[2],
                    ..Args::default()
                };
                let got = read(&op::find(name).unwrap().call(args).unwrap()[0]);
                let is_near = |(got, wanted): (&f64, &f64)| {
                    (got - wanted).abs() <= 1e-6 * wanted.abs() || (got.is_nan() && wanted.is_nan())
                };
                assert_eq!(got.shape(), wanted.shape());
                assert!(got.iter().zip(&wanted).all(is_near), "{name} {level:?}");
            }
        }
    });
}
