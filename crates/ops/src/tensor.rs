//! The value that ops are written on: an array, or only its type and shape.

use jarosite_base::{DType, Dim, Dims, Element, Error, Result, ensure, invalid, symbol};
use jarosite_kernels::{Array, Output, Values};
use std::fmt;
use std::sync::Arc;

/// A type and a shape.
#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    pub dtype: DType,
    pub dims: Dims,
}

impl Spec {
    pub fn new(dtype: DType, dims: impl AsRef<[Dim]>) -> Self {
        Self {
            dtype,
            dims: jarosite_base::layout::short_list(dims.as_ref()),
        }
    }
}

impl Clone for Spec {
    fn clone(&self) -> Self {
        Self::new(self.dtype, &self.dims)
    }
}

#[derive(Clone)]
enum Value {
    Known(Array),
    /// Arises only in a dry run. Integers that are sizes may have the words of those.
    Abstract(Spec, Option<Arc<[i64]>>),
}

/// An immutable tensor. Cloning it shares the memory.
#[derive(Clone)]
pub struct Tensor {
    value: Value,
    /// Names the tensor in a recording; 0 if no node made it.
    pub(crate) id: u64,
}

// A larger value is moved by a call of `memcpy`, which a small op would feel.
const _: () = assert!(size_of::<Tensor>() <= 128);

impl From<Array> for Tensor {
    #[inline]
    fn from(array: Array) -> Self {
        Self {
            value: Value::Known(array),
            id: 0,
        }
    }
}

impl From<Output> for Tensor {
    fn from(output: Output) -> Self {
        output.finish().into()
    }
}

/// A tensor without values.
impl From<Spec> for Tensor {
    fn from(spec: Spec) -> Self {
        Self {
            value: Value::Abstract(spec, None),
            id: 0,
        }
    }
}

impl Tensor {
    pub fn from_values<T: Element>(sizes: &[usize], values: &[T]) -> Result<Self> {
        Ok(Array::from_values(sizes, values)?.into())
    }

    /// A vector of the given type.
    pub fn vector<T: Element>(dtype: DType, values: &[T]) -> Result<Self> {
        Ok(Array::from_values(&[values.len()], values)?
            .converted(dtype)?
            .into())
    }

    /// Integers of a fixed shape, in c order, some of which are the words of symbols.
    pub fn symbolic(spec: Spec, words: &[i64]) -> Self {
        Self {
            value: Value::Abstract(spec, Some(words.into())),
            id: 0,
        }
    }

    /// What [`Tensor::symbolic`] was given.
    pub fn symbolic_words(&self) -> Option<&[i64]> {
        match &self.value {
            Value::Abstract(_, words) => words.as_deref(),
            Value::Known(_) => None,
        }
    }

    /// Gives each unknown size of a tensor without values a symbol.
    pub fn name_unknown_sizes(&mut self) {
        if let Value::Abstract(spec, _) = &mut self.value {
            let unknown = spec.dims.iter_mut().filter(|dim| dim.is(Dim::UNKNOWN));
            unknown.for_each(|dim| *dim = symbol::fresh());
        }
    }

    /// Whether each size is a number or a symbol.
    pub fn is_described(&self) -> bool {
        !self.dims().iter().any(|dim| dim.is(Dim::UNKNOWN))
    }

    /// A scalar of the given type.
    pub fn scalar<T: Element>(dtype: DType, value: T) -> Result<Self> {
        Ok(Array::from_values(&[], &[value])?.converted(dtype)?.into())
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        match &self.value {
            Value::Known(array) => array.dtype(),
            Value::Abstract(spec, _) => spec.dtype,
        }
    }

    #[inline]
    pub fn dims(&self) -> &[Dim] {
        match &self.value {
            Value::Known(array) => Dim::list(array.sizes()),
            Value::Abstract(spec, _) => &spec.dims,
        }
    }

