//! Convolution in any layout, with no buffer of patches.
//!
//! Images and outputs are views of [batch, plane..., channels] with any strides. Weights are
//! [filters, channels of a group, kernel...].

mod depthwise;
mod gradients;
mod patches;
mod planes;
mod points;
mod spreading;
mod staging;
mod winograd;

pub use gradients::{image_gradient, weight_gradient};

use crate::Values;
use crate::array::{Array, Output};
use crate::gemm::{Finish, Packed, Real};
use crate::window::Geometry;
use jarosite_base::Result;
use points::Tile;
use std::iter::zip;
use winograd::Winograd;

/// Large tiles take four times the room of the weights, and small ones 1.8 times. These are the
/// most channels times filters for which filters that are kept have each.
const MOST_FOR_LARGE_TILES: usize = 128 * 128;
const MOST_FOR_SMALL_TILES: usize = 512 * 512;
/// Filters that serve once are transformed only for at least so many tiles.
const LEAST_TILES: usize = 192;
const MOST_SHIFTED_CHANNELS: usize = 8;
/// A smaller plane makes too narrow a product.
const LEAST_MIXED_PLANE: usize = 32;

/// Weights in the form that a loop reads.
pub struct Filters<T: Real>(Form<T>);

enum Form<T: Real> {
    /// One for each group.
    Patches(Vec<Packed<T>>),
    Winograd(Winograd<T>),
    /// Taps by channels.
    Depthwise(Values<T>),
    /// With the number of groups.
    Planes(Values<T>, usize),
}

/// Whether a group's filters fill at most half of a vector.
fn are_few<T: Real>(filters: usize) -> bool {
    2 * filters <= T::kernels().lanes
}

/// Doubles are asked for by those who mind rounding.
fn suits_tiles<T: Real>(weights: &Array, groups: usize) -> bool {
    let is_wide = |size: usize| size >= points::LANES;
    matches!(*weights.sizes(), [f, c, 3, 3] | [f, c, 1, 3, 3] if is_wide(f) && is_wide(c))
        && groups == 1
        && size_of::<T>() == 4
}

/// With three axes in the plane, as the slides of a geometry are.
fn with_three_axes(images: &Array) -> Result<Array> {
    let (batch, rest) = images.sizes().split_at(1);
    images.reshaped(&[batch, &[1, 1, 1][rest.len() - 1..], rest].concat())
}

impl<T: Real> Filters<T> {
    /// For many images of any size that keep their channels last. Weights with no kernel are those
    /// of a product.
    pub fn new(weights: &Array, groups: usize, moves_by_one: bool) -> Result<Self> {
        let is_tiled = moves_by_one && weights.sizes().len() == 4;
        let tile = match weights.sizes()[0] * weights.sizes()[1] {
            ..=MOST_FOR_LARGE_TILES => Some(Tile::Large),
            size => (size <= MOST_FOR_SMALL_TILES).then_some(Tile::Small),
        };
        Self::choose(weights, groups, tile.filter(|_| is_tiled), true)
    }

    fn choose(weights: &Array, groups: usize, tile: Option<Tile>, lies_last: bool) -> Result<Self> {
        let (&[filters, channels, ..], rank) = (weights.sizes(), weights.sizes().len()) else {
            panic!("weights have two axes before the kernel");
        };
        if let Some(tile) = tile.filter(|_| suits_tiles::<T>(weights, groups))
            && let Some(winograd) = Winograd::new(weights, tile)?
        {
            return Ok(Self(Form::Winograd(winograd)));
        }
        let is_mixing = groups == 1 && weights.len() == filters * channels && lies_last;
        Ok(Self(
            if lies_last && groups > 1 && (filters, channels) == (groups, 1) {
                let by_channels = weights.permuted(&(1..rank).chain([0]).collect::<Vec<_>>());
                Form::Depthwise(by_channels.values()?)
            } else if are_few::<T>(filters / groups) && !is_mixing {
                Form::Planes(weights.values()?, groups)
            } else {
                Form::Patches(patches::pack(weights, groups)?)
            },
        ))
    }

    pub fn bytes(&self) -> usize {
        match &self.0 {
            Form::Patches(groups) => groups.iter().map(Packed::bytes).sum(),
            Form::Winograd(winograd) => winograd.bytes(),
            Form::Depthwise(values) | Form::Planes(values, _) => size_of_val(&**values),
        }
    }

    /// For weights with no kernel: the product of dense rows with them.
    pub fn multiply(&self, rows: &[T], finish: Finish<T>, outputs: &mut [T]) -> Result<()> {
        match &self.0 {
            Form::Patches(groups) => groups[0].multiply(rows, finish, outputs),
            _ => panic!("these are the filters of a convolution"),
        }
    }

