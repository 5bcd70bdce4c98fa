//! Shape folding: arithmetic on the sizes of tensors becomes formulas of symbols.

use super::Editor;
use crate::actions::{Action, Call, Formula, Sizes};
use crate::ir::{LARGEST_SETTING, ValueId};
use jarosite_base::symbol::{self, Operator};
use jarosite_base::{DType, Dim, Result};
use jarosite_ops::{Spec, Tensor};
use std::iter::zip;
use std::sync::Arc;

fn may_hold_sizes(x: &Tensor) -> bool {
    matches!(x.dtype(), DType::I32 | DType::I64 | DType::Bool)
        && x.count()
            .known()
            .is_some_and(|count| count <= LARGEST_SETTING)
}

/// The elements of a small tensor of integers, in its shape, as numbers and the words of symbols.
fn spelled(x: &Tensor) -> Option<Tensor> {
    let sizes = x.sizes().ok().filter(|_| may_hold_sizes(x))?;
    match x.symbolic_words() {
        Some(words) => Tensor::from_values(sizes, words).ok(),
        None => Tensor::from_values(sizes, &x.values::<i64>().ok()?).ok(),
    }
}

/// `None` if an element is negative.
fn sizes_in(words: &Tensor, dims: &[Dim]) -> Option<Vec<Dim>> {
    let words = words.broadcast(dims).ok()?.values::<i64>().ok()?;
    words.iter().map(|&word| Dim::checked(word).ok()).collect()
}

impl Editor<'_> {
    /// The elements of a primitive's result, if they follow from sizes alone.
    pub(super) fn words_of(
        &self,
        call: &Call,
        inputs: &[ValueId],
        result: &Tensor,
    ) -> Option<Vec<i64>> {
        if let Some(words) = result.symbolic_words() {
            return Some(words.to_vec());
        }
        let facts = self.facts(inputs).filter(|_| may_hold_sizes(result))?;
        facts.iter().find(|fact| fact.symbolic_words().is_some())?;
        let words = facts.iter().map(spelled).collect::<Option<Vec<_>>>()?;
        let pairwise = |combine: fn(Dim, Dim) -> Dim| {
            let [left, right] = [0, 1].map(|side| sizes_in(&words[side], result.dims()));
            Some(
                zip(left?, right?)
                    .map(|(left, right)| combine(left, right))
                    .collect(),
            )
        };
        let is_divisor = |x: &Tensor| {
            x.values::<i64>()
                .is_ok_and(|all| all.iter().all(|y| *y > 0))
        };
        let sizes: Vec<Dim> = match call.op.name {
            "to" if result.dtype() == DType::Bool => return None,
            "pick" if facts[2].symbolic_words().is_some() => return None,
            // No size is negative, which is what exporters ask before they expand.
            "equals" => {
                let [left, right] =
                    [0, 1].map(|side| words[side].broadcast(result.dims())?.values::<i64>());
                let is_equal = |(&left, &right): (&i64, &i64)| {
                    let is_open = |word: i64| Dim::checked(word).is_ok_and(Dim::is_symbol);
                    let are_sizes = Dim::checked(left).is_ok() && Dim::checked(right).is_ok();
                    (left == right || !are_sizes || !(is_open(left) || is_open(right)))
                        .then_some((left == right).into())
                };
                return zip(&*left.ok()?, &*right.ok()?).map(is_equal).collect();
            }
            "to" => return Some(words[0].values().ok()?.to_vec()),
            "take" if facts[1].symbolic_words().is_some() => return None,
            "take" | "pick" | "reshaped" | "sliced" | "joined" | "broadcast" | "reversed_along" => {
                return Some(call.run(&words).ok()?[0].values().ok()?.to_vec());
            }
            "add" => pairwise(|left, right| left + right)?,
            "multiply" => pairwise(|left, right| left * right)?,
            "floordiv" | "divide" if is_divisor(&facts[1]) => pairwise(|left, right| left / right)?,
            "reduce_prod" if result.count().is(1) => {
                vec![Dim::product(&sizes_in(&words[0], words[0].dims())?)]
            }
            _ => return None,
        };
        let word = |size: &Dim| (!size.is(Dim::UNKNOWN)).then(|| size.word());
        sizes.iter().map(word).collect()
    }

    /// Adds a tensor with these elements. `None` if a symbol has no home at hand.
    pub(super) fn add_sizes(&mut self, spec: Spec, words: &[i64]) -> Result<Option<ValueId>> {
        let mut homes = Vec::new();
        let formula = |&word: &i64| match Dim::checked(word) {
            Ok(size) => self.formula(size, &mut homes),
            Err(_) => Some(Formula::Number(word)),
        };
        let Some(formulas) = words.iter().map(formula).collect() else {
            return Ok(None);
        };
        let action = Action::Sizes(Arc::new(Sizes {
            dtype: spec.dtype,
            sizes: Dim::sizes(&spec.dims)?.to_vec(),
            formulas,
        }));
        if let Some(constants) = self.fold(&action, &homes)? {
            return Ok(Some(constants[0]));
        }
        let value = self.add(action, &homes, 1)[0];
        self.graph.describe(value, Tensor::symbolic(spec, words));
        Ok(Some(value))
    }

    /// Whether a node that is added now can be told a size.
    pub(super) fn can_tell(&self, size: Dim) -> bool {
        self.formula(size, &mut Vec::new()).is_some()
    }

    /// Adds the values whose axes it reads to `homes`.
    fn formula(&self, size: Dim, homes: &mut Vec<ValueId>) -> Option<Formula> {
        if size.is_number() {
            return Some(Formula::Number(size.word()));
        }
        let term = symbol::term(size)?;
        if term.operator != Operator::Free {
            let operands = term.operands.iter().map(|size| self.formula(*size, homes));
            return Some(Formula::Apply(
                term.operator,
                operands.collect::<Option<_>>()?,
            ));
        }
        let (home, axis) = *self.graph.homes.get(&size.word())?;
        let home = Some(self.current(home)).filter(|home| self.is_available(*home))?;
        let input = homes
            .iter()
            .position(|own| *own == home)
            .unwrap_or_else(|| {
                homes.push(home);
                homes.len() - 1
            });
        Some(Formula::Axis { input, axis })
    }
}
