//! Runs an op for a caller, and settles the caller's outputs once for every op.

use super::context::{DRY, Switched};
use super::offer::Offered;
use super::{Args, Op, Outputs};
use crate::tensor::{Spec, Tensor};
use jarosite_base::layout::same_sizes;
use jarosite_base::{Error, Result, ensure};
use jarosite_kernels::{Array, Output};

impl Op {
    /// Runs the op. A result may share memory with an input.
    pub fn call(&self, args: Args) -> Result<Outputs> {
        (self.body)(args).map_err(|error| error.within(self.name))
    }

    /// Runs the op on shapes alone. The inputs need no values, and their sizes may be unknown.
    fn dry_run(&self, args: Args) -> Result<Outputs> {
        let _dry = Switched::to(true, &DRY);
        self.call(args)
    }

    /// The types and shapes that [`Op::call`] would give. It runs only if they depend on values.
    pub fn shapes(&self, args: Args) -> Result<Vec<Spec>> {
        let outputs = match self.dry_run(args) {
            Ok(outputs) if outputs.iter().all(|output| output.sizes().is_ok()) => outputs,
            Ok(_) | Err(Error::Unknown) => self.call(args)?,
            Err(error) => return Err(error),
        };
        Ok(outputs.iter().map(Tensor::spec).collect())
    }

    /// Runs the op into the caller's outputs, which may be strided, of another type, or overlap
    /// the inputs. Results past the last output are dropped.
    #[inline]
    pub fn execute(&self, args: Args, outputs: &mut [Output]) -> Result<()> {
        let done = match (&self.row, &mut *outputs) {
            (Some(row), [output]) if row.fits(args.inputs, output) => row
                .result_type(args.inputs)
                .and_then(|_| row.run(args, output)),
            _ => self.execute_body(args, outputs),
        };
        done.map_err(|error| error.within(self.name))
    }

    fn execute_body(&self, args: Args, outputs: &mut [Output]) -> Result<()> {
        let overwrites = |output: &Array| {
            args.inputs
                .iter()
                .any(|input| input.array().is_ok_and(|input| input.overlaps(output)))
        };
        let may_overwrite = self.in_place || self.row.is_some();
        let offered = Offered::new(self, outputs, |output| may_overwrite || !overwrites(output));
        let mut results = (self.body)(args)?;
        offered.settle(results.iter().map(Tensor::array));

        let (made, given) = (results.len(), outputs.len());
        ensure!(
            given <= made || made == 0,
            "wanted at most {made} outputs, got {given}"
        );
        for (position, (result, output)) in results.iter_mut().zip(&*outputs).enumerate() {
            let array = result.array()?;
            if !same_sizes(array.sizes(), output.sizes()) {
                *result = fitted(array, output.sizes(), position)?.into();
            }
        }
        // A result must not lie where an earlier one is about to be written.
        for position in 1..given.min(made) {
            let array = results[position].array()?;
            if outputs[..position]
                .iter()
                .any(|earlier| earlier.overlaps(array))
            {
                results[position] = array.duplicated(array.dtype())?.into();
            }
        }
        results
            .iter()
            .zip(outputs)
            .try_for_each(|(result, output)| output.assign(result.array()?))
    }
}

/// Gives a result the shape of its output. Axes of size 1 may differ, and either may be a vector.
fn fitted(result: &Array, sizes: &[usize], position: usize) -> Result<Array> {
    let essential = |sizes: &[usize]| {
        sizes
            .iter()
            .copied()
            .filter(|size| *size != 1)
            .collect::<Vec<_>>()
    };
    let (own, wanted) = (essential(result.sizes()), essential(sizes));
    let is_alike = own == wanted || own.len().min(wanted.len()) <= 1 || result.is_empty();
    ensure!(
        is_alike && result.len() == sizes.iter().product(),
        "wanted output {position} of shape {:?}, got {sizes:?}",
        result.sizes()
    );
    result.reshaped(sizes)
}
