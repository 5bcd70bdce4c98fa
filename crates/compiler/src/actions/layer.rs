//! A product or a convolution with packed weights, and its epilogue: a bias, a residual and a
//! clamp, which are applied before the sums leave the registers.

use super::call::Call;
use jarosite_base::{Dim, Dims, Result, ensure};
use jarosite_kernels::convolve::Filters;
use jarosite_kernels::gemm::{Finish, Real};
use jarosite_kernels::{Array, Output};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::window::Window;
use jarosite_ops::catalog::window::convolve::apply_filters;
use std::fmt;
use std::sync::Arc;

pub enum Weights {
    Single(Arc<Filters<f32>>),
    Double(Arc<Filters<f64>>),
}

/// Its inputs are x, the sizes of the reshape if that takes any, and the residual if there is one.
pub struct Layer {
    pub weights: Weights,
    /// The size of the last axis of x.
    pub channels: usize,
    /// `None` for a product.
    pub window: Option<Window>,
    /// A dense vector, with a value for each filter.
    pub bias: Tensor,
    /// One that keeps the filters last, and comes before the residual.
    pub reshape: Option<Arc<Call>>,
    pub has_residual: bool,
    pub bounds: Option<[f64; 2]>,
}

impl Layer {
    pub fn run(&self, inputs: &[Tensor]) -> Result<Tensor> {
        let dims = self.result_dims(&inputs[0])?;
        let mut output = Output::new(self.bias.dtype(), Dim::sizes(&dims)?)?;
        let mut result = Tensor::from(Array::clone(&output));
        if let Some(reshape) = &self.reshape {
            let operands = [result, inputs[usize::from(reshape.takes_sizes)].clone()];
            let count = 1 + usize::from(reshape.takes_sizes);
            result = reshape.run(&operands[..count])?.swap_remove(0);
        }
        let residual = inputs.last().filter(|_| self.has_residual);
        // Symbolic sizes leave open whether a residual broadcasts. One that does is added after.
        let late = residual.filter(|residual| residual.dims() != result.dims());
        let ending = match late {
            Some(_) => (None, None),
            None => (residual, self.bounds),
        };
        match &self.weights {
            Weights::Single(filters) => self.fill(filters, &inputs[0], ending, &mut output)?,
            Weights::Double(filters) => self.fill(filters, &inputs[0], ending, &mut output)?,
        }
        match (late, self.bounds) {
            (None, _) => Ok(result),
            (Some(residual), None) => result.add(residual),
            (Some(residual), Some([low, high])) => result.add(residual)?.clamp(low, high),
        }
    }

    fn result_dims(&self, x: &Tensor) -> Result<Dims> {
        ensure!(
            x.dim(-1)? == self.channels,
            "wanted {} values on the last axis, got {x:?}",
            self.channels
        );
        let Some(window) = self.window else {
            return Ok(x.dims_with(x.rank() - 1, self.bias.count()));
        };
        let mut first = Dims::from_slice(x.dims());
        first[1..].rotate_right(1);
        let mut dims = window.output_dims(&first, self.bias.count())?;
        dims[1..].rotate_left(1);
        Ok(dims)
    }

    fn fill<T: Real>(
        &self,
        filters: &Filters<T>,
        x: &Tensor,
        (residual, bounds): (Option<&Tensor>, Option<[f64; 2]>),
        output: &mut Output,
    ) -> Result<()> {
        let residual = residual.map(Tensor::values).transpose()?;
        let [low, high] = bounds.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let finish = Finish {
            bias: self.bias.array()?.as_slice().expect("the bias is dense"),
            residual: residual.as_deref(),
            low: T::of(low),
            high: T::of(high),
        };
        match self.window {
            Some(window) => apply_filters(filters, x.array()?, window, finish, output),
            None => filters.multiply(&x.values()?, finish, output.slice_mut()),
        }
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            Some(self.window.map_or("product", |_| "convolution")),
            self.has_residual.then_some("residual"),
            self.bounds.map(|_| "clamp"),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        write!(f, "layer[{}]", parts.join(" "))
    }
}