    /// There are weights, and the images have channels.
    pub fn convolve(
        &self,
        geometry: &Geometry,
        images: &Array,
        finish: Finish<T>,
        outputs: &mut Output,
    ) -> Result<()> {
        if outputs.is_empty() {
            return Ok(());
        }
        let (slides, images) = (geometry.slides(), &with_three_axes(images)?);
        let outputs = &mut with_three_axes(outputs)?.into_output();
        match &self.0 {
            Form::Patches(groups) if groups.len() == 1 && geometry.is_pointwise() => {
                groups[0].multiply(&images.values()?, finish, &mut outputs.values_mut()?)
            }
            Form::Patches(groups) => patches::convolve(groups, slides, images, finish, outputs),
            Form::Winograd(winograd) => {
                if winograd.convolve(slides, images, finish, outputs)? {
                    return Ok(());
                }
                let plain = patches::pack(&winograd.weights()?, 1)?;
                patches::convolve(&plain, slides, images, finish, outputs)
            }
            Form::Depthwise(weights) => {
                let (images, mut outputs) = (images.values()?, outputs.values_mut()?);
                depthwise::convolve(weights, geometry, &images, finish, &mut outputs)
            }
            Form::Planes(weights, groups) => {
                planes::convolve((weights, *groups), slides, images, finish.bias, outputs)?;
                finish_late(finish, outputs)
            }
        }
    }
}

/// Adds the residual and clamps, in a pass of its own.
fn finish_late<T: Real>(finish: Finish<T>, outputs: &mut Output) -> Result<()> {
    if finish.residual.is_none() && (finish.low, finish.high) == (T::LOWEST, T::HIGHEST) {
        return Ok(());
    }
    outputs.modify(|values: &mut [T]| {
        for (value, residual) in zip(&mut *values, finish.residual.unwrap_or_default()) {
            *value += *residual;
        }
        for value in values {
            *value = value.at_least(finish.low).at_most(finish.high);
        }
        Ok(())
    })
}

/// The tile that takes the fewest products, if any saves enough of them.
fn best_tile(geometry: &Geometry, batch: usize) -> Option<Tile> {
    let [deep, high, wide] = geometry.slides();
    let is_flat = (deep.input, deep.output, deep.padding) == (1, 1, 0);
    if !is_flat || high.stride * high.dilation * wide.stride * wide.dilation != 1 {
        return None;
    }
    let tiles = |tile: Tile| {
        batch * high.output.div_ceil(tile as usize) * wide.output.div_ceil(tile as usize)
    };
    let products = |tile: &Tile| tiles(*tile) * tile.seen() * tile.seen();
    let repays = |tile: &Tile| {
        tiles(*tile) >= LEAST_TILES * tile.seen() * tile.seen() / 36
            && products(tile) <= 6 * batch * geometry.outputs()
    };
    let both = [Tile::Small, Tile::Large].into_iter();
    both.filter(repays).min_by_key(products)
}

/// With weights that serve once.
pub fn convolve<T: Real>(
    geometry: &Geometry,
    images: &Array,
    (weights, groups): (&Array, usize),
    bias: &[T],
    outputs: &mut Output,
) -> Result<()> {
    if outputs.is_empty() || weights.is_empty() {
        return outputs.assign(&Array::from_values(&[bias.len()], bias)?);
    }
    let last = images.sizes().len() - 1;
    let order: Vec<_> = [0, last].into_iter().chain(1..last).collect();
    let lies_last = images.layout().strides()[last] == 1 && outputs.layout().is_dense();
    let plane = geometry.outputs();
    let is_mixed = weights.sizes()[0] / groups > 1 && plane >= LEAST_MIXED_PLANE;
    if geometry.is_pointwise() && !lies_last && is_mixed {
        let (weights, images) = (weights.values()?, images.permuted(&order).values()?);
        let mut outputs = outputs.permuted(&order).into_output();
        let outputs = &mut outputs.values_mut()?;
        return patches::mix_planes(&weights, [groups, plane], &images, bias, outputs);
    }
    // Few channels make short runs for a product, and too little work to repay turning its result.
    let [.., wide] = geometry.slides();
    let has_narrow_margins = 2 * (wide.kernel - 1) * wide.dilation <= wide.output * wide.stride;
    if !lies_last && weights.sizes()[1] <= MOST_SHIFTED_CHANNELS && has_narrow_margins {
        let filters = Filters(Form::Planes(weights.values()?, groups));
        return filters.convolve(geometry, images, Finish::adding(bias), outputs);
    }
    let tile = best_tile(geometry, images.sizes()[0]);
    let filters = Filters::<T>::choose(weights, groups, tile, lies_last)?;
    filters.convolve(geometry, images, Finish::adding(bias), outputs)
}
