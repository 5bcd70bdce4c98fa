//! Elementwise ops: types, broadcasting and arguments, worked out once for every `#[row]`.

use super::kernel::{broadcast_dims, kernel};
use super::{Args, Op, begin_node, end_node};
use crate::tensor::{Spec, Tensor};
use jarosite_base::layout::same_sizes;
use jarosite_base::{DType, Result, ensure, invalid};
use jarosite_kernels::{Chunk, Output, walk};
use smallvec::SmallVec;

const MOST_SETTINGS: usize = 4;

/// Fills a chunk, given the settings.
pub type Formula = fn(&mut Chunk, &[f64]);

pub(crate) struct Row {
    pub inputs: usize,
    /// One for each float argument.
    pub defaults: &'static [f64],
    /// Whether the result is boolean.
    pub is_test: bool,
    /// For `f32`, `f64`, `i64`, `u64` and `i32`.
    pub kernels: [Option<Formula>; 5],
}

#[inline]
fn fits_i32(dtype: DType) -> bool {
    dtype.width() < 4 || dtype == DType::I32
}

impl Row {
    fn takes_integers(&self) -> bool {
        self.kernels[2].is_some()
    }

    #[inline]
    fn work(&self) -> usize {
        if self.takes_integers() { 1 } else { 3 }
    }

    /// The loop for one of the computed types.
    pub fn formula(&self, computed: DType) -> Result<Formula> {
        let slot = match computed {
            DType::F32 => 0,
            DType::F64 => 1,
            DType::I64 => 2,
            DType::I32 => 4,
            _ => 3,
        };
        self.kernels[slot].ok_or_else(|| invalid!("wanted integers, got {computed}"))
    }

    #[inline]
    pub(super) fn result_type(&self, inputs: &[Tensor]) -> Result<DType> {
        ensure!(
            inputs.len() == self.inputs,
            "wanted {} inputs, got {}",
            self.inputs,
            inputs.len()
        );
        let promoted = inputs
            .iter()
            .map(Tensor::dtype)
            .reduce(DType::promote)
            .unwrap_or(DType::F32);
        ensure!(
            inputs.iter().all(|input| input.dtype() != DType::Utf8),
            "wanted numbers, got UTF8"
        );
        ensure!(
            self.kernels[0].is_some() || !promoted.is_float(),
            "wanted integers, got {promoted}"
        );
        Ok(match self {
            Row { is_test: true, .. } => DType::Bool,
            _ if self.takes_integers() => promoted,
            _ => promoted.or_float(),
        })
    }

    /// The narrowest type that loses nothing of the inputs, or of a float output.
    #[inline]
    fn computed_type(&self, inputs: &[Tensor], output: DType) -> DType {
        let any = |test: fn(DType) -> bool| inputs.iter().any(|input| test(input.dtype()));
        let wants_floats = output.is_float() && self.kernels[0].is_some();
        if wants_floats || any(DType::is_float) || !self.takes_integers() {
            let is_wide =
                |dtype: DType| dtype == DType::F64 || (dtype.is_integer() && dtype.width() >= 4);
            if output == DType::F64 || any(is_wide) {
                DType::F64
            } else {
                DType::F32
            }
        } else if any(|dtype| dtype == DType::U64) {
            DType::U64
        } else if self.kernels[4].is_some()
            && !any(|dtype| !fits_i32(dtype))
            && (self.is_test || (output.is_integer() && fits_i32(output)))
        {
            DType::I32
        } else {
            DType::I64
        }
    }

    #[inline]
    fn settings(&self, given: &[f64]) -> [f64; MOST_SETTINGS] {
        let mut settings = [0.0; MOST_SETTINGS];
        for (index, (setting, default)) in settings.iter_mut().zip(self.defaults).enumerate() {
            *setting = *given.get(index).unwrap_or(default);
        }
        settings
    }

    /// Writes into an output of the broadcast shape, which may be any type and overlap the inputs.
    #[inline]
    pub(super) fn run(&self, args: Args, output: &mut Output) -> Result<()> {
        let computed = self.computed_type(args.inputs, output.dtype());
        let (formula, settings) = (self.formula(computed)?, self.settings(args.floats));
        let mut inputs = SmallVec::<[_; 4]>::new();
        for input in args.inputs {
            inputs.push(input.array()?);
        }
        let types = (computed, if self.is_test { DType::Bool } else { computed });
        walk::map(
            &inputs,
            std::slice::from_mut(output),
            types,
            self.work(),
            &|chunk| formula(chunk, &settings),
        )
    }

    /// Whether [`Row::run`] can take this output as it is.
    #[inline]
    pub(super) fn fits(&self, inputs: &[Tensor], output: &Output) -> bool {
        let has_its_shape = |input: &Tensor| {
            input
                .array()
                .is_ok_and(|x| same_sizes(x.sizes(), output.sizes()))
        };
        let broadcasts = |input: &Tensor| {
            input
                .array()
                .is_ok_and(|x| x.layout().broadcasts_to(output.sizes()))
        };
        inputs.iter().any(has_its_shape) && inputs.iter().all(broadcasts)
    }
}

impl Op {
    /// Whether it is one formula on each element of inputs that broadcast.
    pub fn is_row(&self) -> bool {
        self.row.is_some()
    }

    /// The loop of a row that takes so many inputs of a float type and gives that type.
    #[inline]
    pub fn float_formula(&self, dtype: DType, inputs: usize) -> Option<Formula> {
        let row = self.row.as_ref()?;
        match dtype {
            _ if row.inputs != inputs || row.is_test => None,
            DType::F32 => row.kernels[0],
            DType::F64 => row.kernels[1],
            _ => None,
        }
    }

    /// Whether [`Op::float_formula`] has a loop for some number of inputs.
    pub fn has_float_formula(&self) -> bool {
        let has_it = |row: &Row| self.float_formula(DType::F32, row.inputs).is_some();
        self.row.as_ref().is_some_and(has_it)
    }

    /// The floats that a row's loop takes, for those that a call gave.
    pub fn settings(&self, given: &[f64]) -> Vec<f64> {
        let own = |row: &Row| row.settings(given).to_vec();
        self.row.as_ref().map(own).unwrap_or_default()
    }

    /// [`Op::float_formula`] with the default settings.
    #[inline]
    pub fn plain_kernel(&self, dtype: DType, inputs: usize) -> Option<impl Fn(&mut Chunk) + Sync> {
        let (formula, row) = (self.float_formula(dtype, inputs)?, self.row.as_ref()?);
        Some(move |chunk: &mut Chunk| formula(chunk, row.defaults))
    }

    /// What an element of a row costs, as the pool counts work.
    pub fn work_per_element(&self) -> usize {
        self.row.as_ref().map_or(1, Row::work)
    }
}

/// Calls the row of `op`, as a primitive.
pub(crate) fn call_row(op: &'static Op, args: Args) -> Result<Tensor> {
    let row = op.row.as_ref().expect("the op is a row");
    let recorded = begin_node(|recorded| {
        recorded.inputs.extend_from_slice(args.inputs);
        recorded
            .floats
            .extend_from_slice(&row.settings(args.floats)[..row.defaults.len()]);
    });
    let result = row.result_type(args.inputs).and_then(|dtype| {
        kernel(
            Spec {
                dtype,
                dims: broadcast_dims(args.inputs)?,
            },
            |output| row.run(args, output),
        )
    });
    end_node(op, recorded, result)
}
