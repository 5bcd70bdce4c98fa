//! Convolutions, and their transposes.

use super::Catalog;
use super::shapes::resized;
use super::window::{Sliding, halves, sizes, span};
use crate::call::{Call, Settings};
use jarosite_base::{DType, Dim, Dims, Result, dims, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::index::take::Combine;
use jarosite_ops::catalog::shape::{iota, zeros};
use jarosite_ops::catalog::window::convolve::{convolve, convolve_back};
use jarosite_ops::catalog::window::patches::unfold;

pub fn declare(ops: &mut Catalog) {
    ops.one(
        "Conv",
        "2-3 auto_pad dilations group kernel_shape pads strides",
        |x| convolution(x, &x[0], &x[1], x.optional(2)),
    );
    let transposed =
        "2-3 auto_pad dilations group kernel_shape pads strides output_padding output_shape";
    ops.one("ConvTranspose", transposed, transposed_convolution);
    ops.one("Col2Im", "3 dilations pads strides", summed_patches);
}

fn kernel_of<'a>(settings: &Settings, weights: &'a Tensor) -> Result<&'a [usize]> {
    let kernel = weights.sizes()?.get(2..).unwrap_or_default();
    let declared = settings.maybe_ints("kernel_shape")?;
    ensure!(
        declared.is_none_or(|sizes| sizes
            .iter()
            .map(|&size| size as usize)
            .eq(kernel.iter().copied())),
        "wanted weights with a kernel of {declared:?}, got {weights:?}"
    );
    Ok(kernel)
}

fn groups(settings: &Settings) -> Result<usize> {
    settings
        .maybe_int("group")?
        .map_or(Ok(1), |_| settings.count("group"))
}

pub(super) fn convolution(
    settings: &Settings,
    x: &Tensor,
    weights: &Tensor,
    bias: Option<&Tensor>,
) -> Result<Tensor> {
    let sliding = Sliding::new(settings, x, kernel_of(settings, weights)?)?;
    sliding.over(x, 0.0, |x, window| {
        convolve(x, weights, bias, window, groups(settings)?)
    })
}

fn transposed_convolution(x: &Call) -> Result<Tensor> {
    let (sliding, groups) = (Sliding::as_given(x, kernel_of(x, &x[1])?)?, groups(x)?);
    let (window, mode) = (sliding.window(false)?, x.text("auto_pad", "NOTSET")?);
    let (batch, _, plane) = window.split(x[0].dims())?;
    let whole = [
        dims![batch, x[1].dim(1)? * groups],
        window.input_plane(plane),
    ]
    .concat();
    let mut result = convolve_back(&x[0], &x[1], &zeros(x[0].dtype(), &whole)?, window, groups)?;

    let (extras, zero) = (
        sizes(x, "output_padding", plane.len(), 0)?,
        zeros(x[0].dtype(), [])?,
    );
    let wanted = x
        .maybe_ints("output_shape")?
        .map(|all| &all[all.len().saturating_sub(plane.len())..]);
    for (nth, extent) in sliding.extents.iter().enumerate() {
        let extra = extras[nth] as i64;
        let [before, after] = match (wanted.and_then(|sizes| sizes.get(nth)), mode) {
            (Some(&size), _) => match (whole[2 + nth].get()? as i64 + extra).saturating_sub(size) {
                surplus @ 0.. => halves(surplus, mode),
                lack => [0, lack],
            },
            (None, "SAME_UPPER" | "SAME_LOWER") => {
                halves(span(extent) as i64 + extra - extent.stride as i64, mode)
            }
            _ => sliding.margins[nth],
        };
        result = resized(
            &result,
            2 + nth as i64,
            [-before, extra.saturating_sub(after)],
            &zero,
        )?;
    }
    match x.optional(2) {
        Some(bias) => result.add(result.along(1, bias)),
        None => Ok(result),
    }
}

/// For each tap of a window and each place that it slides to, the position in the plane that it
/// sees, or -1 in a margin. They are doubles, in the shape [1, 1, kernel..., outputs...].
pub(super) fn seen_positions(sliding: &Sliding, plane: &[Dim]) -> Result<Tensor> {
    let positions =
        iota(Dim::product(plane), DType::F64)?.reshaped(&[&dims![1, 1], plane].concat())?;
    sliding.over(&positions, -1.0, |positions, window| {
        unfold(positions, window, -1.0)
    })
}

fn summed_patches(x: &Call) -> Result<Tensor> {
    let ([batch, rows, _], plane, kernel) =
        (x[0].dims_of("patches")?, x[1].as_dims()?, x[2].as_dims()?);
    let (channels, pixels) = (rows / Dim::product(&kernel), Dim::product(&plane));
    // What a margin holds goes to an extra first pixel.
    let places = match kernel.len() {
        ..=3 => seen_positions(&Sliding::as_given(x, Dim::sizes(&kernel)?)?, &plane)?,
        rank => {
            return Err(crate::call::unsupported(format_args!(
                "images with {rank} axes"
            )));
        }
    };
    let places = places.add(1.0)?.to(DType::I64)?.flat()?;
    let patches = x[0].reshaped(&[batch, channels, places.count()])?;
    let sums = zeros(x[0].dtype(), [batch, channels, pixels + 1])?.put(
        &places,
        &patches,
        2,
        Combine::Add,
    )?;
    let dims: Dims = [batch, channels].into_iter().chain(plane).collect();
    sums.narrowed(2, 1, pixels)?.reshaped(&dims)
}
