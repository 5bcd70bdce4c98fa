//! The questions that rules ask about how a value is made.

use super::Editor;
use crate::actions::Call;
use crate::ir::{Node, ValueId};
use jarosite_base::{DType, Dim};
use jarosite_ops::catalog::reduce::Over;

impl Node {
    /// The inputs, if it calls the op of this name on so many.
    pub(crate) fn calling<const N: usize>(&self, name: &str) -> Option<[ValueId; N]> {
        let call = self.action.call().filter(|call| call.is(name))?;
        let count = self.inputs.len() - usize::from(call.takes_sizes);
        self.inputs[..count].try_into().ok()
    }

    /// Both orders of the inputs, if it calls the op of this name on two.
    pub(crate) fn either_way(&self, name: &str) -> impl Iterator<Item = [ValueId; 2]> + use<> {
        let inputs = self.calling(name).into_iter();
        inputs.flat_map(|[left, right]| [[left, right], [right, left]])
    }
}

impl Editor<'_> {
    /// A primitive is a call whose result is proved, and not guessed.
    fn primitive(&self, value: ValueId) -> Option<&Node> {
        let own = &self.graph.values[value];
        self.maker(value)
            .filter(|_| own.fact.is_some() && !own.is_guess)
    }

    /// The call and its inputs, if the primitive of this name makes the value.
    pub fn made_by<const N: usize>(
        &self,
        value: ValueId,
        name: &str,
    ) -> Option<(&Call, [ValueId; N])> {
        let node = self.primitive(value)?;
        Some((node.action.call()?, node.calling(name)?))
    }

    pub fn inputs_of<const N: usize>(&self, value: ValueId, name: &str) -> Option<[ValueId; N]> {
        self.made_by(value, name).map(|(_, inputs)| inputs)
    }

    /// Both orders of the inputs, if the primitive of this name makes the value of two.
    pub fn either_way(&self, value: ValueId, name: &str) -> impl Iterator<Item = [ValueId; 2]> {
        let node = self.primitive(value).into_iter();
        node.flat_map(move |node| node.either_way(name))
    }

    /// The value, if nothing else reads it, so that a fused op leaves no one needing it.
    pub fn if_private(&self, value: ValueId) -> Option<ValueId> {
        (self.reads(value) == 1).then_some(value)
    }

    /// The type of a value, if the fused kernels compute in it.
    pub fn float_type(&self, value: ValueId) -> Option<DType> {
        let dtype = self.graph.fact(value)?.dtype();
        matches!(dtype, DType::F32 | DType::F64).then_some(dtype)
    }

    /// Whether a number in the graph is `wanted`, as far as the type of a value can tell. Users
    /// write such numbers with 7 digits or so.
    pub fn is_close(&self, given: f64, wanted: f64, beside: ValueId) -> bool {
        let is_double = self.float_type(beside) == Some(DType::F64);
        (given - wanted).abs() <= wanted.abs() * if is_double { 1e-14 } else { 5e-7 }
    }

    /// What a reshape that cannot fail made the value of.
    pub fn before_reshape(&self, value: ValueId) -> Option<ValueId> {
        let [source] = self.inputs_of(value, "reshaped")?;
        let [before, after] = [source, value].map(|own| self.graph.fact(own));
        before?.count().is(after?.count()).then_some(source)
    }

    /// The input and the axis of a reduction over one axis, whose result has that axis with size 1.
    pub fn reduction(&self, value: ValueId, name: &str) -> Option<(ValueId, usize)> {
        let reduced = self.before_reshape(value).unwrap_or(value);
        let (call, [x]) = self.made_by(reduced, name)?;
        let (over, fact) = (
            call.reader().required::<Over>("axes").ok()?,
            self.graph.fact(x)?,
        );
        let &[axis] = &over.resolve(fact).ok()?[..] else {
            return None;
        };
        let kept = fact.dims_with(axis as usize, 1);
        Dim::all_same(self.graph.fact(value)?.dims(), &kept).then_some((x, axis as usize))
    }

    /// The base, if the value is that to this power.
    pub fn base_of(&self, value: ValueId, power: f64) -> Option<ValueId> {
        let names = [
            ("square", 2.0),
            ("cube", 3.0),
            ("sqrt", 0.5),
            ("rsqrt", -0.5),
            ("reciprocal", -1.0),
        ];
        let name = names.iter().find(|(_, own)| *own == power)?.0;
        let with = |name, number_at: usize, number: f64| {
            let inputs = self.inputs_of::<2>(value, name)?;
            (self.graph.number(inputs[number_at])? == number).then_some(inputs[1 - number_at])
        };
        let spelled_out = || match name {
            "square" => self
                .inputs_of(value, "multiply")
                .and_then(|[x, y]| (x == y).then_some(x)),
            "reciprocal" => with("divide", 0, 1.0).or_else(|| with("reversedivide", 1, 1.0)),
            "rsqrt" => self.base_of(self.base_of(value, -1.0)?, 0.5),
            _ => None,
        };
        let named = self.inputs_of(value, name).map(|[base]| base);
        named.or_else(|| with("Pow", 1, power)).or_else(spelled_out)
    }

    /// What the value is a multiple of, and the factor, if one step scales it by a number.
    pub fn scaled(&self, value: ValueId) -> Option<(ValueId, f64)> {
        let mut products = self.either_way(value, "multiply");
        let product = products.find_map(|[x, factor]| Some((x, self.graph.number(factor)?)));
        let (x, factor) = product.or_else(|| {
            let [x, divisor] = self.inputs_of(value, "divide")?;
            Some((x, 1.0 / self.graph.number(divisor)?))
        })?;
        let is_plain = factor.is_normal() && self.float_type(x) == Some(self.float_type(value)?);
        is_plain.then_some((x, factor))
    }
}
