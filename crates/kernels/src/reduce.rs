//! Reductions along any axes, on the stride walker.
//!
//! Totals are kept wide: floats in `f64`. Within a tile, floats are summed in 64 lanes and then
//! pairwise. The work is cut by size alone, so the thread count never changes a result.

use super::chunk::Kernel;
use super::walk::{self, Targets};
use super::{simd, threads};
use crate::array::{Array, Output};
use jarosite_base::layout::{Layout, Sizes};
use jarosite_base::number::Number;
use jarosite_base::{Bool, DType, Element, Result, with_number};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::hint::black_box;
use std::iter::zip;

/// Elements in one part of a reduction that is cut up.
const PART: usize = 48 << 10;
const MOST_PARTS: usize = 64;
const LANES: usize = 16;
/// Rows up to this length are too short to be folded one at a time.
const NARROW: usize = 32;

/// How two values become one. `Max` and `Min` skip NaN, as ND4J does.
#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Sum,
    Product,
    Max,
    Min,
}

impl Fold {
    /// NaN gives way to the first number, and remains only if there is none.
    #[inline(always)]
    fn start<T: Number>(self) -> T {
        match self {
            Fold::Sum => T::ZERO,
            Fold::Product => T::ONE,
            _ if T::IS_FLOAT => T::of(f64::NAN),
            _ => self.of_nothing(),
        }
    }

    #[inline(always)]
    pub fn of_nothing<T: Number>(self) -> T {
        match self {
            Fold::Sum => T::ZERO,
            Fold::Product => T::ONE,
            Fold::Max => T::LOWEST,
            Fold::Min => T::HIGHEST,
        }
    }

    #[inline(always)]
    pub fn apply<T: Number>(self, total: T, value: T) -> T {
        // One choice between the two would become a masked store, which is slow on AMD's processors.
        let known = if total.is_nan() { value } else { total };
        match self {
            Fold::Sum => total.plus(value),
            Fold::Product => total.times(value),
            Fold::Max => known.at_least(value),
            Fold::Min => known.at_most(value),
        }
    }

    /// Folds a slice. Call it inside [`simd::run`], on a constant `self`.
    #[inline(always)]
    pub fn slice<T: Number>(self, values: &[T]) -> T::Wide {
        let mut total = self.start::<T::Wide>();
        let (vectors, mut rest) = values.as_chunks::<LANES>();
        if let Some(last) = values.last_chunk::<LANES>() {
            let [mut first, mut second, mut third, mut fourth] =
                [[self.of_nothing::<T>(); LANES]; 4];
            let (groups, single) = vectors.as_chunks::<4>();
            for group in groups {
                first = self.lanewise(first, &group[0]);
                second = self.lanewise(second, &group[1]);
                third = self.lanewise(third, &group[2]);
                fourth = self.lanewise(fourth, &group[3]);
            }
            for vector in single {
                first = self.lanewise(first, vector);
            }
            let is_extreme = matches!(self, Fold::Max | Fold::Min);
            if is_extreme {
                // Seeing an element twice changes no extreme.
                second = self.lanewise(second, last);
                rest = &[];
            }
            let (low, high) = (self.lanewise(first, &second), self.lanewise(third, &fourth));
            let folded = self.lanes(self.lanewise(low, &high));
            if is_extreme && folded == self.of_nothing() {
                // Only a second look tells whether there was anything but NaN.
                rest = values;
            } else {
                total = folded.cast();
            }
        }
        for value in rest {
            total = self.apply(total, value.cast());
        }
        total
    }

    /// Folds the lanes of a vector, of which none is NaN if this is an extreme.
    #[inline(always)]
    pub fn lanes<T: Number>(self, lanes: [T; LANES]) -> T {
        // Otherwise the compiler gives the loop that made them the narrow vectors of these steps.
        let lanes = black_box(lanes);
        let folded = self.halved::<T, 2>(&self.halved::<T, 4>(&self.halved::<T, 8>(&lanes)));
        self.halved::<T, 1>(&folded)[0]
    }

    /// As [`Fold::across`], for extremes that did not start as NaN. Totals that were changed in
    /// place would not stay in registers.
    #[inline(always)]
    fn lanewise<T: Number, const N: usize>(self, totals: [T; N], values: &[T; N]) -> [T; N] {
        let mut folded = [T::ZERO; N];
        for lane in 0..N {
            folded[lane] = match self {
                Fold::Max => totals[lane].at_least(values[lane]),
                Fold::Min => totals[lane].at_most(values[lane]),
                _ => self.apply(totals[lane], values[lane]),
            };
        }
        folded
    }

