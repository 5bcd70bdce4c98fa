use crate::draws::{Draws, oracle};
use jarosite::op::{self, Args};
use jarosite::{DType, Tensor};
use ndarray::{ArrayView2, Ix2};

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
    let products = crate::draws::read(&a.mmul(&b).unwrap());
    let (a, b) = (crate::draws::read(&a), crate::draws::read(&b));
    for (i, j) in (0..3).flat_map(|i| (0..4).map(move |j| (i, j))) {
        let left: ArrayView2<f64> = a.slice(ndarray::s![i, 0, .., ..]);
        let right: ArrayView2<f64> = b.slice(ndarray::s![j, .., ..]);
        let wanted = left.dot(&right);
        assert!(products.slice(ndarray::s![i, j, .., ..]) == wanted);
    }
}
