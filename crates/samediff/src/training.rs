//! A step of training: the forward pass, the gradients and the update.

use crate::descent::{Descent, descend};
use crate::draws;
use crate::evaluation::Evaluation;
use crate::replay::graph_of;
use crate::words::Source;
use jarosite_base::{DType, Error, Result, ensure, symbol};
use jarosite_compiler::{Input, Model, Recent, Run};
use jarosite_kernels::{Output, Stream};
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, Args, Recording};
use std::iter::zip;
use std::sync::Arc;

/// A constant up to this size may be a shape or a setting, so a compiled step knows its values.
const LARGEST_SETTING: usize = 64;

/// A program whose first results are the gradients of the weights that it trains.
///
/// Gradient rules want sizes, so it is compiled for each set of shapes.
pub struct Training {
    evaluation: Evaluation,
    /// `None` where the ops to call depend on values. Such a step runs on a tape.
    compiled: Recent<Vec<i64>, Option<Model>>,
}

impl Training {
    /// `labels` names each step.
    pub fn new(words: &[i64], labels: Vec<String>) -> Result<Self> {
        let source = Source::parse(words)?;
        Ok(Self {
            evaluation: Evaluation { source, labels },
            compiled: Recent::default(),
        })
    }

    /// Changes the weights and states among the outputs, and returns what `keep` makes of the other
    /// results, as they were before that. If the program fails, nothing has changed.
    pub fn step<R>(
        &self,
        args: Args,
        outputs: &[Output],
        stream: &mut Stream,
        keep: impl Fn(&Tensor) -> Result<R>,
    ) -> Result<Vec<R>> {
        let (inputs, given) = (args.inputs, args.ints.len());
        ensure!(
            given >= inputs.len(),
            "wanted a mark for each of {} inputs, got {given}",
            inputs.len()
        );
        let (marks, ints) = args.ints.split_at(inputs.len());
        let descents = Descent::list(ints, args.floats, outputs)?;
        let facts: Vec<_> = zip(inputs, marks).map(fact_of).collect();
        let compile = || self.compile(&facts, &descents);
        let mut next = *stream;
        let mut results = match &*self.compiled.get(&key_of(&facts)?, compile)? {
            Some(model) => run(model, inputs, &mut next)?,
            None => op::with_stream(&mut next, || self.evaluation.results(inputs))?,
        };
        let (wanted, made) = (descents.len(), results.len());
        ensure!(made >= wanted, "wanted {wanted} gradients, got {made}");
        let kept = results.split_off(wanted);
        let kept = kept.iter().map(keep).collect::<Result<_>>()?;
        descend(&descents, results)?;
        *stream = next;
        Ok(kept)
    }

    fn compile(&self, facts: &[Tensor], descents: &[Descent]) -> Result<Option<Model>> {
        if facts.iter().any(|fact| fact.dtype() == DType::Utf8) {
            return Ok(None);
        }
        let graph = symbol::scope(|| {
            symbol::replace_guessed(false);
            let mut stream = Stream::default();
            let record = || Recording::new(facts, |inputs| self.evaluation.results(inputs));
            let recording = op::with_stream(&mut stream, record)?;
            if symbol::replace_guessed(false)
                || stream != Stream::default()
                || !recording.is_sized()
            {
                return Err(Error::Unknown);
            }
            graph_of(&recording, |result| {
                descents.get(result).is_some_and(Descent::is_by_columns)
            })
        });
        match graph {
            Ok(mut graph) => {
                let report = draws::add_report(&mut graph);
                graph.outputs.push(report);
                Ok(Some(Model::new(graph, Arc::default())))
            }
            Err(Error::Unknown) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// What a compiled step takes for granted about an input. A mark other than 0 is a constant's.
fn fact_of((input, &mark): (&Tensor, &i64)) -> Tensor {
    let is_small = input.count().known() <= Some(LARGEST_SETTING);
    match mark != 0 && is_small && input.dtype() != DType::Utf8 {
        true => input.clone(),
        false => input.spec().into(),
    }
}

fn key_of(facts: &[Tensor]) -> Result<Vec<i64>> {
    let mut key = Vec::new();
    for fact in facts {
        let is_known = fact.constant().is_some();
        key.extend([fact.dtype().code(), fact.rank() as i64, is_known.into()]);
        key.extend(fact.dims().iter().map(|dim| dim.word()));
        if is_known && fact.dtype().is_float() {
            key.extend(fact.values::<f64>()?.iter().map(|x| x.to_bits() as i64));
        } else if is_known {
            key.extend(fact.values::<i64>()?.iter());
        }
    }
    Ok(key)
}

fn run(model: &Model, inputs: &[Tensor], stream: &mut Stream) -> Result<Vec<Tensor>> {
    let settings = Run {
        stream: *stream,
        ..Run::default()
    };
    let inputs: Vec<_> = inputs.iter().map(Input::Fed).collect();
    let mut results: Vec<_> = model
        .run(&inputs, settings)?
        .into_iter()
        .flatten()
        .collect();
    if let Some(report) = results.pop() {
        *stream = draws::read_report(&report)?;
    }
    Ok(results)
}
