//! What a node can do.

mod call;
mod cell;
mod chain;
mod datum;
mod layer;
mod list;
mod sizes;

pub use call::{Call, Composed};
pub use cell::{CellOp, check_fit};
pub use list::ListOp;

pub(crate) use cell::Cells;
pub(crate) use chain::Chain;
pub(crate) use datum::Datum;
pub(crate) use layer::{Layer, Weights};
pub(crate) use sizes::{Formula, Sizes};

use crate::key::Key;
use jarosite_base::Result;
use jarosite_ops::Tensor;
use jarosite_ops::op::{Effect, Outputs};
use std::fmt;
use std::sync::Arc;

/// A *token* is a value that is only alive or dead. It says whether a branch is taken.
#[derive(Clone)]
pub enum Action {
    /// An op of the table.
    Call(Arc<Call>),
    /// A front end's op, said in ops of the table.
    Composed(Arc<Composed>),
    Cell(CellOp),
    List(ListOp),
    /// Takes a predicate, and gives a token that is alive if it is false and one if it is true.
    Branch,
    /// Gives a token that is alive if all that it takes are.
    Both,
    /// Takes pairs of a token and a value. Gives the first value whose token is alive, its place,
    /// and a token that says whether there was one.
    Choose,
    /// Takes the first value of each variable of a loop, and gives its value in this round.
    LoopStart,
    /// Takes a token for another round, the next value of so many variables, and then a token and a
    /// value for each result. Gives each such pair as it last was with its token alive.
    LoopEnd(usize),
    Sizes(Arc<Sizes>),
    Layer(Arc<Layer>),
    Chain(Arc<Chain>),
}

impl Action {
    pub(crate) fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Whether it takes and gives tensors alone, and keeps no state.
    pub(crate) fn is_on_tensors(&self) -> bool {
        matches!(
            self,
            Self::Call(_) | Self::Composed(_) | Self::Sizes(_) | Self::Layer(_) | Self::Chain(_)
        )
    }

    /// Runs an action that is on tensors.
    pub(crate) fn compute(&self, inputs: &[Tensor]) -> Result<Outputs> {
        let one = |result: Tensor| Outputs::from_buf([result]);
        match self {
            Self::Call(call) => call.run(inputs),
            Self::Composed(composed) => (composed.body)(inputs).map(Outputs::from_vec),
            Self::Sizes(sizes) => sizes.run(inputs).map(one),
            Self::Layer(layer) => layer.run(inputs).map(one),
            Self::Chain(chain) => chain.run(inputs, None).map(one),
            _ => unreachable!("the executor runs `{self}` itself"),
        }
    }

    pub(crate) fn effect(&self) -> Effect {
        match self {
            Self::Call(call) => call.op.effect(),
            Self::Composed(composed) => composed.effect,
            Self::Cell(_) | Self::List(_) | Self::LoopStart | Self::LoopEnd(_) => Effect::Checks,
            _ => Effect::Pure,
        }
    }

    /// Actions with one key give equal results for equal inputs. `None` promises nothing.
    pub(crate) fn key(&self) -> Option<Key> {
        match self {
            _ if self.effect() != Effect::Pure => None,
            Self::Call(call) => Some(call.key()),
            Self::Composed(composed) => Some(Key::of(("composed", composed.identity))),
            Self::Sizes(sizes) => Some(Key::of(sizes)),
            Self::Branch | Self::Both => Some(Key::of(self.to_string())),
            _ => None,
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Call(call) => f.write_str(call.op.name),
            Self::Composed(composed) => f.write_str(composed.name),
            Self::Cell(op) => write!(f, "{op}"),
            Self::List(op) => write!(f, "{op}"),
            Self::Branch => f.write_str("branch"),
            Self::Both => f.write_str("both"),
            Self::Choose => f.write_str("choose"),
            Self::LoopStart => f.write_str("loop"),
            Self::LoopEnd(_) => f.write_str("repeat"),
            Self::Sizes(_) => f.write_str("sizes"),
            Self::Layer(layer) => write!(f, "{layer}"),
            Self::Chain(chain) => write!(f, "{chain}"),
        }
    }
}
