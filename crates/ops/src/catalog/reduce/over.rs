//! The axes of a reduction.

use crate::catalog::prelude::*;
use crate::catalog::shape::views::inverse;
use jarosite_base::layout::MAX_RANK;

/// A set of axes, none meaning all, and whether the result keeps them with size 1.
///
/// ND4J sends the axes as an input or as integers, and the switch as a boolean or as a float.
#[derive(Clone, Copy, Debug)]
pub struct Over {
    /// Bit `MAX_RANK + axis`, so that negative axes fit too.
    axes: u64,
    /// An axis that no array has, kept for the error.
    stray: Option<i64>,
    pub keep: bool,
}

impl Over {
    pub const ALL: Over = Over {
        axes: 0,
        stray: None,
        keep: false,
    };

    pub fn axis(axis: i64) -> Self {
        Self::axes(&[axis])
    }

    /// `Integer.MAX_VALUE` is ND4J's other way to say all.
    pub fn axes(axes: &[i64]) -> Self {
        let mut over = Self::ALL;
        for &axis in axes {
            match axis.saturating_add(MAX_RANK as i64) {
                bit @ 0..64 => over.axes |= 1 << bit,
                _ if axis == i64::from(i32::MAX) => return Self::ALL,
                _ => over.stray = Some(axis),
            }
        }
        over
    }

    pub fn keep(self) -> Self {
        self.keep_if(true)
    }

    pub fn keep_if(self, keep: bool) -> Self {
        Self { keep, ..self }
    }

    fn listed(self) -> impl Iterator<Item = i64> {
        let mut rest = self.axes;
        let set = std::iter::from_fn(move || {
            let bit = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(i64::from(bit) - MAX_RANK as i64)
        });
        set.chain(self.stray)
    }

    /// Tells which axes of a shape of this rank are in the set. A scalar has axis 0 to spare.
    #[inline]
    pub fn test(self, rank: usize) -> Result<impl Fn(usize) -> bool + Copy> {
        let mut mask = 0u64;
        for axis in self.listed() {
            mask |= 1 << Tensor::axis_among(axis, rank.max(1))?;
        }
        Ok(move |axis: usize| mask == 0 || mask >> axis & 1 == 1)
    }

    /// The axes of x in the set, ascending.
    pub fn resolve(self, x: &Tensor) -> Result<Vec<i64>> {
        let has = self.test(x.rank())?;
        Ok((0..x.rank() as i64)
            .filter(|&axis| has(axis as usize))
            .collect())
    }

    #[inline]
    pub fn reduce_dims(self, dims: &[Dim]) -> Result<Dims> {
        let (has, mut reduced) = (self.test(dims.len())?, Dims::new());
        for (axis, &dim) in dims.iter().enumerate() {
            if !has(axis) || self.keep {
                reduced.push(if has(axis) { Dim::ONE } else { dim });
            }
        }
        Ok(reduced)
    }

    pub fn result_dims(self, x: &Tensor) -> Result<Dims> {
        self.reduce_dims(x.dims())
    }

    /// How many elements of x meet in one result.
    pub fn count(self, x: &Tensor) -> Result<Dim> {
        let has = self.test(x.rank())?;
        let reduced = zip(0.., x.dims()).filter(|(axis, _)| has(*axis));
        Ok(reduced.fold(Dim::ONE, |count, (_, &size)| count * size))
    }

    /// Gives a result of reducing x its axes back, so that it broadcasts against x.
    pub fn restore(self, result: &Tensor, x: &Tensor) -> Result<Tensor> {
        result.reshaped(&self.keep().result_dims(x)?)
    }

    /// The axes of x with those in the set last, and how many come before those.
    pub(crate) fn order(self, x: &Tensor) -> Result<(Vec<i64>, usize)> {
        let has = self.test(x.rank())?;
        let (inner, mut order): (Vec<i64>, Vec<i64>) =
            (0..x.rank() as i64).partition(|&axis| has(axis as usize));
        let others = order.len();
        order.extend(inner);
        Ok((order, others))
    }

    /// x with the axes in the set merged into one last axis.
    pub fn lanes(self, x: &Tensor) -> Result<Tensor> {
        let mut dims = self.keep_if(false).result_dims(x)?;
        dims.push(self.count(x)?);
        let (order, _) = self.order(x)?;
        x.permuted(&order)?.reshaped(&dims)
    }

    /// Applies a function that keeps the shape of [`Over::lanes`], and returns to that of x.
    pub fn map_lanes(
        self,
        x: &Tensor,
        function: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let (order, _) = self.order(x)?;
        function(&self.lanes(x)?)?
            .reshaped_like(&x.permuted(&order)?)?
            .permuted(&inverse(x, &order)?)
    }
}

impl Argument<'_> for Over {
    const KIND: Kind = Kind::Int;
    const IS_LIST: bool = true;

    #[inline]
    fn read(reader: &mut Reader, name: &str) -> Result<Option<Self>> {
        let over = Self::axes(&reader.required::<Axes>(name)?);
        let keep = match reader.optional::<bool>(name)? {
            Some(keep) => keep,
            None => reader
                .optional::<f64>(name)?
                .is_some_and(|keep| keep != 0.0),
        };
        Ok(Some(over.keep_if(keep)))
    }

    fn write(&self, args: &mut OwnedArgs) {
        args.ints.extend(self.listed());
        args.bools.push(self.keep);
    }
}
