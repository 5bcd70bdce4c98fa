//! ONNX's ops, each said in those of the engine.
//!
//! A signature is the number of inputs, as `2`, `1-3` or `1+`, and then the attributes that the op
//! honours. A node with any other is refused.

mod attention;
mod classical;
mod convolution;
mod elementwise;
mod indexing;
mod losses;
mod microsoft;
mod normalization;
mod pooling;
mod quantized;
mod recurrent;
mod reductions;
mod resampling;
mod shapes;
mod signal;
mod support_vectors;
mod trees;
mod window;

use super::call::{Call, Settings, unsupported};
use jarosite_base::{Result, ensure};
use jarosite_ops::Tensor;
use once_cell::sync::Lazy;
use std::collections::BTreeMap;

pub type Compute = Box<dyn Fn(&Call) -> Result<Vec<Tensor>> + Send + Sync>;

#[derive(Clone, Copy)]
pub enum Meaning {
    One(fn(&Call) -> Result<Tensor>),
    Many(fn(&Call) -> Result<Vec<Tensor>>),
    /// For an op whose attributes are a model of their own, which is checked and arranged once.
    Prepared(fn(&Settings) -> Result<Compute>),
    /// The translator knows it by name.
    Structural,
}

pub struct Definition {
    pub name: &'static str,
    signature: &'static str,
    pub meaning: Meaning,
}

#[derive(Default)]
struct Catalog(BTreeMap<&'static str, Definition>);

impl Catalog {
    /// `names` are separated by spaces, and start with their domains.
    fn add(&mut self, names: &'static str, signature: &'static str, meaning: Meaning) {
        for name in names.split(' ') {
            let definition = Definition {
                name,
                signature,
                meaning,
            };
            assert!(
                self.0.insert(name, definition).is_none(),
                "{name} is declared twice"
            );
        }
    }

    fn one(
        &mut self,
        names: &'static str,
        signature: &'static str,
        compute: fn(&Call) -> Result<Tensor>,
    ) {
        self.add(names, signature, Meaning::One(compute));
    }

    fn many(
        &mut self,
        names: &'static str,
        signature: &'static str,
        compute: fn(&Call) -> Result<Vec<Tensor>>,
    ) {
        self.add(names, signature, Meaning::Many(compute));
    }
}

fn structural(ops: &mut Catalog) {
    let values = "0 value value_float value_floats value_int value_ints value_string value_strings";
    let scans = "1+ body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes \
                 scan_output_directions directions";
    for (names, signature) in [
        ("Constant", values),
        ("Identity Optional OptionalGetElement", "1 type"),
        ("OptionalHasElement", "0-1"),
        ("If", "1 then_branch else_branch"),
        ("Loop", "0+ body"),
        ("Scan", scans),
        ("SequenceMap", "1+ body"),
        ("SequenceEmpty", "0 dtype"),
        ("SequenceConstruct", "1+"),
        ("SequenceLength", "1"),
        ("SequenceAt", "2"),
        ("SequenceInsert", "2-3"),
        ("SequenceErase", "1-2"),
        ("ConcatFromSequence", "1 axis new_axis"),
        ("SplitToSequence", "1-2 axis keepdims"),
    ] {
        ops.add(names, signature, Meaning::Structural);
    }
}

static CATALOG: Lazy<Catalog> = Lazy::new(|| {
    let mut catalog = Catalog::default();
    for declare in [
        structural,
        attention::declare,
        classical::declare,
        convolution::declare,
        elementwise::declare,
        indexing::declare,
        losses::declare,
        microsoft::declare,
        normalization::declare,
        pooling::declare,
        quantized::declare,
        recurrent::declare,
        reductions::declare,
        resampling::declare,
        shapes::declare,
        signal::declare,
        support_vectors::declare,
        trees::declare,
    ] {
        declare(&mut catalog);
    }
    catalog
});

pub fn full_name(domain: &str, op: &str) -> String {
    if domain.is_empty() {
        op.into()
    } else {
        format!("{domain}.{op}")
    }
}

pub fn find(domain: &str, op: &str) -> Option<&'static Definition> {
    CATALOG.0.get(&*full_name(domain, op))
}

/// The names of the ops that a model can hold, with their domains, in order.
pub fn op_names() -> impl ExactSizeIterator<Item = &'static str> {
    CATALOG.0.keys().copied()
}

impl Definition {
    pub fn check<T>(&self, inputs: &[Option<T>], settings: &Settings) -> Result<()> {
        let mut words = self.signature.split_whitespace();
        let counts = words.next().expect("a signature starts with a count");
        let (least, most) = counts.split_once(['-', '+']).unwrap_or((counts, counts));
        let (least, most) = (
            least.parse().expect("it is a number"),
            most.parse().unwrap_or(usize::MAX),
        );
        let given = inputs
            .iter()
            .rposition(Option::is_some)
            .map_or(0, |last| last + 1);
        ensure!(
            (least..=most).contains(&given) && inputs[..least].iter().all(Option::is_some),
            "wanted {counts} inputs, got {}",
            inputs.iter().flatten().count()
        );
        let mut names = settings.attributes.keys();
        match names.find(|name| !name.starts_with('_') && !words.clone().any(|own| own == *name)) {
            Some(name) => Err(unsupported(format_args!("the attribute `{name}`"))),
            None => Ok(()),
        }
    }

    pub fn prepare(&self, settings: &Settings) -> Result<Compute> {
        match self.meaning {
            Meaning::One(compute) => Ok(Box::new(move |call| Ok(vec![compute(call)?]))),
            Meaning::Many(compute) => Ok(Box::new(compute)),
            Meaning::Prepared(prepare) => prepare(settings),
            Meaning::Structural => unreachable!("{} is no function of tensors", self.name),
        }
    }
}
