//! Reductions of the slices along axis 0 that share a segment's number.

use super::take::{Combine, count_named};
use crate::catalog::prelude::*;
use crate::catalog::shape::describe::largest;
use crate::catalog::shape::slice::merged_front;

#[derive(Clone, Copy, PartialEq)]
enum Reduction {
    Sum,
    Mean,
    /// The sum over the root of the count.
    SqrtN,
    Product,
    Max,
    Min,
}

struct Segments {
    ids: Tensor,
    count: Dim,
    /// Without order, an empty segment's extreme is the far end of the type's range and not 0.
    are_sorted: bool,
}

impl Segments {
    fn sorted(ids: &Tensor) -> Result<Self> {
        if let Some(pair) = ids
            .values::<i64>()?
            .windows(2)
            .find(|pair| pair[0] > pair[1])
        {
            bail!(
                "wanted segments in ascending order, got {} before {}",
                pair[0],
                pair[1]
            );
        }
        Ok(Self {
            ids: ids.flat()?,
            count: count_named(ids)?,
            are_sorted: true,
        })
    }

    fn unsorted(ids: &Tensor, count: Dim) -> Result<Self> {
        Ok(Self {
            ids: ids.flat()?,
            count,
            are_sorted: false,
        })
    }

    fn fold(&self, x: &Tensor, start: impl Operand, combine: Combine) -> Result<Tensor> {
        let start = start
            .beside(x)?
            .broadcast(&x.dims_with(x.axis(0)?, self.count))?;
        start.put(&self.ids, x, 0, combine)
    }

    /// Each slice's segment's value.
    fn spread(&self, values: &Tensor) -> Result<Tensor> {
        values.take(&self.ids, 0)
    }

    /// Divides each segment's value as a mean or its like does.
    fn scaled(&self, values: &Tensor, reduction: Reduction) -> Result<Tensor> {
        let mut column = Dims::from_elem(Dim::ONE, values.rank());
        column[values.axis(0)?] = self.ids.count();
        let sizes = || {
            self.fold(&full(DType::F64, &column, 1.0)?, 0.0, Combine::Add)?
                .maximum(1.0)
        };
        match reduction {
            Reduction::Mean => values.div(sizes())?.to(values.dtype()),
            Reduction::SqrtN => values.div(sizes()?.sqrt())?.to(values.dtype()),
            _ => Ok(values.clone()),
        }
    }

    fn reduce(&self, x: &Tensor, reduction: Reduction) -> Result<Tensor> {
        let combine = match reduction {
            Reduction::Product => return self.fold(x, 1.0, Combine::Multiply),
            Reduction::Max => Combine::Max,
            Reduction::Min => Combine::Min,
            _ => return self.scaled(&self.fold(x, 0.0, Combine::Add)?, reduction),
        };
        let if_empty = match combine {
            Combine::Min if !self.are_sorted => largest(x.dtype())?,
            Combine::Max if !self.are_sorted && !x.dtype().is_unsigned() => {
                largest(x.dtype())?.neg()?
            }
            _ => zeros(x.dtype(), [])?,
        };
        self.fold(x, if_empty, Combine::Replace)?
            .put(&self.ids, x, 0, combine)
    }

    /// The gradient of x. Every slice that equals an extreme gets all of that extreme's.
    fn backward(&self, x: &Tensor, gradient: &Tensor, reduction: Reduction) -> Result<Tensor> {
        gradient.expect_dims("a gradient", &x.dims_with(x.axis(0)?, self.count))?;
        let spread = self.spread(&self.scaled(&gradient.to(x.dtype())?, reduction)?)?;
        spread.expect_dims("a segment for each slice", x.dims())?;
        match reduction {
            Reduction::Max | Reduction::Min => x
                .eq(self.spread(&self.reduce(x, reduction)?))?
                .select(spread, 0.0),
            Reduction::Product => spread.mul(self.products_of_others(x)),
            _ => Ok(spread),
        }
    }

    /// Zeros are counted apart, since they cannot be divided out of a product.
    fn products_of_others(&self, x: &Tensor) -> Result<Tensor> {
        let is_zero = x.eq(0.0)?.to(DType::I64)?;
        let factors = is_zero.select(1.0, x)?;
        let products = self.spread(&self.fold(&factors, 1.0, Combine::Multiply)?)?;
        let zeros = self.spread(&self.fold(&is_zero, 0.0, Combine::Add)?)?;
        zeros.eq(is_zero)?.select(products.div(factors), 0.0)
    }
}

/// x with a slice along axis 0 for each id. Ids of any rank may have the shape that x starts with.
fn slices(x: &Tensor, ids: &Tensor) -> Result<Tensor> {
    let is_vector = ids.rank() == 1 || (ids.rank() > 1 && ids.count() == x.dim(0)?);
    if is_vector {
        return Ok(x.clone());
    }
    ids.expect_dims("segment ids", &x.dims()[..ids.rank().min(x.rank())])?;
    merged_front(x, ids.rank())
}

/// Declares a reduction's ops for segments in any order, and those for sorted ones if it has them.
///
/// As on stock, the second output of a `_bp` op is the segments' numbers.
macro_rules! segment_ops {
    ($reduction:ident: $unsorted:ident $unsorted_bp:ident $(, $sorted:ident $sorted_bp:literal)?) => {
        #[op]
        fn $unsorted(x: &Tensor, ids: &Tensor, count: Setting<i64>) -> Result<Tensor> {
            Segments::unsorted(ids, Dim::checked(count.0)?)?.reduce(&slices(x, ids)?, Reduction::$reduction)
        }

        #[op($(twin = $sorted_bp)?)]
        fn $unsorted_bp(x: &Tensor, ids: &Tensor, gradient: &Tensor) -> Result<[Tensor; 2]> {
            let segments = Segments::unsorted(ids, gradient.dim(0)?)?;
            let of_slices = segments.backward(&slices(x, ids)?, gradient, Reduction::$reduction)?;
            Ok([of_slices.reshaped_like(x)?, ids.clone()])
        }

        $(
            #[op]
            fn $sorted(x: &Tensor, ids: &Tensor) -> Result<Tensor> {
                Segments::sorted(ids)?.reduce(&slices(x, ids)?, Reduction::$reduction)
            }
        )?
    };
}

segment_ops!(Sum: unsorted_segment_sum unsorted_segment_sum_bp, segment_sum "segment_sum_bp");
segment_ops!(Mean: unsorted_segment_mean unsorted_segment_mean_bp, segment_mean "segment_mean_bp");
segment_ops!(Product: unsorted_segment_prod unsorted_segment_prod_bp, segment_prod "segment_prod_bp");
segment_ops!(Max: unsorted_segment_max unsorted_segment_max_bp, segment_max "segment_max_bp");
segment_ops!(Min: unsorted_segment_min unsorted_segment_min_bp, segment_min "segment_min_bp");
segment_ops!(SqrtN: unsorted_segment_sqrt_n unsorted_segment_sqrt_n_bp);
