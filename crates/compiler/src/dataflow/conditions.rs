//! When a vertex runs: the tokens that must all be alive.
//!
//! Keeping them as a set shows where two branches meet again, so that what follows needs no guard.

use crate::actions::Action;
use crate::ir::{ALWAYS, Graph, ValueId};
use std::collections::HashMap;
use std::rc::Rc;

/// Ascending.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Conditions(Rc<[ValueId]>);

impl Conditions {
    pub fn all<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let tokens = parts.into_iter().flat_map(|part| part.0.iter().copied());
        let mut tokens: Vec<_> = tokens.collect();
        tokens.sort_unstable();
        tokens.dedup();
        Self(tokens.into())
    }

    pub fn and(&self, token: ValueId) -> Self {
        Self::all([self, &Self(Rc::new([token]))])
    }

    /// Whether all were made before a value.
    pub fn precede(&self, value: ValueId) -> bool {
        self.0.iter().all(|token| *token < value)
    }
}

/// The nodes that compute tokens, each made once.
#[derive(Default)]
pub struct Tokens {
    joined: HashMap<Conditions, ValueId>,
    branches: HashMap<(ValueId, Conditions), [ValueId; 2]>,
    /// For each side of a branch, the other.
    opposites: HashMap<ValueId, ValueId>,
}

fn add_under(
    graph: &mut Graph,
    guard: ValueId,
    action: Action,
    inputs: &[ValueId],
    outputs: usize,
) -> Vec<ValueId> {
    let outer = std::mem::replace(&mut graph.place.guard, guard);
    let outputs = graph.add(action, inputs, outputs);
    graph.place.guard = outer;
    outputs
}

impl Tokens {
    /// One token that is alive when the conditions hold.
    pub fn of(&mut self, graph: &mut Graph, conditions: &Conditions) -> ValueId {
        match conditions.0[..] {
            [] => ALWAYS,
            [only] => only,
            ref all => *(self.joined.entry(conditions.clone()))
                .or_insert_with(|| add_under(graph, ALWAYS, Action::Both, all, 1)[0]),
        }
    }

    /// The tokens for false and for true, of a predicate that is alive under these conditions.
    pub fn branch(
        &mut self,
        graph: &mut Graph,
        predicate: ValueId,
        conditions: &Conditions,
    ) -> [ValueId; 2] {
        let guard = self.of(graph, conditions);
        let entry = self.branches.entry((predicate, conditions.clone()));
        *entry.or_insert_with(|| {
            let sides = add_under(graph, guard, Action::Branch, &[predicate], 2);
            self.opposites
                .extend([(sides[0], sides[1]), (sides[1], sides[0])]);
            [sides[0], sides[1]]
        })
    }

    /// The conditions that all alternatives have, and whether those are enough for one to hold.
    pub fn shared_by(&self, alternatives: &[Conditions]) -> (Conditions, bool) {
        let is_shared = |token: &ValueId| {
            let mut all = alternatives.iter();
            all.all(|own| own.0.binary_search(token).is_ok())
        };
        let tokens = alternatives.first().map_or(&[][..], |first| &first.0);
        let common = Conditions(tokens.iter().copied().filter(is_shared).collect());
        let further = |own: &Conditions| {
            let token = own.0.iter().copied().find(|token| !is_shared(token));
            token.filter(|_| own.0.len() == common.0.len() + 1)
        };
        let sides: Vec<_> = alternatives.iter().filter_map(further).collect();
        let has_opposite = |side| {
            self.opposites
                .get(side)
                .is_some_and(|other| sides.contains(other))
        };
        let is_enough = alternatives.contains(&common) || sides.iter().any(has_opposite);
        (common, is_enough)
    }
}
