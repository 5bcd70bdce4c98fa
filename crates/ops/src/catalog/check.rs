//! Ops that test a tensor as a whole, or show it.

use crate::catalog::prelude::*;
use crate::op::is_dry_run;
use jarosite_base::text;
use std::io::{Write, stdout};

/// No more elements than this are shown.
const MOST_SHOWN: usize = 1000;
/// Nor more bytes of one string.
const LONGEST_SHOWN: usize = 10_000;

fn shown_string(key: u64) -> String {
    let string = text::string(key);
    match string.split_at_checked(LONGEST_SHOWN) {
        Some((head, [_, ..])) => format!("{}...", String::from_utf8_lossy(head)),
        _ => String::from_utf8_lossy(&string).into(),
    }
}

/// The elements in c order, for a person to read.
fn shown(x: &Tensor) -> Result<String> {
    let count = x.count().get()?;
    let head = x.flat()?.narrowed(0, 0, count.min(MOST_SHOWN))?;
    let mut words: Vec<String> = if x.dtype() == DType::Utf8 {
        let keys = head.array()?.bits().values::<u64>()?;
        keys.iter().copied().map(shown_string).collect()
    } else {
        with_number!(x.dtype(), T => head.values::<T>()?.iter().map(T::to_string).collect())
    };
    words.extend((count > MOST_SHOWN).then(|| "...".into()));
    Ok(words.join(", "))
}

fn holds_everywhere(mask: &Tensor) -> Result<bool> {
    Ok(mask.values::<Bool>()?.iter().all(|holds| holds.get()))
}

#[op]
fn noop(_inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    Ok(Vec::new())
}

/// Fails unless the condition holds, and then shows the further inputs.
#[op(checks, name = "Assert", grad = [])]
fn assert_true(condition: &Tensor, details: &[Tensor]) -> Result<Tensor> {
    if !is_dry_run() && !holds_everywhere(condition)? {
        let details = details.iter().map(shown).collect::<Result<Vec<_>>>()?;
        bail!("wanted a condition that holds, got false {details:?}");
    }
    Ok(condition.clone())
}

#[op(checks, grad = [g.clone()])]
fn check_numerics(x: &Tensor, message: &Tensor) -> Result<Tensor> {
    ensure!(
        is_dry_run() || holds_everywhere(&x.is_finite()?)?,
        "wanted finite values, got NaN or infinity: {}",
        shown(message)?
    );
    Ok(x.clone())
}

/// Whether no element, in c order, stands to the next as `is_wrong` says.
fn is_ordered(x: &Tensor, is_wrong: impl Fn(Tensor, Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let (x, pairs) = (x.flat()?, x.count() - 1);
    let wrong = is_wrong(
        x.narrowed(0, 0, pairs)?,
        x.narrowed(0, usize::from(pairs != 0), pairs)?,
    )?;
    wrong.count_nonzero(Over::axes(&[]))?.eq(0.0)
}

#[op]
fn is_non_decreasing(x: &Tensor) -> Result<Tensor> {
    is_ordered(x, |before, after| before.le(after)?.not())
}

#[op]
fn is_strictly_increasing(x: &Tensor) -> Result<Tensor> {
    is_ordered(x, |before, after| before.lt(after)?.not())
}

#[op]
fn is_numeric_tensor(x: &Tensor) -> Result<Tensor> {
    Tensor::scalar(
        DType::Bool,
        Bool::from(x.dtype().is_float() || x.dtype().is_integer()),
    )
}

/// Each compares the first elements of two tensors.
macro_rules! scalar_comparisons {
    ($($name:ident $alias:literal $compare:ident),+) => {$(
        #[op(checks, alias = $alias)]
        fn $name(x: &Tensor, y: &Tensor) -> Result<Tensor> {
            x.flat()?.at(0, 0)?.$compare(y.flat()?.at(0, 0))
        }
    )+};
}

scalar_comparisons! {
    eq_scalar "Equals" eq,
    neq_scalar "NotEquals notequals" ne,
    gt_scalar "" gt,
    gte_scalar "GreaterOrEquals greaterOrEquals" ge,
    lt_scalar "" lt,
    lte_scalar "LessOrEquals lessorequals" le
}

/// Writes a line to standard output, and yields the 0 that ND4J expects of such an op.
fn print(line: impl FnOnce() -> Result<String>) -> Result<Tensor> {
    if !is_dry_run() {
        // A closed standard output is no reason to fail a computation.
        writeln!(stdout(), "{}", line()?).ok();
    }
    zeros(DType::I32, [])
}

#[op(checks, grad = [])]
fn print_variable(x: &Tensor, message: Option<&Tensor>) -> Result<Tensor> {
    print(|| {
        let label = message.map_or_else(|| Ok(format!("{x:?}")), shown)?;
        Ok(format!("{label}: [{}]", shown(x)?))
    })
}

#[op(checks, grad = [])]
fn print_affinity(x: &Tensor) -> Result<Tensor> {
    print(|| Ok(format!("{x:?} is in host memory")))
}

#[op(internal, primitive)]
pub fn nonzero_divisor(y: &Tensor) -> Result<Tensor> {
    refusing(y, |value| value == 0, "integer division by zero")
}

#[op(internal, primitive)]
pub fn natural_exponent(y: &Tensor) -> Result<Tensor> {
    refusing(y, |value| value < 0, "an integer to a negative power")
}

/// Copies integers, none of which may be bad.
fn refusing(y: &Tensor, is_bad: fn(i64) -> bool, fault: &str) -> Result<Tensor> {
    let has_bad = || {
        y.values::<i64>()
            .map(|values| values.iter().copied().any(is_bad))
    };
    // That is a fault of the run, and not of the graph.
    if is_dry_run() && has_bad() == Ok(true) {
        return Ok(y.spec().into());
    }
    kernel(y.spec(), |output| {
        ensure!(!has_bad()?, "{fault}");
        output.assign(y.array()?)
    })
}
