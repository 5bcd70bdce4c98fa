//! Ops on strings, as Keras's preprocessing layers use them.

use super::{Call, Catalog, Item};
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Error, Result, bail, ensure, invalid, text};
use jarosite_kernels::{Output, Values};
use jarosite_ops::{Spec, Tensor};
use regex_lite::Regex;
use siphasher::sip::SipHasher24;

/// What the table of a call's strings takes for one, besides its bytes.
const STRING_BYTES: usize = 64;

/// The keys of strings, or the bits of numbers.
pub fn words(x: &Tensor) -> Result<Values<u64>> {
    x.array()?.bits().values()
}

/// Undoes [`words`].
pub fn from_words(
    dtype: DType,
    sizes: &[usize],
    mut word: impl FnMut(usize) -> Result<u64>,
) -> Result<Tensor> {
    let mut output = Output::new(DType::U64, sizes)?;
    for (at, place) in output.slice_mut().iter_mut().enumerate() {
        *place = word(at)?;
    }
    Ok(output
        .finish()
        .converted(dtype.bits())?
        .reinterpreted(dtype)
        .into())
}

/// Counts the strings that one op makes.
#[derive(Default)]
pub struct Writer(Reservation);

impl Writer {
    /// The key of the parts with a separator between them.
    pub fn join(&mut self, parts: &[impl AsRef<[u8]>], separator: &[u8]) -> Result<u64> {
        let parts: Vec<_> = parts.iter().map(AsRef::as_ref).collect();
        let lens = parts.iter().map(|part| part.len() + separator.len());
        self.0
            .grow(lens.fold(STRING_BYTES, usize::saturating_add))?;
        Ok(text::key(&parts.join(separator)))
    }

    pub fn key(&mut self, string: &[u8]) -> Result<u64> {
        self.0.grow(STRING_BYTES + string.len())?;
        Ok(text::key(string))
    }
}

impl<'a> Call<'a> {
    /// A string attribute that need not be UTF-8.
    pub fn bytes(&self, name: &str) -> &'a [u8] {
        match self.items(name) {
            [Item::Text(text)] => text,
            other => panic!("the signature let {other:?} through for `{name}`"),
        }
    }
}

/// Applies a function to the word of each element. Without values it gives the shape.
fn each_word(
    x: &Tensor,
    dtype: DType,
    mut function: impl FnMut(u64) -> Result<u64>,
) -> Result<Tensor> {
    match words(x) {
        Err(Error::Unknown) => Ok(Spec::new(dtype, x.dims()).into()),
        words => words.and_then(|words| from_words(dtype, x.sizes()?, |at| function(words[at]))),
    }
}

fn measured(x: Call, dtype: DType, measure: impl Fn(&[u8]) -> u64) -> Result<Tensor> {
    each_word(&x[0], dtype, |key| Ok(measure(&text::string(key))))
}

fn rewritten(x: Call, rewrite: impl Fn(&[u8]) -> Result<Vec<u8>>) -> Result<Tensor> {
    let mut writer = Writer::default();
    each_word(&x[0], DType::Utf8, |key| {
        writer.key(&rewrite(&text::string(key))?)
    })
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| invalid!("wanted a string in UTF-8, got an {error}"))
}

/// As in C, and unlike in Rust, a vertical tab counts.
pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

fn recased(x: Call, ascii: fn(&[u8]) -> Vec<u8>, unicode: fn(&str) -> String) -> Result<Tensor> {
    match &*x.text("encoding") {
        "" => rewritten(x, |string| Ok(ascii(string))),
        "utf-8" => rewritten(x, |string| Ok(unicode(utf8(string)?).into())),
        other => bail!("wanted no encoding or `utf-8`, got `{other}`"),
    }
}

fn hashed(x: Call, hash: impl Fn(&[u8]) -> u64) -> Result<Tensor> {
    let buckets = x.int("num_buckets");
    ensure!(buckets > 0, "wanted 1 or more buckets, got {buckets}");
    measured(x, DType::I64, |string| hash(string) % buckets as u64)
}

fn as_string(x: Call) -> Result<Tensor> {
    let is_plain = x.int("precision") == -1 && x.int("width") == -1 && x.bytes("fill").is_empty();
    ensure!(
        is_plain && !x.flag("scientific") && !x.flag("shortest"),
        "wanted the default format, got a precision, a width or a notation"
    );
    let (dtype, mut writer) = (x[0].dtype(), Writer::default());
    let wide = match dtype {
        DType::Utf8 => return Ok(x[0].clone()),
        _ if dtype.is_float() => DType::F64,
        _ => DType::I64,
    };
    each_word(&x[0].to(wide)?, DType::Utf8, |word| {
        let written = match dtype {
            DType::Bool => (word != 0).to_string(),
            DType::U64 => word.to_string(),
            _ if dtype.is_float() => format!("{:.6}", f64::from_bits(word)).to_lowercase(),
            _ => (word as i64).to_string(),
        };
        writer.key(written.as_bytes())
    })
}

