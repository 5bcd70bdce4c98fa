//! Recognises GELU, by erf, by tanh or by a sigmoid, and swish, however their factors are grouped.

use super::Context;
use super::editor::Editor;
use crate::ir::{Graph, Node, ValueId};
use jarosite_base::Result;
use jarosite_ops::Tensor;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};
use std::iter::zip;

/// The coefficients of 1, x, x² and x³.
type Cubic = [f64; 4];

/// x times `factor` times (`offset` + `gate(argument(x))`).
struct Form {
    factor: f64,
    offset: f64,
    gate: &'static str,
    argument: Cubic,
    fused: fn(&Tensor) -> Result<Tensor>,
}

const TANH_SLOPE: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
/// No spelling of these is nested deeper.
const DEEPEST: usize = 6;

const FORMS: [Form; 5] = [
    Form {
        factor: 0.5,
        offset: 0.0,
        gate: "erfc",
        argument: [0.0, -FRAC_1_SQRT_2, 0.0, 0.0],
        fused: Tensor::exact_gelu,
    },
    Form {
        factor: 0.5,
        offset: 1.0,
        gate: "erf",
        argument: [0.0, FRAC_1_SQRT_2, 0.0, 0.0],
        fused: Tensor::exact_gelu,
    },
    Form {
        factor: 0.5,
        offset: 1.0,
        gate: "tanh",
        argument: [0.0, TANH_SLOPE, 0.0, TANH_SLOPE * 0.044715],
        fused: Tensor::precise_gelu,
    },
    Form {
        factor: 1.0,
        offset: 0.0,
        gate: "sigmoid",
        argument: [0.0, 1.702, 0.0, 0.0],
        fused: Tensor::gelu,
    },
    Form {
        factor: 1.0,
        offset: 0.0,
        gate: "sigmoid",
        argument: [0.0, 1.0, 0.0, 0.0],
        fused: Tensor::swish,
    },
];

pub fn apply(graph: &mut Graph, _: &Context) -> Result<()> {
    Editor::rewrite(graph, |editor, node| match recognised(editor, node) {
        Some((x, form)) => editor.replace(node, &[x], |x| (form.fused)(&x[0])),
        None => Ok(None),
    })
}

fn recognised(editor: &Editor, node: &Node) -> Option<(ValueId, &'static Form)> {
    let (inputs, factor) = match (node.calling("multiply"), node.calling("divide")) {
        (Some([left, right]), _) => (vec![left, right], 1.0),
        (_, Some([x, divisor])) => (vec![x], 1.0 / editor.graph.number(divisor)?),
        _ => return None,
    };
    // x may be a product itself, so the factors are tried at each depth.
    let mut product = (inputs, factor);
    for _ in 0..DEEPEST {
        let found = match product {
            (ref factors, factor) if factors.len() == 2 => FORMS.iter().find_map(|form| {
                let [left, right] = [factors[0], factors[1]];
                let mut orders = [[left, right], [right, left]].into_iter();
                let [x, _] = orders.find(|&[x, gate]| form.is(editor, x, gate, factor))?;
                Some((x, form))
            }),
            _ => None,
        };
        if found.is_some() {
            return found;
        }
        product = opened(editor, product)?;
    }
    None
}

/// Takes one number out of the factors, or splits one that nothing else reads.
fn opened(
    editor: &Editor,
    (mut factors, number): (Vec<ValueId>, f64),
) -> Option<(Vec<ValueId>, f64)> {
    for place in 0..factors.len() {
        if let Some(own) = editor.graph.number(factors[place]) {
            factors.remove(place);
            return Some((factors, number * own));
        }
        let Some(private) = editor.if_private(factors[place]) else {
            continue;
        };
        if let Some((x, own)) = editor.scaled(private) {
            factors[place] = x;
            return Some((factors, number * own));
        }
        if let Some(both) = editor.inputs_of::<2>(private, "multiply") {
            factors.splice(place..=place, both);
            return Some((factors, number));
        }
    }
    None
}

impl Form {
    fn is(&self, editor: &Editor, x: ValueId, shifted: ValueId, factor: f64) -> bool {
        let argument = || {
            editor.float_type(x)?;
            let is_offset =
                |&[_, offset]: &[ValueId; 2]| editor.graph.number(offset) == Some(self.offset);
            let gate = match self.offset {
                0.0 => shifted,
                _ => editor
                    .either_way(editor.if_private(shifted)?, "add")
                    .find(is_offset)?[0],
            };
            let [argument] = editor.inputs_of(editor.if_private(gate)?, self.gate)?;
            cubic(editor, argument, x, DEEPEST)
        };
        let is_close = |(given, wanted)| editor.is_close(given, wanted, x);
        is_close((factor, self.factor))
            && argument().is_some_and(|given| zip(given, self.argument).all(is_close))
    }
}

/// The value as a polynomial of x.
fn cubic(editor: &Editor, value: ValueId, x: ValueId, depth: usize) -> Option<Cubic> {
    if value == x {
        return Some([0.0, 1.0, 0.0, 0.0]);
    }
    if let Some(number) = editor.graph.number(value) {
        return Some([number, 0.0, 0.0, 0.0]);
    }
    let of = |part: ValueId| cubic(editor, part, x, depth.checked_sub(1)?);
    if let Some((part, factor)) = editor.scaled(value) {
        return Some(of(part)?.map(|coefficient| coefficient * factor));
    }
    if let Some([part]) = editor.inputs_of(value, "neg") {
        return Some(of(part)?.map(|coefficient| -coefficient));
    }
    if let Some([left, right]) = editor.inputs_of(value, "add") {
        let (left, right) = (of(left)?, of(right)?);
        return Some(std::array::from_fn(|power| left[power] + right[power]));
    }
    if let Some([left, right]) = editor.inputs_of(value, "multiply") {
        return times(of(left)?, of(right)?);
    }
    if let Some(base) = editor.base_of(value, 2.0) {
        return times(of(base)?, of(base)?);
    }
    let base = of(editor.base_of(value, 3.0)?)?;
    times(times(base, base)?, base)
}

fn times(left: Cubic, right: Cubic) -> Option<Cubic> {
    let mut product = [0.0; 7];
    for (own, left) in left.iter().enumerate() {
        for (other, right) in right.iter().enumerate() {
            product[own + other] += left * right;
        }
    }
    let (cubic, higher) = product.split_first_chunk()?;
    higher.iter().all(|term| *term == 0.0).then_some(*cubic)
}
