//! Times the engine's matrix product beside faer's, on one thread: `cargo bench --bench gemm`.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use jarosite::cpu::gemm::{Matrix, MatrixMut, gemm};
use jarosite::cpu::threads;
use std::time::{Duration, Instant};

const SHAPES: [[usize; 3]; 10] = [
    [4, 4, 4],
    [64, 64, 64],
    [256, 256, 256],
    [1024, 1024, 1024],
    [1, 784, 1000],
    [8, 768, 3072],
    [64, 784, 256],
    [32, 128, 512],
    [20, 25, 576],
    [50, 500, 64],
];

/// The best rate, in GFLOP/s, of several short windows.
fn rate(flops: usize, mut product: impl FnMut()) -> f64 {
    let batch = (1_000_000 / flops).max(1);
    let window = |_| {
        let (started, mut calls) = (Instant::now(), 0);
        while started.elapsed() < Duration::from_millis(40) {
            (0..batch).for_each(|_| product());
            calls += batch;
        }
        (flops * calls) as f64 / started.elapsed().as_nanos() as f64
    };
    (0..7).map(window).fold(0.0, f64::max)
}

fn main() {
    threads::set_count(1);
    println!(
        "{:20}{:>10}{:>10}{:>8}",
        "GFLOP/s", "jarosite", "faer", "ratio"
    );
    let mut logs = 0.0;
    for shape @ [rows, depth, cols] in SHAPES {
        let values = |len: usize| (0..len).map(|k| (k % 7) as f32).collect::<Vec<_>>();
        let (a, b) = (values(rows * depth), values(depth * cols));
        let (mut ours, mut theirs) = (values(rows * cols), values(rows * cols));
        let flops = 2 * rows * depth * cols;
        let our_rate = rate(flops, || {
            let (a, b) = (
                Matrix::by_rows(&a, rows, depth),
                Matrix::by_rows(&b, depth, cols),
            );
            gemm(MatrixMut::by_rows(&mut ours, rows, cols), a, b, 1.0, 0.0).expect("memory");
        });
        let their_rate = rate(flops, || {
            let a = MatRef::from_row_major_slice(&a, rows, depth);
            let b = MatRef::from_row_major_slice(&b, depth, cols);
            let c = MatMut::from_row_major_slice_mut(&mut theirs, rows, cols);
            matmul(c, Accum::Replace, a, b, 1.0, Par::Seq);
        });
        assert!(ours == theirs, "the products differ for {shape:?}");
        let ratio = our_rate / their_rate;
        logs += ratio.ln();
        println!(
            "{:20}{our_rate:10.1}{their_rate:10.1}{ratio:8.2}",
            format!("{shape:?}")
        );
    }
    println!("geometric mean {:.2}", (logs / SHAPES.len() as f64).exp());
}
