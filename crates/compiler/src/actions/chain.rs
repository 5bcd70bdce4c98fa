//! Elementwise ops that run as one pass over memory.

use jarosite_base::{Dim, Dims, Result};
use jarosite_kernels::{Array, Output, chain};
use jarosite_ops::Tensor;
use smallvec::SmallVec;
use std::fmt;

pub struct Chain {
    pub loops: chain::Chain,
    /// For each element, as the pool counts it.
    pub work: usize,
    pub names: Vec<&'static str>,
}

impl Chain {
    /// `spare` is an input with the type and the shape of the result, to be written over.
    pub fn run(&self, inputs: &[Tensor], spare: Option<&Array>) -> Result<Tensor> {
        let dtype = self.loops.dtype();
        let mut output = [match spare {
            Some(spare) => spare.clone().into_output(),
            None => {
                let both = |dims: Dims, input: &Tensor| Dim::broadcast(&dims, input.dims());
                let dims = inputs.iter().try_fold(Dims::new(), both)?;
                Output::new(dtype, Dim::sizes(&dims)?)?
            }
        }];
        let arrays = inputs.iter().map(Tensor::array);
        let arrays = arrays.collect::<Result<SmallVec<[_; 8]>>>()?;
        self.loops.map(&arrays, &mut output, self.work)?;
        let [output] = output;
        Ok(output.into())
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "chain[{}]", self.names.join(" "))
    }
}