    /// Names the tensor in a recording; 0 if no node made it.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn spec(&self) -> Spec {
        Spec::new(self.dtype(), self.dims())
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.dims().len()
    }

    /// The number of elements.
    pub fn count(&self) -> Dim {
        Dim::product(self.dims())
    }

    /// The sizes of a tensor that must have rank `N`. `what` names it in the error.
    pub fn dims_of<const N: usize>(&self, what: &str) -> Result<[Dim; N]> {
        let dims = self.dims();
        dims.try_into()
            .map_err(|_| invalid!("wanted {what} of rank {N}, got shape {dims:?}"))
    }

    /// Checks that the shape may be `wanted`. `what` names the tensor in the error.
    pub fn expect_dims(&self, what: &str, wanted: &[Dim]) -> Result<()> {
        let dims = self.dims();
        ensure!(
            Dim::all_agree(dims, wanted),
            "wanted {what} of shape {wanted:?}, got {dims:?}"
        );
        Ok(())
    }

    /// The type of a tensor that must hold floats. `what` names it in the error.
    pub fn float_type(&self, what: &str) -> Result<DType> {
        let dtype = self.dtype();
        ensure!(
            dtype.is_float(),
            "wanted {what} of a floating-point type, got {dtype}"
        );
        Ok(dtype)
    }

    /// Resolves an axis; a negative one counts from the end.
    pub fn axis(&self, axis: i64) -> Result<usize> {
        Self::axis_among(axis, self.rank())
    }

    /// Resolves an axis of a shape of the given rank.
    pub fn axis_among(axis: i64, rank: usize) -> Result<usize> {
        let rank = rank as i64;
        ensure!(
            (-rank..rank).contains(&axis),
            "wanted an axis of an array of rank {rank}, got {axis}"
        );
        Ok(if axis < 0 { axis + rank } else { axis } as usize)
    }

    /// The size of an axis; a negative one counts from the end.
    pub fn dim(&self, axis: i64) -> Result<Dim> {
        Ok(self.dims()[self.axis(axis)?])
    }

    /// The sizes, or [`Error::Unknown`].
    pub fn sizes(&self) -> Result<&[usize]> {
        Dim::sizes(self.dims())
    }

    /// The array, or [`Error::Unknown`].
    #[inline]
    pub fn array(&self) -> Result<&Array> {
        match &self.value {
            Value::Known(array) => Ok(array),
            Value::Abstract(..) => {
                symbol::note_guess();
                Err(Error::Unknown)
            }
        }
    }

    /// As [`Tensor::array`], for a choice between two ways to the same result, which is no guess.
    pub fn constant(&self) -> Option<&Array> {
        match &self.value {
            Value::Known(array) => Some(array),
            Value::Abstract(..) => None,
        }
    }

    #[inline]
    pub fn array_mut(&mut self) -> Result<&mut Array> {
        match &mut self.value {
            Value::Known(array) => Ok(array),
            Value::Abstract(..) => Err(Error::Unknown),
        }
    }

    /// The elements in c order, converted to `T`, or [`Error::Unknown`].
    pub fn values<T: Element>(&self) -> Result<Values<T>> {
        self.array()?.values()
    }

    /// The element of a tensor that must have exactly one. `what` names it in the error.
    pub fn item<T: Element>(&self, what: &str) -> Result<T> {
        ensure!(
            self.count().agrees(1),
            "wanted one value for {what}, got shape {:?}",
            self.dims()
        );
        Ok(self.values()?[0])
    }

    /// The elements of a tensor that must have at most so many. `what` names them in the error.
    pub fn few_integers(&self, most: usize, what: &str) -> Result<Values<i64>> {
        let count = self.array()?.len();
        ensure!(count <= most, "wanted at most {most} {what}, got {count}");
        self.values()
    }

    /// As [`Tensor::few_integers`], for sizes, which may be the words of symbols.
    pub fn few_sizes(&self, most: usize) -> Result<Vec<i64>> {
        match self.symbolic_words() {
            Some(words) if words.len() <= most => Ok(words.to_vec()),
            _ => Ok(self.few_integers(most, "sizes")?.to_vec()),
        }
    }

    /// The elements as a shape: none may be negative.
    pub fn as_dims(&self) -> Result<Dims> {
        let most = jarosite_base::layout::MAX_RANK;
        ensure!(
            self.count().get()? <= most,
            "wanted at most {most} sizes, got {}",
            self.count()
        );
        match self.few_sizes(most) {
            Err(Error::Unknown) => Ok(Dims::from_elem(Dim::UNKNOWN, self.count().get()?)),
            sizes => sizes?.into_iter().map(Dim::checked).collect(),
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype(), self.dims())
    }
}

/// What an elementwise method takes: a tensor, the result of another op, or a plain number.
pub trait Operand {
    /// A number takes the type of `other`.
    fn beside(self, other: &Tensor) -> Result<Tensor>;

    fn is_number(&self) -> bool {
        false
    }
}

impl Operand for Tensor {
    fn beside(self, _: &Tensor) -> Result<Tensor> {
        Ok(self)
    }
}

impl Operand for &Tensor {
    fn beside(self, _: &Tensor) -> Result<Tensor> {
        Ok(self.clone())
    }
}

impl Operand for Result<Tensor> {
    fn beside(self, _: &Tensor) -> Result<Tensor> {
        self
    }
}

impl Operand for f64 {
    fn beside(self, other: &Tensor) -> Result<Tensor> {
        Tensor::scalar(other.dtype(), self)
    }

    fn is_number(&self) -> bool {
        true
    }
}
