//! What an op is, and the ways to use one: run it, ask for its shapes, or record it.

mod arguments;
mod context;
mod dispatch;
mod infer;
mod kernel;
mod offer;
mod row;
mod table;
mod tape;

pub use arguments::{Args, Argument, Flag, Kind, OwnedArgs, Parameter, Reader};
pub use context::{current_stream, is_dry_run, with_stream};
pub use infer::{Inferred, Known, infer};
pub use row::Formula;
pub use table::{Entry, Listing, by_index, entries, find};
pub use tape::{Backward, Gradients, Node, Recording};

pub(crate) use arguments::choice;
pub(crate) use context::{is_eager, is_only_recording, next_stream, switch_stream};
pub(crate) use kernel::{elementwise, kernel, kernels, view};
pub(crate) use offer::callers_output;
pub(crate) use row::{Row, call_row};
pub(crate) use tape::{begin_node, end_node, trace};

use crate::tensor::Tensor;
use jarosite_base::Result;
use smallvec::SmallVec;

/// Every declaration adds itself here.
#[allow(unsafe_code)]
#[linkme::distributed_slice]
pub(crate) static OPS: [Op];

pub type Outputs = SmallVec<[Tensor; 1]>;

/// What an op does besides giving a function of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    /// It draws from the stream, or sets it.
    Random,
    /// It is called to fail or to print, so it runs even if nothing reads its result.
    Checks,
}

/// One op, as `#[op]` or `#[row]` declared it. Lists of names are separated by spaces.
pub struct Op {
    pub name: &'static str,
    /// Other names that carry this name's hash.
    pub(crate) aliases: &'static str,
    /// Other ops of ND4J that are the same function: `name`, or `alias=name`.
    pub(crate) twins: &'static str,
    /// ND4J's numbered ops that are this function, as `FAMILY/number`.
    pub(crate) legacy: &'static str,
    /// Whether ND4J has no custom op of this name.
    pub(crate) internal: bool,
    /// Whether the body is one elementwise step, which may then write over its inputs.
    pub(crate) in_place: bool,
    /// Whether ND4J defines it to write to its inputs, so that copies of them go stale.
    pub changes_inputs: bool,
    pub(crate) effect: Effect,
    /// For a derived `_bp` op, the op that it is the gradient of.
    pub forward: Option<&'static Op>,
    pub parameters: &'static [Parameter],
    /// `None` if the count depends on the call.
    pub outputs: Option<usize>,
    pub(crate) row: Option<Row>,
    pub(crate) body: fn(Args) -> Result<Outputs>,
    pub(crate) gradient: Option<fn(&Backward) -> Result<Gradients>>,
}

impl Op {
    /// A derived gradient repeats its forward op, and so has that one's effect.
    pub fn effect(&self) -> Effect {
        self.forward.unwrap_or(self).effect
    }

    pub(crate) const fn derived(
        name: &'static str,
        aliases: &'static str,
        forward: &'static Op,
        body: fn(Args) -> Result<Outputs>,
    ) -> Op {
        Op {
            name,
            aliases,
            twins: "",
            legacy: "",
            internal: false,
            in_place: false,
            changes_inputs: false,
            effect: Effect::Pure,
            forward: Some(forward),
            parameters: &[],
            outputs: None,
            row: None,
            body,
            gradient: None,
        }
    }
}

/// What an op's function may return.
pub(crate) trait Results {
    const COUNT: Option<usize>;
    fn as_mut_list(&mut self) -> &mut [Tensor];
    fn into_list(self) -> Outputs;
}

impl Results for Tensor {
    const COUNT: Option<usize> = Some(1);

    fn as_mut_list(&mut self) -> &mut [Tensor] {
        std::slice::from_mut(self)
    }

    fn into_list(self) -> Outputs {
        Outputs::from_buf([self])
    }
}

impl<const N: usize> Results for [Tensor; N] {
    const COUNT: Option<usize> = Some(N);

    fn as_mut_list(&mut self) -> &mut [Tensor] {
        self
    }

    fn into_list(self) -> Outputs {
        self.into_iter().collect()
    }
}

impl Results for Vec<Tensor> {
    const COUNT: Option<usize> = None;

    fn as_mut_list(&mut self) -> &mut [Tensor] {
        self
    }

    fn into_list(self) -> Outputs {
        Outputs::from_vec(self)
    }
}

/// Lets `#[op]` count the outputs of a function from its return type.
pub(crate) trait Returned {
    const COUNT: Option<usize>;
}

impl<R: Results> Returned for Result<R> {
    const COUNT: Option<usize> = R::COUNT;
}