    #[inline(always)]
    fn halved<T: Number, const HALF: usize>(self, lanes: &[T]) -> [T; HALF] {
        let halves = lanes.as_chunks().0;
        self.lanewise(halves[0], &halves[1])
    }

    #[inline(always)]
    fn across<W: Number, T: Element>(self, totals: &mut [W], values: &[T]) {
        for (total, value) in totals.iter_mut().zip(values) {
            *total = self.apply(*total, value.cast());
        }
    }

    #[inline(always)]
    fn tile<T: Number>(self, totals: &mut [T::Wide], values: &[T], targets: Targets) {
        let (totals, cols) = (&mut totals[targets.first..], targets.cols);
        let is_tall = values.len() >= 4 * LANES * cols;
        match (targets.col_step, targets.row_step) {
            (0, 1) if is_tall && cols < LANES => {
                for col in 0..cols {
                    for (total, row) in totals.iter_mut().zip(values.chunks_exact(cols)) {
                        *total = self.apply(*total, row[col].cast());
                    }
                }
            }
            (1, 0) if is_tall && cols <= NARROW => {
                let lanes = &mut [self.start::<T::Wide>(); LANES * NARROW][..LANES * cols];
                for group in values.chunks(lanes.len()) {
                    self.across(lanes, group);
                }
                for row in lanes.chunks_exact(cols) {
                    self.across(totals, row);
                }
            }
            _ => self.rows(totals, values, targets),
        }
    }

    #[inline(always)]
    fn rows<T: Number>(self, totals: &mut [T::Wide], values: &[T], targets: Targets) {
        for (row, values) in values.chunks(targets.cols).enumerate() {
            let totals = &mut totals[row * targets.row_step..];
            match targets.col_step {
                0 => totals[0] = self.apply(totals[0], self.slice(values)),
                1 => self.across(totals, values),
                step => {
                    for (total, value) in totals.iter_mut().step_by(step).zip(values) {
                        *total = self.apply(*total, value.cast());
                    }
                }
            }
        }
    }
}

/// What a [`Reduction`] gives for all of a short slice with elements, and far sooner.
pub fn fold_run<T: Number>(fold: Fold, values: &[T]) -> T {
    let mut total = [fold.start()];
    fold_tile(fold, &mut total, values, Targets::whole(values.len()));
    total[0].cast()
}

/// Compiles one loop for each fold.
fn fold_tile<T: Number>(fold: Fold, totals: &mut [T::Wide], values: &[T], targets: Targets) {
    simd::run(
        #[inline(always)]
        || match fold {
            Fold::Sum => Fold::Sum.tile(totals, values, targets),
            Fold::Product => Fold::Product.tile(totals, values, targets),
            Fold::Max => Fold::Max.tile(totals, values, targets),
            Fold::Min => Fold::Min.tile(totals, values, targets),
        },
    );
}

/// Sums narrow integers as they lie, which takes half as long as widening them first.
fn sum_narrow<E: Element, W: Number>(input: &Array, kept: &Layout, totals: &mut [W]) -> Result<()> {
    walk::scan::<E>(&[input], None, kept, &mut |values, targets| {
        simd::run(
            #[inline(always)]
            || {
                for (row, values) in values.chunks(targets.cols).enumerate() {
                    let totals = &mut totals[targets.first + row * targets.row_step..];
                    let add = |total: W, value: &E| total.plus(value.cast());
                    match targets.col_step {
                        0 => totals[0] = values.iter().fold(totals[0], add),
                        1 => Fold::Sum.across(totals, values),
                        step => zip(totals.iter_mut().step_by(step), values)
                            .for_each(|(total, value)| *total = add(*total, value)),
                    }
                }
            },
        );
    })
}

/// What to compute.
#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub fold: Fold,
    /// The type that elements are read as.
    pub computed: DType,
    /// Makes the value to fold from the inputs' elements.
    pub formula: Option<Kernel<'a>>,
    /// Makes a float result from a total and the number of elements in it.
    pub finish: Option<&'a (dyn Fn(f64, f64) -> f64 + Sync)>,
}

type Inputs = SmallVec<[Array; 2]>;

