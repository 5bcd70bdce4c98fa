//! Lets kernels write straight into the caller's outputs, which spares the dispatcher a copy.
//!
//! A composed op runs several kernels, and none knows that it makes the result. So the first whose
//! output fits takes the offer. An intermediate that does is harmless: an output is taken once,
//! overlaps no input, and gets the true result last. For large outputs, where that last copy is
//! dear, each thread remembers which kernel made the result the time before.

use super::Op;
use jarosite_base::layout::same_sizes;
use jarosite_base::{DType, Result};
use jarosite_kernels::{Array, Output};
use std::cell::RefCell;

/// The fewest elements for which remembering pays.
const LEAST_REMEMBERED: usize = 4096;
const SLOTS: usize = 251;

struct Offer {
    output: Array,
    /// Whether a kernel may still take it to write in.
    is_open: bool,
    /// Where its turn is remembered.
    slot: Option<usize>,
    /// For one with a slot, the addresses of the outputs that fitted, in order.
    candidates: Vec<usize>,
}

struct Offers {
    current: Vec<Offer>,
    /// How many fitting kernels to pass over. Outputs that share a slot only cost each other a copy.
    turns: [u16; SLOTS],
}

thread_local! {
    static OFFERS: RefCell<Offers> = const {
        RefCell::new(Offers { current: Vec::new(), turns: [0; SLOTS] })
    };
}

/// Withdraws the offers when a call ends, also by a panic.
pub(super) struct Offered {
    remembers: bool,
}

impl Offered {
    #[inline]
    pub fn new(op: &Op, outputs: &[Output], is_open: impl Fn(&Array) -> bool) -> Self {
        let mut remembers = false;
        OFFERS.with_borrow_mut(|offers| {
            for (position, output) in outputs.iter().enumerate() {
                // A kernel may round otherwise for another layout, so only dense outputs change hands.
                let slot = (output.len() >= LEAST_REMEMBERED && output.layout().is_dense())
                    .then(|| (std::ptr::from_ref(op).addr() + output.len() * 8 + position) % SLOTS);
                remembers |= slot.is_some();
                offers.current.push(Offer {
                    output: Array::clone(output),
                    is_open: is_open(output),
                    slot,
                    candidates: Vec::new(),
                });
            }
        });
        Self { remembers }
    }

    /// Notes which kernels made the results.
    #[inline]
    pub fn settle<'a>(self, results: impl Iterator<Item = Result<&'a Array>>) {
        if !self.remembers {
            return;
        }
        OFFERS.with_borrow_mut(|Offers { current, turns }| {
            for (offer, result) in current.iter().zip(results) {
                let (Some(slot), Ok(result)) = (offer.slot, result) else {
                    continue;
                };
                let made_it = |&address: &usize| address == result.first().addr();
                let turn = offer.candidates.iter().rposition(made_it);
                turns[slot] = turn
                    .filter(|_| result.layout().is_dense())
                    .unwrap_or(usize::MAX) as u16;
            }
        });
    }
}

impl Drop for Offered {
    #[inline]
    fn drop(&mut self) {
        OFFERS.with_borrow_mut(|offers| offers.current.clear());
    }
}

/// One of the caller's outputs from `position` on, if it fits and its turn has come, or a new one.
pub(super) fn output_for(dtype: DType, sizes: &[usize], position: usize) -> Result<Output> {
    OFFERS.with_borrow_mut(|Offers { current, turns }| {
        let offers = current.get_mut(position..).unwrap_or_default();
        let fits = |offer: &Offer| {
            offer.output.dtype() == dtype && same_sizes(offer.output.sizes(), sizes)
        };
        let is_due = |offer: &Offer| {
            offer
                .slot
                .is_none_or(|slot| offer.candidates.len() >= turns[slot].into())
        };
        let taken = offers
            .iter_mut()
            .find(|offer| offer.is_open && fits(offer) && is_due(offer));
        let output = match taken {
            Some(offer) => {
                offer.is_open = false;
                offer.output.clone().into_output()
            }
            None => Output::new(dtype, sizes)?,
        };
        for offer in offers {
            if offer.slot.is_some() && fits(offer) {
                offer.candidates.push(output.first().addr());
            }
        }
        Ok(output)
    })
}

/// The caller's first output, for an op that ND4J defines to add to what is there.
pub fn callers_output() -> Option<Array> {
    OFFERS.with_borrow(|offers| offers.current.first().map(|offer| offer.output.clone()))
}