fn join(x: Call) -> Result<Tensor> {
    let shaped = x
        .inputs
        .iter()
        .find(|input| input.rank() > 0)
        .or(x.inputs.first());
    let shaped = shaped.ok_or_else(|| invalid!("wanted strings to join, got none"))?;
    let spread = |input: &Tensor| {
        if input.rank() > 0 {
            input.expect_dims("strings", shaped.dims())?;
        }
        words(&input.broadcast(shaped.dims())?)
    };
    let columns = x.inputs.iter().map(spread).collect::<Result<Vec<_>>>()?;
    let mut writer = Writer::default();
    from_words(DType::Utf8, shaped.sizes()?, |at| {
        let parts = Vec::from_iter(columns.iter().map(|column| text::string(column[at])));
        writer.join(&parts, x.bytes("separator"))
    })
}

/// Says RE2's `\1` as `${1}`.
fn template(rewrite: &str, groups: usize) -> Result<String> {
    let (mut template, mut rest) = (String::new(), rewrite.chars());
    while let Some(each) = rest.next() {
        match (each, (each == '\\').then(|| rest.next()).flatten()) {
            ('$', _) => template.push_str("$$"),
            (_, Some(digit @ '0'..='9')) if (digit as usize - '0' as usize) < groups => {
                template.push_str(&format!("${{{digit}}}"))
            }
            ('\\', Some('\\')) => template.push('\\'),
            ('\\', _) => bail!("wanted a group's number or `\\` after `\\`, got `{rewrite}`"),
            _ => template.push(each),
        }
    }
    Ok(template)
}

fn replace(x: Call) -> Result<Tensor> {
    let pattern = utf8(x.bytes("pattern"))?;
    let regex = Regex::new(pattern)
        .map_err(|error| invalid!("cannot use the pattern `{pattern}`: {error}"))?;
    let template = template(utf8(x.bytes("rewrite"))?, regex.captures_len())?;
    let limit = usize::from(!x.flag("replace_global"));
    // RE2 folds the case of all letters, and does not count a vertical tab as a space.
    let (folds_case, names_space) = (
        pattern.contains("(?i"),
        pattern.to_lowercase().contains("\\s"),
    );
    rewritten(x, |string| {
        let differs = folds_case && !string.is_ascii() || names_space && string.contains(&0x0B);
        ensure!(
            !differs,
            "cannot match `{pattern}` as TensorFlow does in `{}`",
            string.escape_ascii()
        );
        let _room = Reservation::new(string.len() + 1, template.len() + 1)?;
        Ok(regex
            .replacen(utf8(string)?, limit, &template)
            .into_owned()
            .into())
    })
}

pub fn declare(ops: &mut Catalog) {
    let cased = "input: string -> output: string; encoding: string =";
    ops.one("StringLower", cased, |x| {
        recased(x, <[u8]>::to_ascii_lowercase, str::to_lowercase)
    });
    ops.one("StringUpper", cased, |x| {
        recased(x, <[u8]>::to_ascii_uppercase, str::to_uppercase)
    });
    ops.one("StringStrip", "input: string -> output: string", |x| {
        rewritten(x, |string| {
            let rest = &string[string.iter().take_while(|byte| is_space(byte)).count()..];
            let trailing = rest.iter().rev().take_while(|byte| is_space(byte)).count();
            Ok(rest[..rest.len() - trailing].to_vec())
        })
    });
    ops.one(
        "StringLength",
        "input: string -> output: int32; unit: string = BYTE",
        |x| {
            let counts: fn(&&u8) -> bool = match &*x.text("unit") {
                "BYTE" => |_| true,
                "UTF8_CHAR" => |byte| **byte & 0xC0 != 0x80,
                other => bail!("wanted the unit BYTE or UTF8_CHAR, got `{other}`"),
            };
            measured(x, DType::I32, |string| {
                string.iter().filter(counts).count() as u64
            })
        },
    );
    ops.one(
        "StringJoin",
        "inputs: N*string -> output: string; N: int, separator: string =",
        join,
    );
    ops.one(
        "AsString",
        "input: T -> output: string; T: any, precision: int = -1, scientific: bool = false, \
         shortest: bool = false, width: int = -1, fill: string =",
        as_string,
    );
    ops.one(
        "StaticRegexReplace",
        "input: string -> output: string; pattern: string, rewrite: string, replace_global: bool = true",
        replace,
    );
    ops.one(
        "StringToHashBucketFast",
        "input: string -> output: int64; num_buckets: int",
        |x| hashed(x, farmhash::fingerprint64),
    );
    ops.one(
        "StringToHashBucketStrong",
        "input: string -> output: int64; num_buckets: int, key: [int]",
        |x| {
            let [first, second] = x.ints("key")[..] else {
                bail!("wanted a key of two numbers, got {:?}", x.ints("key"))
            };
            let hasher = SipHasher24::new_with_keys(first as u64, second as u64);
            hashed(x, |string| hasher.hash(string))
        },
    );
}
