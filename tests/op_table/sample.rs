//! Reads the format of `tests/samples/README.md`.

use jarosite::cpu::Stream;
use jarosite::op::{self, Args, Op, OwnedArgs};
use jarosite::{Array, DType, Dim, Result, Spec, Tensor, text};
use std::{env, fs};

pub enum Expected {
    Unstated,
    Error,
    /// One without values states type and shape alone.
    Outputs(Vec<Tensor>),
}

pub struct Sample {
    /// The file and the line.
    pub source: String,
    pub op: &'static Op,
    pub args: OwnedArgs,
    pub expected: Expected,
    pub tolerance: f64,
    pub is_smooth: bool,
}

pub fn seeded<R>(body: impl FnOnce() -> R) -> R {
    op::with_stream(&mut Stream::seeded(12345), body)
}

impl Sample {
    pub fn is_valid(&self) -> bool {
        !matches!(self.expected, Expected::Error)
    }

    pub fn with<'a>(&'a self, inputs: &'a [Tensor]) -> Args<'a> {
        Args {
            inputs,
            ..self.args.borrowed()
        }
    }

    pub fn call(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        Ok(seeded(|| self.op.call(self.with(inputs)))?.into_vec())
    }

    /// A copy of the inputs, since a few ops change theirs.
    pub fn inputs(&self) -> Result<Vec<Tensor>> {
        self.map_inputs(|input| input.duplicated(input.dtype()))
    }

    pub fn map_inputs(&self, change: impl Fn(&Array) -> Result<Array>) -> Result<Vec<Tensor>> {
        self.args
            .inputs
            .iter()
            .map(|input| Ok(change(input.array()?)?.into()))
            .collect()
    }

    /// The inputs with every float in another type.
    pub fn inputs_as(&self, float: DType) -> Result<Vec<Tensor>> {
        self.map_inputs(|x| {
            x.duplicated(if x.dtype().is_float() {
                float
            } else {
                x.dtype()
            })
        })
    }
}

pub fn read_all() -> Vec<Sample> {
    read_files(&env::var("SAMPLES").unwrap_or_default())
}

pub fn read_files(name_part: &str) -> Vec<Sample> {
    let mut samples = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if name.ends_with(".txt") && name.contains(name_part) {
            for (line, number) in fs::read_to_string(&path).unwrap().lines().zip(1..) {
                samples.extend(parse(line, format!("{name}:{number}: {line}")));
            }
        }
    }
    samples
}

fn parse(line: &str, source: String) -> Option<Sample> {
    let mut words = line.split('#').next()?.split_whitespace();
    let op = op::find(words.next()?).unwrap_or_else(|| panic!("{source}: no such op"));
    let (mut args, mut expected) = (OwnedArgs::default(), Expected::Unstated);
    let (mut tolerance, mut is_smooth) = (1e-4, true);
    for word in words {
        match (word.split_once('=').unwrap_or((word, "")), &mut expected) {
            (("", ">"), _) => expected = Expected::Outputs(Vec::new()),
            (("error", _), _) => expected = Expected::Error,
            (("nograd", _), _) => is_smooth = false,
            (("tol", value), _) => tolerance = value.parse().unwrap(),
            (("i", list), _) => args.ints = numbers(list),
            (("t", list), _) => args.floats = numbers(list),
            (("b", list), _) => args.bools = list.split(',').map(|flag| flag == "1").collect(),
            (("d", list), _) => args.dtypes = list.split(',').map(dtype).collect(),
            (_, Expected::Outputs(outputs)) => outputs.push(tensor(word, None)),
            _ => args.inputs.push(tensor(word, Some(args.inputs.len()))),
        }
    }
    Some(Sample {
        source,
        op,
        args,
        expected,
        tolerance,
        is_smooth,
    })
}

fn numbers<T: std::str::FromStr>(list: &str) -> Vec<T> {
    let number = |word: &str| {
        word.parse()
            .unwrap_or_else(|_| panic!("{word} in {list} is no number"))
    };
    list.split(',')
        .filter(|word| !word.is_empty())
        .map(number)
        .collect()
}

fn dtype(word: &str) -> DType {
    let is_named = |dtype: &DType| format!("{dtype:?}").eq_ignore_ascii_case(word);
    let found = DType::ALL
        .into_iter()
        .find(is_named)
        .or((word == "str").then_some(DType::Utf8));
    found.unwrap_or_else(|| panic!("{word} is no type"))
}

fn draw(input: usize, element: usize) -> f64 {
    let mut z = (input as u64 * 1_000_003 + element as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((z ^ z >> 31) >> 40) as f64 / f64::from(1 << 24)
}

fn listed(dtype: DType, list: &str) -> Result<Array> {
    fn vector<T: jarosite::Element>(values: Vec<T>) -> Result<Array> {
        Array::from_values(&[values.len()], &values)
    }
    match dtype {
        DType::Utf8 => {
            let keys = list
                .split(',')
                .map(|word| text::key(word.replace('+', " ").as_bytes()));
            Ok(vector(keys.collect())?.reinterpreted(dtype))
        }
        DType::U64 => vector::<u64>(numbers(list)),
        DType::I64 => vector::<i64>(numbers(list)),
        _ => vector::<f64>(numbers(list)),
    }
}

/// `input` is the position of an input, and `None` for an expected output.
fn tensor(word: &str, input: Option<usize>) -> Tensor {
    let (dtype, rest) = word
        .split_once('[')
        .map(|(name, rest)| (dtype(name), rest))
        .expect(word);
    let (sizes, values) = rest
        .split_once(']')
        .map(|(sizes, rest)| (numbers(sizes), rest))
        .expect(word);
    let values = match (values.strip_prefix('='), input) {
        (Some(list), _) => listed(dtype, list),
        (None, None) => return Spec::new(dtype, Dim::list(&sizes)).into(),
        (None, Some(input)) => {
            let (low, high) = match values.trim_start_matches('~').split_once("..") {
                Some((low, high)) => (low.parse().unwrap(), high.parse().unwrap()),
                None if dtype.is_float() => (-2.0, 2.0),
                None if dtype.is_integer() => (1.0, 10.0),
                None => (0.0, 2.0),
            };
            let drawn = (0..sizes.iter().product()).map(|k| low + draw(input, k) * (high - low));
            let drawn: Vec<f64> = drawn
                .map(|x| if dtype.is_float() { x } else { x.floor() })
                .collect();
            Array::from_values(&sizes, &drawn)
        }
    };
    let shaped = values.and_then(|values| match values.len() {
        1 => values.reshaped(&[])?.broadcast(&sizes),
        _ => values.reshaped(&sizes),
    });
    shaped
        .and_then(|values| values.duplicated(dtype))
        .expect(word)
        .into()
}
