//! A graph that is ready to run: compiled on first use, and then shared by all threads and shapes.

use crate::executor::{Executable, Notes, Observations, Profile, Stop};
use crate::ir::Graph;
use crate::passes::{self, Context};
use crate::signature::{Input, Signature};
use crate::store::Store;
use jarosite_base::{Error, Result, ensure, symbol};
use jarosite_kernels::Stream;
use jarosite_ops::{Tensor, op};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, RwLock};

/// Inputs of other types or ranks, or with other weights at rest, need a variant of their own.
const MOST_VARIANTS: usize = 8;

/// With the passes off, each op of the front end runs by itself, as it was written.
#[derive(Clone, Copy, PartialEq)]
pub enum Passes {
    On,
    Off,
}

impl Default for Passes {
    fn default() -> Self {
        static CHOSEN: LazyLock<Passes> =
            LazyLock::new(|| match std::env::var("JAROSITE_PASSES").as_deref() {
                Ok("off") => Passes::Off,
                _ => Passes::On,
            });
        *CHOSEN
    }
}

/// The settings of one run.
#[derive(Default)]
pub struct Run<'a> {
    /// What its random ops draw from.
    pub stream: Stream,
    pub profile: Option<&'a mut Profile>,
    pub passes: Passes,
}

/// What runs have shown of a graph.
#[derive(Clone, Default)]
struct Experience {
    observations: Option<Observations>,
    /// Whether a guess has been wrong.
    is_wary: bool,
}

struct Variant {
    signature: Signature,
    experience: Experience,
    executable: Executable,
}

type Results = Vec<Option<Tensor>>;

pub struct Model {
    source: Graph,
    /// The source, with no pass applied.
    plain: OnceLock<Executable>,
    store: Arc<Store>,
    /// The newest first.
    variants: RwLock<Vec<Arc<Variant>>>,
    /// Threads that need one variant wait for it, and do not each compile it.
    compiling: Mutex<()>,
}

fn fault(what: impl std::fmt::Display) -> Error {
    Error::State(format!(
        "a fault in Jarosite's engine, worth reporting: {what}. The environment variable \
         JAROSITE_PASSES=off avoids it"
    ))
}

impl Model {
    /// Graphs with weights in common should share a store.
    pub fn new(source: Graph, store: Arc<Store>) -> Self {
        Self {
            source,
            plain: OnceLock::new(),
            store,
            variants: RwLock::default(),
            compiling: Mutex::default(),
        }
    }

    /// Returns each output, or `None` for one on a branch that was not taken. They may share memory
    /// with the inputs. A run changes nothing outside itself, so it can be repeated.
    pub fn run(&self, inputs: &[Input], mut run: Run) -> Result<Results> {
        self.check_count(inputs)?;
        if run.passes == Passes::Off {
            return self.run_plain(inputs, &mut run, None);
        }
        let Some(variant) = self.variant_for(inputs)? else {
            return self.learn(inputs, &mut run, false);
        };
        match execute(&variant.executable, inputs, &mut run, None) {
            Ok(results) => Ok(results),
            Err(Stop::Surprised) => self.learn(inputs, &mut run, true),
            Err(Stop::Interrupted) => Err(Error::Interrupted),
            Err(Stop::Failed(error @ Error::OutOfMemory(_), _)) => Err(error),
            Err(Stop::Failed(error, origin)) => {
                // A fused node cannot say which of its ops was given what. The source can.
                self.run_plain(inputs, &mut run, None)?;
                let error = self.source.blame(origin, error);
                Err(fault(format_args!(
                    "only the compiled graph fails: {error}"
                )))
            }
        }
    }

    /// The graph as it is compiled for such inputs, a line for each node.
    pub fn listing(&self, inputs: &[Input], passes: Passes) -> Result<String> {
        self.check_count(inputs)?;
        if passes == Passes::Off {
            return Ok(self.source.to_string());
        }
        loop {
            let Some(variant) = self.variant_for(inputs)? else {
                self.learn(inputs, &mut Run::default(), false)?;
                continue;
            };
            let list = |graph: &Graph| Ok(graph.to_string());
            return self.compile(&variant.signature, &variant.experience, inputs, list);
        }
    }

    fn check_count(&self, inputs: &[Input]) -> Result<()> {
        let (wanted, given) = (self.source.inputs.len(), inputs.len());
        ensure!(wanted == given, "wanted {wanted} inputs, got {given}");
        Ok(())
    }

