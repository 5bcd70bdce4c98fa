//! What an elementwise kernel sees of its operands, and the shortest way to run one.
#![allow(unsafe_code)]

use super::simd;
use super::tile::{self, Place};
use jarosite_base::number::{Fma, Number};
use jarosite_base::{DType, Element};
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

pub const MOST_OPERANDS: usize = 8;
const MOST_RUNS: usize = 3;
/// The bytes of an input that [`map_runs`] sets aside at a time, on the stack.
const PIECE_BYTES: usize = 2048;

/// Fills a chunk's outputs from its inputs.
pub type Kernel<'a> = &'a (dyn Fn(&mut Chunk) + Sync);

/// One tile of every operand, as dense slices: inputs, then outputs.
pub struct Chunk {
    pub(super) len: usize,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) input_type: DType,
    pub(super) output_type: DType,
    pub(super) starts: [*mut u8; MOST_OPERANDS],
}

impl Chunk {
    #[inline]
    pub(super) fn new((inputs, outputs): (usize, usize), types: (DType, DType)) -> Self {
        Self {
            len: 0,
            inputs,
            outputs,
            input_type: types.0,
            output_type: types.1,
            starts: [std::ptr::null_mut(); _],
        }
    }

    /// The slices of all `N` inputs and `M` outputs.
    #[inline(always)]
    pub fn slices<T: Element, U: Element, const N: usize, const M: usize>(
        &mut self,
    ) -> ([&[T]; N], [&mut [U]; M]) {
        assert!(N == self.inputs && T::DTYPE == self.input_type);
        assert!(M == self.outputs && U::DTYPE == self.output_type);
        // SAFETY: each start has `len` elements of the type just checked, and the walker sends
        // through a buffer any operand that shares memory with an output.
        unsafe {
            (
                std::array::from_fn(|i| {
                    std::slice::from_raw_parts(self.starts[i].cast(), self.len)
                }),
                std::array::from_fn(|i| {
                    std::slice::from_raw_parts_mut(self.starts[N + i].cast(), self.len)
                }),
            )
        }
    }

    /// Fills the one output with a formula of the inputs, in vector code.
    #[inline(always)]
    pub fn map<T: Number, U: Element, const N: usize>(
        &mut self,
        formula: impl Fn([T; N], Fma) -> U,
    ) {
        self.map_fused(
            #[inline(always)]
            move |values, fma| [formula(values, fma)],
        );
    }

    /// Replaces each NaN in the one output by another formula of the inputs. That keeps rare cases
    /// out of the first formula, where they would stop it from becoming vector code.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    pub fn mend<T: Number, const N: usize>(&mut self, formula: impl Fn([T; N], Fma) -> T) {
        let (inputs, [output]) = self.slices::<T, T, N, 1>();
        simd::run_fused(
            #[inline(always)]
            move |fma| {
                if !output.iter().fold(false, |any, value| any | value.is_nan()) {
                    return;
                }
                for (index, value) in output.iter_mut().enumerate() {
                    let mut given = [T::ZERO; N];
                    for input in 0..N {
                        // SAFETY: every slice of a chunk has the same length.
                        given[input] = unsafe { *inputs[input].get_unchecked(index) };
                    }
                    // A branch around the formula would keep it from becoming vector code.
                    *value = select_unpredictable(value.is_nan(), formula(given, fma), *value);
                }
            },
        );
    }

    /// Fills the outputs with a formula of the inputs, in vector code.
    #[inline(always)]
    pub fn map_many<T: Number, U: Element, const N: usize, const M: usize>(
        &mut self,
        formula: impl Fn([T; N]) -> [U; M],
    ) {
        self.map_fused(
            #[inline(always)]
            move |values, _| formula(values),
        );
    }

    #[inline(always)]
    fn map_fused<T: Number, U: Element, const N: usize, const M: usize>(
        &mut self,
        formula: impl Fn([T; N], Fma) -> [U; M],
    ) {
        let len = self.len;
        let (inputs, outputs) = self.slices::<T, U, N, M>();
        if T::IS_FLOAT {
            simd::run_fused(
                #[inline(always)]
                move |fma| apply(len, inputs, outputs, fma, formula),
            );
        } else {
            simd::run_narrow(
                #[inline(always)]
                move || apply(len, inputs, outputs, Fma::NEVER, formula),
            );
        }
    }
}

/// Every slice has `len` elements.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn apply<T: Number, U: Element, const N: usize, const M: usize>(
    len: usize,
    inputs: [&[T]; N],
    outputs: [&mut [U]; M],
    fma: Fma,
    formula: impl Fn([T; N], Fma) -> [U; M],
) {
    for index in 0..len {
        let mut values = [T::ZERO; N];
        for input in 0..N {
            // SAFETY: `index` is below `len`. A check here would leave a scalar tail on each tile.
            values[input] = unsafe { *inputs[input].get_unchecked(index) };
        }
        let results = formula(values, fma);
        for output in 0..M {
            // SAFETY: as above.
            unsafe { *outputs[output].get_unchecked_mut(index) = results[output] };
        }
    }
}

/// Elements that follow each other.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: *mut u8,
    pub len: usize,
}

/// Runs a kernel that reads `types.0` and writes `types.1`, on this thread. An input of one element
/// is repeated. Does nothing and returns false if there are many inputs, or one has another length
/// than the output or overlaps only a part of it.
///
/// # Safety
/// Each run is valid and aligned for its type.
#[inline]
pub unsafe fn map_runs(inputs: &[Run], output: Run, types: (DType, DType), kernel: Kernel) -> bool {
    #[repr(align(64))]
    struct Piece(MaybeUninit<[u8; PIECE_BYTES]>);

    let (width, output_width) = (types.0.width(), types.1.width());
    if inputs.len() > MOST_RUNS {
        return false;
    }
    let mut set_aside = [false; MOST_RUNS];
    for (input, is_set_aside) in inputs.iter().zip(&mut set_aside) {
        let overlaps = input.first < output.first.wrapping_add(output.len * output_width)
            && output.first < input.first.wrapping_add(input.len * width);
        let coincides = input.first == output.first && width == output_width;
        let is_fit = match input.len {
            len if len == output.len => coincides || !overlaps,
            len => len == 1 && !overlaps,
        };
        if !is_fit {
            return false;
        }
        *is_set_aside = overlaps || input.len != output.len;
    }
    let step = match set_aside.contains(&true) {
        true => PIECE_BYTES >> width.trailing_zeros(),
        false => output.len,
    };
    let mut pieces = [const { Piece(MaybeUninit::uninit()) }; MOST_RUNS];
    let mut chunk = Chunk::new((inputs.len(), 1), types);
    let mut done = 0;
    while done < output.len {
        chunk.len = step.min(output.len - done);
        for (index, input) in inputs.iter().enumerate() {
            let is_run = input.len == output.len;
            let skipped = if is_run { done * width } else { 0 };
            let from = Place {
                col_step: isize::from(is_run),
                ..Place::packed(input.first.wrapping_add(skipped), chunk.len)
            };
            chunk.starts[index] = from.first;
            if set_aside[index] {
                let to = Place::packed(pieces[index].0.as_mut_ptr().cast(), chunk.len);
                chunk.starts[index] = to.first;
                if is_run || done == 0 {
                    // SAFETY: the input has these elements, and a piece holds a step of them.
                    unsafe { tile::copy(width, from, to, 1, chunk.len) };
                }
            }
        }
        chunk.starts[inputs.len()] = output.first.wrapping_add(done * output_width);
        kernel(&mut chunk);
        done += step;
    }
    true
}
