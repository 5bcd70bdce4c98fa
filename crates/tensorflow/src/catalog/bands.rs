//! Ops on a band of diagonals, which travel packed as the rows of a matrix, the highest first.

use super::{Call, Catalog};
use jarosite_base::{DType, Dim, Result, bail, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::iota;

pub fn declare(ops: &mut Catalog) {
    macro_rules! with_and_without_align {
        ($($name:literal $arguments:literal $compute:ident,)+) => {$(
            ops.one(concat!($name, "V2"), concat!($arguments, "; T: any"), $compute);
            let aligned = concat!($arguments, "; T: any, align: string = RIGHT_LEFT");
            ops.one(concat!($name, "V3"), aligned, $compute);
        )+};
    }
    with_and_without_align! {
        "MatrixDiag" "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T -> output: T" matrices_of_band,
        "MatrixDiagPart" "input: T, k: int32, padding_value: T -> diagonal: T" band_of_matrices,
        "MatrixSetDiag" "input: T, diagonal: T, k: int32 -> output: T" with_band_replaced,
    }
}

struct Band {
    low: i64,
    high: i64,
    rows: i64,
    cols: i64,
    /// Whether a short diagonal ends with its row, above the main one and below it.
    ends_right: [bool; 2],
}

fn integer(value: i64) -> Result<Tensor> {
    Tensor::scalar(DType::I64, value)
}

fn positions(count: i64) -> Result<Tensor> {
    iota(Dim::checked(count)?, DType::I64)
}

fn ends(k: &Tensor) -> Result<[i64; 2]> {
    match *k.few_integers(2, "ends of the band")? {
        [only] => Ok([only, only]),
        [low, high] if low <= high => Ok([low, high]),
        ref other => bail!("wanted one diagonal, or the lowest and the highest, got {other:?}"),
    }
}

impl Band {
    fn new(x: Call, [low, high]: [i64; 2], rows: i64, cols: i64) -> Result<Self> {
        let fits = |k: i64| k == 0 || (-rows < k && k < cols);
        ensure!(
            fits(low) && fits(high),
            "wanted diagonals of a {rows} by {cols} matrix, got {low} to {high}"
        );
        let align = x.attributes.contains_key("align").then(|| x.text("align"));
        let ends_right = match align.as_deref() {
            None | Some("LEFT_LEFT") => [false, false],
            Some("LEFT_RIGHT") => [false, true],
            Some("RIGHT_LEFT") => [true, false],
            Some("RIGHT_RIGHT") => [true, true],
            Some(other) => bail!("wanted an alignment such as RIGHT_LEFT, got `{other}`"),
        };
        Ok(Self {
            low,
            high,
            rows,
            cols,
            ends_right,
        })
    }

    fn within(x: Call, k: &Tensor) -> Result<Self> {
        let (rows, cols) = (x[0].dim(-2)?.get()?, x[0].dim(-1)?.get()?);
        Self::new(x, ends(k)?, rows as i64, cols as i64)
    }

    fn longest(&self) -> i64 {
        (self.rows + self.high.min(0)).min(self.cols - self.low.max(0))
    }

    /// The last axes of the packed band. A single diagonal is a vector.
    fn packed_dims(&self) -> Result<Vec<Dim>> {
        let sizes = [self.high - self.low + 1, self.longest()];
        let sizes = &sizes[usize::from(self.low == self.high)..];
        sizes.iter().map(|&size| Dim::checked(size)).collect()
    }

    /// For diagonals by number: their lengths, and where in its row each starts.
    fn extents(&self, numbers: &Tensor) -> Result<[Tensor; 2]> {
        let down = numbers.minimum(0.0)?.add(integer(self.rows))?;
        let lengths = down.minimum(numbers.maximum(0.0)?.rsub(integer(self.cols)))?;
        let [above, below] = self.ends_right.map(i64::from);
        let is_shifted = numbers.gt(0.0)?.select(integer(above), integer(below))?;
        let starts = lengths.rsub(integer(self.longest()))?.mul(is_shifted)?;
        Ok([lengths, starts])
    }

    /// Matrices that hold the packed band, and elsewhere `others`.
    fn unpacked(&self, packed: &Tensor, others: &Tensor) -> Result<Tensor> {
        let own = self.packed_dims()?;
        let batch = &packed.dims()[..packed.rank().saturating_sub(own.len())];
        packed.expect_dims("diagonals", &[batch, &own].concat())?;
        let (rows, cols) = (positions(self.rows)?.expanded(1)?, positions(self.cols)?);
        let numbers = cols.sub(&rows)?;
        let is_inside = numbers
            .clamp(integer(self.low), integer(self.high))?
            .eq(&numbers)?;
        let [_, starts] = self.extents(&numbers)?;
        let places = numbers
            .rsub(integer(self.high))?
            .mul(integer(self.longest()))?;
        let places = places.add(starts)?.add(rows.minimum(cols))?;
        let flat = packed.reshaped(&[batch, &[Dim::product(&own)]].concat())?;
        is_inside.select(flat.take(&is_inside.select(places, 0.0)?, -1), others)
    }
}

/// A size of -1 is the least that holds the band, and two of them give a square.
fn matrices_of_band(x: Call) -> Result<Tensor> {
    let ([low, high], longest) = (ends(&x[1])?, x[0].dim(-1)?.get()? as i64);
    let (least_rows, least_cols) = (longest - high.min(0), longest + low.max(0));
    let (rows, cols) = match (x[2].item("the rows")?, x[3].item("the columns")?) {
        (-1, -1) => (least_rows.max(least_cols), least_rows.max(least_cols)),
        (-1, cols) => (least_rows, cols),
        (rows, -1) => (rows, least_cols),
        sizes => sizes,
    };
    Band::new(x, [low, high], rows, cols)?.unpacked(&x[0], &x[4].reshaped(&[])?)
}

fn with_band_replaced(x: Call) -> Result<Tensor> {
    let band = Band::within(x, &x[2])?;
    let batch = &x[0].dims()[..x[0].rank() - 2];
    x[1].expect_dims("diagonals", &[batch, &band.packed_dims()?].concat())?;
    band.unpacked(&x[1], &x[0])
}

fn band_of_matrices(x: Call) -> Result<Tensor> {
    let band = Band::within(x, &x[1])?;
    let numbers = positions(band.high - band.low + 1)?.rsub(integer(band.high))?;
    let numbers = numbers.expanded(1)?;
    let [lengths, starts] = band.extents(&numbers)?;
    let steps = positions(band.longest())?.sub(starts)?;
    let is_inside = steps.ge(0.0)?.and(steps.lt(lengths), 0.0)?;
    let (rows, cols) = (
        steps.sub(numbers.minimum(0.0))?,
        steps.add(numbers.maximum(0.0))?,
    );
    let places = is_inside.select(rows.mul(integer(band.cols))?.add(cols), 0.0)?;
    let batch = &x[0].dims()[..x[0].rank() - 2];
    let flat = x[0].reshaped(&[batch, &[x[0].dim(-2)? * x[0].dim(-1)?]].concat())?;
    let packed = is_inside.select(flat.take(&places, -1), x[2].reshaped(&[]))?;
    packed.reshaped(&[batch, &band.packed_dims()?].concat())
}
