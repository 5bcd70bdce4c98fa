//! The patches that a window sees, as arrays.

use super::Window;
use super::arguments::{Channels, Extent, Padding, Sliding};
use crate::catalog::prelude::*;

/// From [batch, channels, plane...] to [batch, channels, kernel..., outputs...].
#[op(internal, grad = [fold(g, &x.zeros_like()?, window)?])]
pub fn unfold(x: &Tensor, window: Window, padding: f64) -> Result<Tensor> {
    let mut dims = window.output_dims(x.dims(), x.dim(1)?)?;
    dims.insert_from_slice(2, &window.kernel_dims());
    kernel(Spec::new(x.dtype(), dims), |output| {
        let geometry = window.geometry(x.sizes()?, output.sizes())?;
        let each = geometry.taps() * geometry.outputs();
        with_number!(x.dtype(), T => {
            let x = x.values::<T>()?;
            threads::blocks(&mut output.values_mut::<T>()?, each, each, |first, rows| {
                geometry.unfold(&x[first * geometry.inputs()..], &geometry.all_lines(), T::of(padding), rows);
                Ok(())
            })
        })
    })
}

/// Sums patches into images in the shape of `like`.
#[op(internal, grad = [unfold(g, window, 0.0)?])]
fn fold(patches: &Tensor, like: &Tensor, window: Window) -> Result<Tensor> {
    let (batch, channels, plane) = window.split(like.dims())?;
    let unknown = Dims::from_elem(Dim::UNKNOWN, plane.len());
    patches.expect_dims(
        "patches",
        &[dims![batch, channels], window.kernel_dims(), unknown].concat(),
    )?;
    kernel(Spec::new(patches.dtype(), like.dims()), |images| {
        let geometry = window.geometry(images.sizes(), patches.sizes()?)?;
        let each = geometry.taps() * geometry.outputs();
        with_number!(patches.dtype(), T => {
            let patches = patches.values::<T>()?;
            threads::blocks(&mut images.values_mut::<T>()?, geometry.inputs(), each, |first, planes| {
                planes.fill(T::ZERO);
                geometry.fold(&patches[first * each..], &geometry.all_lines(), planes);
                Ok(())
            })
        })
    })
}

/// The mode decides only the size of the result: the padding is always the given one.
#[op(bp)]
fn im2col(x: &Tensor, sliding: Sliding<2>, #[default(0.0)] padding: f64) -> Result<Tensor> {
    let mode = if sliding.padding == Padding::Given {
        Padding::Given
    } else {
        Padding::SameSize
    };
    unfold(x, Window::new(&sliding.extents, mode)?, padding)
}

/// The integers are pairs: strides, paddings, the image's sizes and dilations.
#[op]
fn col2im(patches: &Tensor, ints: &[Dim]) -> Result<Tensor> {
    let [batch, channels, high, wide, _, _] = patches.dims_of("patches")?;
    ensure!(
        ints.len() >= 8 && !ints.contains(&Dim::UNKNOWN),
        "wanted 8 integers of 0 or more, got {ints:?}"
    );
    let extent = |axis: usize, kernel: Dim| -> Result<Extent> {
        let [stride, padding, dilation] = [0, 2, 6].map(|pair| ints[pair + axis].get());
        Ok(Extent {
            kernel: kernel.get()?,
            stride: stride?,
            padding: padding?,
            dilation: dilation?,
        })
    };
    let window = Window::new(&[extent(0, high)?, extent(1, wide)?], Padding::Given)?;
    fold(
        patches,
        &zeros(patches.dtype(), [batch, channels, ints[4], ints[5]])?,
        window,
    )
}

/// A window in TensorFlow's terms, which have no given padding.
fn unpadded(
    kernel: [usize; 2],
    strides: [usize; 2],
    rates: [usize; 2],
    same: Flag,
) -> Result<Window> {
    let extent = |axis: usize| Extent {
        kernel: kernel[axis],
        stride: strides[axis],
        padding: 0,
        dilation: rates[axis],
    };
    Window::new(
        &[extent(0), extent(1)],
        if same.0 {
            Padding::Same
        } else {
            Padding::Given
        },
    )
}

/// For channels-last images: each output pixel holds its patch, by row, column and channel.
#[op]
fn extract_image_patches(
    x: &Tensor,
    rows: usize,
    cols: usize,
    row_stride: usize,
    col_stride: usize,
    row_rate: usize,
    col_rate: usize,
    same: Flag,
) -> Result<Tensor> {
    let window = unpadded(
        [rows, cols],
        [row_stride, col_stride],
        [row_rate, col_rate],
        same,
    )?;
    let patches =
        unfold(&Channels::Last.to_first(x)?, window, 0.0)?.permuted(&[0, 4, 5, 2, 3, 1])?;
    let (pixels, patch) = patches.dims().split_at(3);
    patches.reshaped(&[pixels, &[Dim::product(patch)]].concat())
}

/// Grey-scale dilation of channels-last images: the largest of element plus weight in each window.
/// Rates and strides, four of each, come as two inputs or as integers.
#[op]
fn dilation2d(
    x: &Tensor,
    weights: &Tensor,
    step_inputs: &[Tensor],
    same: Flag,
    ints: &[i64],
) -> Result<Tensor> {
    let steps = if step_inputs.is_empty() {
        ints.to_vec()
    } else {
        joined(step_inputs, 0)?
            .few_integers(8, "rates and strides")?
            .to_vec()
    };
    let &[_, row_rate, col_rate, _, _, row_stride, col_stride, _] = &steps[..] else {
        bail!("wanted 4 rates and 4 strides, got {steps:?}");
    };
    let [rows, cols, channels] = weights.dims_of("weights")?;
    ensure!(
        x.dim(-1)?.agrees(channels),
        "wanted weights for {} channels, got {channels}",
        x.dim(-1)?
    );
    let sizes = |pair: [i64; 2]| pair.map(|step| step.max(0) as usize);
    let window = unpadded(
        [rows.get()?, cols.get()?],
        sizes([row_stride, col_stride]),
        sizes([row_rate, col_rate]),
        same,
    )?;
    let offsets = weights.moved(2, 0)?.expanded(-1)?.expanded(-1)?;
    Channels::Last.around(x, |x| {
        unfold(x, window, f64::NEG_INFINITY)?
            .add(offsets)?
            .max(Over::axes(&[2, 3]))
    })
}