    fn run_plain(
        &self,
        inputs: &[Input],
        run: &mut Run,
        observations: Option<&mut Observations>,
    ) -> Result<Results> {
        let plain = match self.plain.get() {
            Some(plain) => plain,
            None => {
                let plain = Executable::new(&self.source)?;
                self.plain.get_or_init(|| plain)
            }
        };
        execute(plain, inputs, run, observations).map_err(|stop| match stop {
            Stop::Failed(error, origin) => self.source.blame(origin, error),
            Stop::Interrupted => Error::Interrupted,
            Stop::Surprised => unreachable!("only passes make guesses"),
        })
    }

    /// Runs the source to see what no shape rule could say, and compiles with that for later runs.
    fn learn(&self, inputs: &[Input], run: &mut Run, was_surprised: bool) -> Result<Results> {
        let mut observations = Observations::default();
        let results = self.run_plain(inputs, run, Some(&mut observations))?;
        let _turn = self
            .compiling
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        self.add_variant(inputs, |experience| {
            let so_far = experience.observations.get_or_insert_default();
            so_far.add_all(&observations);
            experience.is_wary |= was_surprised;
        })?;
        Ok(results)
    }

    fn find(&self, is_wanted: impl Fn(&Signature) -> bool) -> Option<Arc<Variant>> {
        let variants = self.variants.read().unwrap_or_else(PoisonError::into_inner);
        variants
            .iter()
            .find(|own| is_wanted(&own.signature))
            .cloned()
    }

    /// `None` if a run has to be observed first.
    fn variant_for(&self, inputs: &[Input]) -> Result<Option<Arc<Variant>>> {
        let find = || self.find(|signature| signature.accepts(inputs));
        if let Some(variant) = find() {
            return Ok(Some(variant));
        }
        let _turn = self
            .compiling
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        match find().map_or_else(|| self.add_variant(inputs, |_| {}), Ok) {
            Err(Error::Unknown) => Ok(None),
            variant => variant.map(Some),
        }
    }

    /// Those that it replaces live until it is made, so it finds their packed weights in the store.
    fn add_variant(
        &self,
        inputs: &[Input],
        teach: impl FnOnce(&mut Experience),
    ) -> Result<Arc<Variant>> {
        let earlier = self.find(|signature| signature.is_akin(inputs));
        let earlier = earlier.as_deref();
        let signature = Signature::new(&self.source, inputs, earlier.map(|own| &own.signature))?;
        let mut experience = earlier.map_or_else(Experience::default, |own| own.experience.clone());
        teach(&mut experience);
        let variant = Arc::new(Variant {
            executable: self.compile(&signature, &experience, inputs, Executable::new)?,
            signature,
            experience,
        });
        let mut variants = self
            .variants
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        variants.retain(|own| !own.signature.is_akin(inputs) && !own.signature.is_stale(inputs));
        variants.insert(0, variant.clone());
        variants.truncate(MOST_VARIANTS);
        Ok(variant)
    }

    /// Gives [`Error::Unknown`] if it needs observations and has none.
    fn compile<R>(
        &self,
        signature: &Signature,
        experience: &Experience,
        inputs: &[Input],
        finish: impl FnOnce(&Graph) -> Result<R>,
    ) -> Result<R> {
        let context = Context {
            store: &self.store,
            observations: experience.observations.as_ref(),
            is_wary: experience.is_wary,
        };
        let compiled = symbol::scope(|| {
            let mut graph = self.source.clone();
            signature.apply(&mut graph, inputs)?;
            passes::apply_all(&mut graph, &context)?;
            finish(&graph)
        });
        compiled.map_err(|error| match error {
            Error::Unknown if context.observations.is_none() => error,
            Error::OutOfMemory(_) => error,
            _ => fault(error),
        })
    }
}

fn execute(
    executable: &Executable,
    inputs: &[Input],
    run: &mut Run,
    observations: Option<&mut Observations>,
) -> std::result::Result<Results, Stop> {
    let mut profile = run.profile.as_deref_mut();
    if let Some(profile) = &mut profile {
        **profile = Profile::default();
    }
    let notes = Notes {
        profile,
        observations,
    };
    op::with_stream(&mut run.stream.clone(), || {
        executable.run(inputs.iter().map(|input| input.tensor()), notes)
    })
}
