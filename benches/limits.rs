//! Prints the two limits that kernels are held against: `cargo bench --bench limits`.

use jarosite::cpu::{simd, threads};
use std::hint::black_box;
use std::time::Instant;

/// Enough independent sums to keep two FMA units busy, and few enough for AVX2's registers.
const SUMS: usize = 12;
const STEPS: usize = 4_000_000;
/// A large operand of the benchmark, in floats.
const OPERAND: usize = 1_000_000;
/// Results go round so many blocks, as they do between two garbage collections.
const RESULTS: usize = 64;

/// The best rate of several runs, in units per nanosecond.
fn rate(units: usize, mut work: impl FnMut()) -> f64 {
    let timed = |_| {
        let started = Instant::now();
        work();
        units as f64 / started.elapsed().as_nanos() as f64
    };
    (0..9).map(timed).fold(0.0, f64::max)
}

fn multiply_adds<const LANES: usize>() -> f64 {
    let chains = |_| {
        simd::run(
            #[inline(always)]
            || {
                let (mut sums, factor) = black_box(([[1f32; LANES]; SUMS], 0.5));
                for _ in 0..STEPS {
                    for sum in sums.as_flattened_mut() {
                        *sum = sum.mul_add(factor, factor);
                    }
                }
                black_box(sums);
            },
        );
        Ok(())
    };
    rate(2 * LANES * SUMS * STEPS * threads::count(), || {
        threads::run(threads::count(), &chains).expect("no task fails");
    })
}

/// Counts bytes read and bytes written, by the C library's copy on every thread.
fn copying() -> f64 {
    let (source, mut results) = (vec![1f32; OPERAND], vec![1f32; OPERAND * RESULTS]);
    rate(2 * size_of_val(&*results), || {
        for result in results.chunks_mut(OPERAND) {
            let copy = |first: usize, part: &mut [f32]| {
                part.copy_from_slice(&source[first..][..part.len()]);
                Ok(())
            };
            threads::blocks(result, 1, 1, copy).expect("no task fails");
        }
    })
}

fn main() {
    let peak = match simd::level() {
        simd::Level::Avx512 => multiply_adds::<16>(),
        _ => multiply_adds::<8>(),
    };
    println!("{peak:.0} GFLOP/s of float multiply-adds");
    println!("{:.1} GB/s of copying", copying());
}
