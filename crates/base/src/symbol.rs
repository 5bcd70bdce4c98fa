//! The symbols that stand for sizes while a graph is compiled.
//!
//! A symbolic [`Dim`] is a number into a table that lives on one thread, for one compilation. Equal
//! formulas get one number, so sizes with the same bits are equal in every run.
//!
//! Shape rules are plain functions, and one may branch on a size. What it records then holds only
//! for some sizes. So each question that a symbol cannot answer is noted as a *guess*, and the
//! compiler does not keep the recording of a rule that guessed.

use crate::Dim;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// Far from every size, from -1, and from the codes that ops take among their integers.
const FIRST: usize = 0xA5C3_9E17_0000_0000;
/// A formula with more parts is given up for an unknown size.
const MOST_PARTS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// Follows from no other size.
    Free,
    Sum,
    Difference,
    Product,
    Quotient,
    Broadcast,
}

/// What a symbol stands for.
#[derive(Clone)]
pub struct Term {
    pub operator: Operator,
    pub operands: Vec<Dim>,
    parts: usize,
}

#[derive(Default)]
struct Table {
    terms: Vec<Term>,
    numbers: HashMap<(Operator, Vec<i64>), usize>,
}

thread_local! {
    static TABLE: RefCell<Option<Table>> = const { RefCell::new(None) };
    static GUESSED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `body` with a table of its own. Its symbols mean nothing afterwards.
pub fn scope<R>(body: impl FnOnce() -> R) -> R {
    struct Outer(Option<Table>);

    impl Drop for Outer {
        fn drop(&mut self) {
            TABLE.set(self.0.take());
        }
    }

    let _outer = Outer(TABLE.replace(Some(Table::default())));
    body()
}

/// A new free symbol. Outside a [`scope`] it is an unknown size.
pub fn fresh() -> Dim {
    TABLE.with_borrow_mut(|table| {
        table.as_mut().map_or(Dim::UNKNOWN, |table| {
            table.terms.push(Term {
                operator: Operator::Free,
                operands: Vec::new(),
                parts: 1,
            });
            Dim::from_word((FIRST + table.terms.len() - 1) as i64)
        })
    })
}

pub(crate) fn number(dim: Dim) -> usize {
    (dim.word() as usize).wrapping_sub(FIRST)
}

/// `None` for a size that is no symbol of this thread's table.
pub fn term(dim: Dim) -> Option<Term> {
    TABLE.with_borrow(|table| table.as_ref()?.terms.get(number(dim)).cloned())
}

/// The symbol for a formula whose operands are sizes or symbols.
pub(crate) fn intern(operator: Operator, operands: Vec<Dim>) -> Dim {
    let parts_of = |dim: &Dim| term(*dim).map_or(1, |term| term.parts);
    let parts = 1 + operands.iter().map(parts_of).sum::<usize>();
    TABLE.with_borrow_mut(|table| {
        let Some(Table { terms, numbers }) = table.as_mut().filter(|_| parts <= MOST_PARTS) else {
            note_guess();
            return Dim::UNKNOWN;
        };
        let words = operands.iter().map(|dim| dim.word()).collect();
        let number = *numbers.entry((operator, words)).or_insert_with(|| {
            terms.push(Term {
                operator,
                operands,
                parts,
            });
            terms.len() - 1
        });
        Dim::from_word((FIRST + number) as i64)
    })
}

/// The operands of a size under an operator that may be regrouped: itself, unless it is such a term.
pub(crate) fn flattened(dim: Dim, operator: Operator) -> Vec<Dim> {
    match term(dim) {
        Some(term) if term.operator == operator => term.operands,
        _ => vec![dim],
    }
}

/// Says that something was decided without a size or a value that a run will have.
#[cold]
pub fn note_guess() {
    GUESSED.set(true);
}

/// Sets whether a guess has been made, and returns what held before.
pub fn replace_guessed(has_guessed: bool) -> bool {
    GUESSED.replace(has_guessed)
}
