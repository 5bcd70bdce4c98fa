use crate::draws::{Draws, read};
use jarosite::op::{self, Args};
use jarosite::{DType, Tensor};
use ndarray::{ArrayD, indices};

fn call(name: &str, inputs: &[Tensor], ints: &[i64]) -> Vec<ArrayD<f64>> {
    let outputs = op::find(name)
        .unwrap()
        .call(Args {
            inputs,
            ints,
            ..Args::default()
        })
        .unwrap();
    outputs.iter().map(read).collect()
}

/// Sums every product of the definition. The images are large enough to be cut into bands, and for
/// the `_bp` op to prune its forward pass.
#[test]
fn a_convolution_and_its_gradients_match_the_definition() {
    let mut draws = Draws::seeded(8);
    for (batch, channels, size, kernel, stride, padding) in [
        (2, 5, 44, 3, 1, 1),
        (1, 40, 37, 3, 1, 1),
        (3, 6, 12, 5, 1, 0),
        (5, 3, 21, 5, 2, 0),
        (3, 6, 17, 1, 1, 0),
    ] {
        let outputs = (size + 2 * padding - kernel) / stride + 1;
        let shapes = [
            [batch, channels, size, size],
            [2, channels, kernel, kernel],
            [batch, 2, outputs, outputs],
        ];
        let tensors = shapes.map(|sizes| draws.tensor(DType::F64, &sizes));
        let [x, w, g] = tensors.each_ref().map(read);
        let [mut dx, mut dw, mut y] = shapes.map(|sizes| ArrayD::<f64>::zeros(&sizes[..]));
        for (n, f, c, (row, col), (i, j)) in
            indices((batch, 2, channels, outputs * outputs, kernel * kernel))
                .into_iter()
                .map(|(n, f, c, at, tap)| {
                    (
                        n,
                        f,
                        c,
                        (at / outputs, at % outputs),
                        (tap / kernel, tap % kernel),
                    )
                })
        {
            let seen = [
                n,
                c,
                (row * stride + i).wrapping_sub(padding),
                (col * stride + j).wrapping_sub(padding),
            ];
            if seen[2] < size && seen[3] < size {
                let (weight, output) = ([f, c, i, j], [n, f, row, col]);
                y[output] += x[seen] * w[weight];
                dx[seen] += g[output] * w[weight];
                dw[weight] += g[output] * x[seen];
            }
        }
        let ints = [
            kernel, kernel, stride, stride, padding, padding, 1, 1, 0, 0, 1,
        ]
        .map(|value| value as i64);
        assert!(call("conv2d", &tensors[..2], &ints) == [y]);
        assert!(call("conv2d_bp", &tensors, &ints) == [dx, dw]);
    }
}
