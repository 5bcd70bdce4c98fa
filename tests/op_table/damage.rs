//! Seeded random mistakes in a call: of counts, ranks, sizes, types, layouts and values.

use jarosite::op::OwnedArgs;
use jarosite::{Array, DType, Output, Result, Tensor};
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A size is small, or else so large that no machine can try to hold it.
const INTEGERS: [i64; 13] = [
    i64::MIN,
    -(1 << 48),
    -7,
    -2,
    -1,
    0,
    1,
    2,
    3,
    40,
    1 << 48,
    1 << 62,
    i64::MAX,
];
const FLOATS: [f64; 9] = [
    f64::NEG_INFINITY,
    -1e30,
    -1.0,
    0.0,
    0.5,
    3.0,
    1e30,
    f64::INFINITY,
    f64::NAN,
];

pub struct Dice(DefaultHasher);

impl Dice {
    /// `FUZZ_SEED` gives other throws.
    pub fn new(seed: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (seed, env::var("FUZZ_SEED").ok()).hash(&mut hasher);
        Self(hasher)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.write_u8(1);
        self.0.finish() as usize % bound
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn integer(&mut self) -> i64 {
        self.pick(&INTEGERS)
    }

    /// Drops, adds or replaces one item of a list.
    pub fn edit<T>(&mut self, list: &mut Vec<T>, item: T) {
        let position = self.below(list.len() + 1);
        match self.below(6) {
            _ if position == list.len() => list.push(item),
            0 => drop(list.remove(position)),
            1 => list.insert(position, item),
            _ => list[position] = item,
        }
    }

    /// Gives zeros like a tensor, but perhaps of another rank, size or type.
    pub fn zeros_near(&mut self, like: &Tensor) -> Result<Output> {
        let (mut dtype, mut sizes) = (like.dtype(), like.sizes()?.to_vec());
        match self.below(6) {
            0 => dtype = self.pick(&DType::ALL),
            1 => sizes.clear(),
            2 => {}
            _ => {
                let size = self.below(5);
                self.edit(&mut sizes, size);
            }
        }
        Output::zeros(dtype, &sizes)
    }

    fn impostor(&mut self, x: &Tensor) -> Result<Tensor> {
        let array = x.array()?;
        if x.dtype() == DType::Utf8 || array.is_empty() {
            return Ok(self.zeros_near(x)?.into());
        }
        Ok(match self.below(6) {
            0 => array
                .duplicated(self.pick(&DType::ALL))
                .unwrap_or_else(|_| array.clone()),
            1 => {
                let one = Array::from_values(&[], &[self.pick(&FLOATS[2..6])])?;
                one.duplicated(x.dtype())?.broadcast(array.sizes())?
            }
            2 | 3 => self.with_a_wild_value(array)?,
            _ => self.zeros_near(x)?.finish(),
        }
        .into())
    }

    /// A 32-bit integer cannot be too large to try, so wild integers are wide.
    fn with_a_wild_value(&mut self, array: &Array) -> Result<Array> {
        let position = self.below(array.len());
        if array.dtype().is_float() {
            let mut values = array.values::<f64>()?.to_vec();
            values[position] = self.pick(&FLOATS);
            Array::from_values(array.sizes(), &values)?.duplicated(array.dtype())
        } else {
            let mut values = array.values::<i64>()?.to_vec();
            values[position] = self.integer();
            Array::from_values(array.sizes(), &values)
        }
    }

    /// Makes one mistake.
    pub fn damage(&mut self, args: &mut OwnedArgs) -> Result<()> {
        let (integer, float) = (self.integer(), self.pick(&FLOATS));
        let (flag, dtype) = (self.below(2) == 0, self.pick(&DType::ALL));
        match self.below(12) {
            0..=3 => self.edit(&mut args.ints, integer),
            4 => self.edit(&mut args.floats, float),
            5 if flag => self.edit(&mut args.dtypes, dtype),
            5 => self.edit(&mut args.bools, integer > 0),
            _ if args.inputs.is_empty() => args.inputs.push(Output::zeros(dtype, &[2])?.into()),
            6 => {
                let other = self.pick(&args.inputs);
                self.edit(&mut args.inputs, other);
            }
            _ => {
                let position = self.below(args.inputs.len());
                args.inputs[position] = self.impostor(&args.inputs[position])?;
            }
        }
        Ok(())
    }
}

/// How often to try each thing. `FUZZ_ROUNDS` asks for more.
pub fn rounds(usual: usize) -> usize {
    env::var("FUZZ_ROUNDS").map_or(usual, |text| text.parse().unwrap())
}
