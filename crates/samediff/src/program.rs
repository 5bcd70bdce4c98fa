//! A program that is ready to run.

use crate::draws;
use crate::translation::{self, translate};
use crate::words::Source;
use jarosite_base::{DType, Result, ensure};
use jarosite_compiler::{Input, Model, Passes, Profile, Run, Store};
use jarosite_kernels::Stream;
use jarosite_ops::Tensor;
use jarosite_ops::op::Args;
use std::iter::zip;
use std::sync::Arc;

/// The stamp of an input whose values may differ in each call.
const FED: i64 = 0;

/// Any number of threads may run one at once.
pub struct Program {
    model: Model,
    draws: bool,
}

impl Program {
    /// `labels` names each step. The programs of one SameDiff share a store.
    pub fn new(words: &[i64], labels: Vec<String>, store: Arc<Store>) -> Result<Self> {
        let source = Source::parse(words)?;
        Ok(Self {
            model: Model::new(translate(&source, labels)?, store),
            draws: translation::draws(&source),
        })
    }

    /// Takes the inputs, and among the integers a stamp for each. Returns each result, or `None`
    /// for one on a branch that was not taken. Only a run that succeeds advances the stream.
    pub fn run(
        &self,
        args: Args,
        stream: &mut Stream,
        profile: Option<&mut Profile>,
    ) -> Result<Vec<Option<Tensor>>> {
        let run = Run {
            stream: *stream,
            profile,
            passes: Passes::default(),
        };
        let mut results = self.model.run(&inputs(args)?, run)?;
        if let Some(report) = results.pop_if(|_| self.draws).flatten() {
            *stream = draws::read_report(&report)?;
        }
        Ok(results)
    }

    /// The program as it is compiled for what [`Program::run`] takes.
    pub fn listing(&self, args: Args) -> Result<String> {
        self.model.listing(&inputs(args)?, Passes::default())
    }
}

fn inputs<'a>(args: Args<'a>) -> Result<Vec<Input<'a>>> {
    let (wanted, given) = (args.inputs.len(), args.ints.len());
    ensure!(wanted == given, "wanted {wanted} stamps, got {given}");
    // The keys of strings last for one call.
    let input = |(x, &stamp): (&'a Tensor, &i64)| match stamp == FED || x.dtype() == DType::Utf8 {
        true => Input::Fed(x),
        false => Input::Weight(x, stamp as u64),
    };
    Ok(zip(args.inputs, args.ints).map(input).collect())
}