impl Reduction<'_> {
    /// The inputs have one shape. `kept` is that shape with 1 for each axis to reduce, and the
    /// output has as many elements.
    pub fn run(&self, inputs: &[&Array], kept: &[usize], output: &mut Output) -> Result<()> {
        let layout = inputs[0].layout();
        if layout.is_dense() || layout.len() < 64 {
            return self.run_in_order(inputs, kept, output);
        }
        let mut order: Sizes = (0..kept.len()).collect();
        order.sort_by_key(|&axis| Reverse(layout.strides()[axis].unsigned_abs()));
        let inputs: Inputs = inputs.iter().map(|input| input.permuted(&order)).collect();
        let ordered: Sizes = order.iter().map(|&axis| kept[axis]).collect();
        output.through(
            |output| Ok(output.reshaped(kept)?.permuted(&order)),
            |output| self.run_in_order(&borrowed(&inputs), &ordered, output),
        )
    }

    fn run_in_order(&self, inputs: &[&Array], kept: &[usize], output: &mut Output) -> Result<()> {
        with_number!(self.computed, T => {
            if output.len() == 1 {
                let mut total = [Number::ZERO];
                self.compute::<T>(inputs, kept, &mut total)?;
                return output.fill(total[0]);
            }
            let mut totals = Output::new(<T as Number>::Wide::DTYPE, output.sizes())?;
            self.compute::<T>(inputs, kept, totals.slice_mut())?;
            output.assign(&totals)
        })
    }

    fn compute<T: Number>(
        &self,
        inputs: &[&Array],
        kept: &[usize],
        totals: &mut [T::Wide],
    ) -> Result<()> {
        if inputs[0].is_empty() {
            totals.fill(self.fold.of_nothing());
        } else {
            self.accumulate::<T>(inputs, kept, totals)?;
        }
        if let Some(finish) = self.finish {
            let count = (inputs[0].len() / totals.len().max(1)) as f64;
            for total in totals {
                *total = Element::from_f64(finish(total.to_f64(), count));
            }
        }
        Ok(())
    }

    fn accumulate<T: Number>(
        &self,
        inputs: &[&Array],
        kept: &[usize],
        totals: &mut [T::Wide],
    ) -> Result<()> {
        let (sizes, len) = (inputs[0].sizes(), inputs[0].len());
        let wanted = (len / PART).min(MOST_PARTS);
        if wanted < 2 {
            return self.accumulate_part::<T>(inputs, kept, totals);
        }
        // The outermost kept axis gives parts with totals of their own. The outermost reduced one
        // gives partial totals, which must stay few beside the elements.
        let outermost =
            |is_kept| (0..sizes.len()).find(|&i| sizes[i] > 1 && (kept[i] > 1) == is_kept);
        let cuts = [
            (outermost(true), wanted),
            (outermost(false), wanted.min(len / totals.len() / 32)),
        ];
        let cuts = cuts
            .into_iter()
            .filter_map(|(axis, most)| Some((axis?, sizes[axis?].min(most).max(1))));
        let (axis, parts) = cuts
            .max_by_key(|&(axis, parts)| (parts.min(4), Reverse(axis)))
            .expect("some axis has several elements");

        let part = |(index, totals): (usize, &mut [T::Wide])| {
            let range = threads::part(sizes[axis], parts, index);
            let sliced = inputs
                .iter()
                .map(|input| input.sliced(axis, range.start, range.len(), 1));
            let mut kept = Sizes::from_slice(kept);
            kept[axis] = kept[axis].min(range.len());
            self.accumulate_part::<T>(
                &borrowed(&sliced.collect::<Result<Inputs>>()?),
                &kept,
                totals,
            )
        };
        if kept[axis] > 1 {
            let (per_position, mut rest) = (totals.len() / kept[axis], totals);
            let shares = (0..parts).map(|index| {
                let share = threads::part(sizes[axis], parts, index).len() * per_position;
                (
                    index,
                    rest.split_off_mut(..share)
                        .expect("the parts cover the axis"),
                )
            });
            return threads::each(shares, len / parts, part);
        }
        let mut partial = super::Scratch::new(parts * totals.len())?;
        threads::each(
            partial.chunks_mut(totals.len()).enumerate(),
            len / parts,
            part,
        )?;
        totals.fill(self.fold.start());
        for partial in partial.chunks(totals.len()) {
            self.fold.across(totals, partial);
        }
        Ok(())
    }

    fn accumulate_part<T: Number>(
        &self,
        inputs: &[&Array],
        kept: &[usize],
        totals: &mut [T::Wide],
    ) -> Result<()> {
        totals.fill(self.fold.start());
        let kept = &Layout::dense(kept)?;
        if T::DTYPE == DType::I64 && self.fold == Fold::Sum && self.formula.is_none() {
            match inputs[0].dtype() {
                DType::I32 => return sum_narrow::<i32, _>(inputs[0], kept, totals),
                DType::Bool => return sum_narrow::<Bool, _>(inputs[0], kept, totals),
                _ => {}
            }
        }
        walk::scan::<T>(inputs, self.formula, kept, &mut |values, targets| {
            fold_tile(self.fold, totals, values, targets);
        })
    }
}

fn borrowed(arrays: &[Array]) -> SmallVec<[&Array; 2]> {
    arrays.iter().collect()
}
