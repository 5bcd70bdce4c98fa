//! Seeded shapes, layouts and values, and comparison with `ndarray`.

use jarosite::{Array, DType, Tensor};
use ndarray::ArrayD;

pub struct Draws(u64);

impl Draws {
    pub fn seeded(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Up to four axes and at most so many elements, with sizes on both sides of the tile edges.
    pub fn shape(&mut self, most: usize) -> Vec<usize> {
        loop {
            let rank = self.below(5);
            let sizes: Vec<_> = (0..rank)
                .map(|_| self.one_of(&[1, 2, 3, 8, 9, 33, 64, 130, 2100]))
                .collect();
            if sizes.iter().product::<usize>() <= most {
                return sizes;
            }
        }
    }

    /// Small whole numbers, which every type holds exactly, in any axis order, with or without
    /// gaps and reversals.
    pub fn array(&mut self, dtype: DType, sizes: &[usize]) -> Array {
        let mut order: Vec<_> = (0..sizes.len()).collect();
        for axis in 0..order.len() * self.below(2) {
            order.swap(axis, self.below(axis + 1));
        }
        let is_plain = self.below(2) == 0;
        let steps: Vec<isize> = sizes
            .iter()
            .map(|_| {
                if is_plain {
                    1
                } else {
                    self.one_of(&[1, 1, 2, -1])
                }
            })
            .collect();
        let stored: Vec<_> = order
            .iter()
            .map(|&axis| sizes[axis] * steps[axis].unsigned_abs())
            .collect();
        let values: Vec<_> = (0..stored.iter().product())
            .map(|_| self.below(9) as f32 - 4.0)
            .collect();
        let position = |axis| order.iter().position(|own| *own == axis).unwrap();
        let mut array = Array::from_values(&stored, &values)
            .unwrap()
            .converted(dtype)
            .unwrap();
        array = array.permuted(&(0..sizes.len()).map(position).collect::<Vec<_>>());
        for (axis, (&size, step)) in sizes.iter().zip(steps).enumerate() {
            array = array
                .sliced(
                    axis,
                    if step < 0 { size.saturating_sub(1) } else { 0 },
                    size,
                    step,
                )
                .unwrap();
        }
        array
    }

    pub fn tensor(&mut self, dtype: DType, sizes: &[usize]) -> Tensor {
        self.array(dtype, sizes).into()
    }
}

/// Reads through `ndarray`'s own strides, so the engine's walker takes no part.
pub fn oracle(array: &Array) -> ArrayD<f64> {
    match array.dtype() {
        DType::F16 => array.to_ndarray::<half::f16>().unwrap().mapv(f64::from),
        DType::F32 => array.to_ndarray::<f32>().unwrap().mapv(f64::from),
        DType::I8 => array.to_ndarray::<i8>().unwrap().mapv(f64::from),
        DType::I32 => array.to_ndarray::<i32>().unwrap().mapv(f64::from),
        DType::I64 => array.to_ndarray::<i64>().unwrap().mapv(|x| x as f64),
        _ => array.to_ndarray::<f64>().unwrap().to_owned(),
    }
}

pub fn read(tensor: &Tensor) -> ArrayD<f64> {
    oracle(tensor.array().unwrap())
}
