//! The integers that describe a window, and the layouts that ND4J keeps images in.

use crate::catalog::prelude::*;
use jarosite_kernels::window::{Geometry, Slide};

/// Keeps every product of these numbers far from overflow.
const LARGEST: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Padding {
    /// The given amount on both sides.
    Given,
    /// What makes the output the input's size over the stride; any odd element goes at the end.
    Same,
    /// The same size, with all of it in front.
    Causal,
    /// The size of `Same`, with the given amount in front.
    SameSize,
}

choice!(Padding: Given, Same, Causal, SameSize);

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub kernel: usize,
    pub stride: usize,
    pub padding: usize,
    pub dilation: usize,
}

impl Extent {
    pub const UNIT: Extent = Extent {
        kernel: 1,
        stride: 1,
        padding: 0,
        dilation: 1,
    };

    fn span(&self) -> usize {
        (self.kernel - 1) * self.dilation + 1
    }
}

/// A window over one to three axes.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    extents: [Extent; 3],
    rank: usize,
    pub padding: Padding,
}

impl Window {
    pub fn new(given: &[Extent], padding: Padding) -> Result<Self> {
        ensure!(
            (1..=3).contains(&given.len()),
            "wanted a window over 1 to 3 axes, got {}",
            given.len()
        );
        for &Extent {
            kernel,
            stride,
            padding,
            dilation,
        } in given
        {
            ensure!(
                [kernel, stride, dilation, padding + 1]
                    .iter()
                    .all(|size| (1..=LARGEST).contains(size)),
                "wanted kernel, stride and dilation from 1 to {LARGEST} and padding below that, \
                 got {kernel}, {stride}, {dilation} and {padding}"
            );
        }
        let mut extents = [Extent::UNIT; 3];
        extents[..given.len()].copy_from_slice(given);
        Ok(Self {
            extents,
            rank: given.len(),
            padding,
        })
    }

    pub fn extents(&self) -> &[Extent] {
        &self.extents[..self.rank]
    }

    /// Whether it has neither strides nor dilations.
    pub fn moves_by_one(&self) -> bool {
        let mut extents = self.extents().iter();
        extents.all(|extent| extent.stride == 1 && extent.dilation == 1)
    }

    pub fn kernel_dims(&self) -> Dims {
        self.extents()
            .iter()
            .map(|extent| Dim::from(extent.kernel))
            .collect()
    }

    /// Splits the shape of channels-first images into batch, channels and plane.
    pub fn split<'a>(&self, dims: &'a [Dim]) -> Result<(Dim, Dim, &'a [Dim])> {
        ensure!(
            dims.len() == self.rank + 2,
            "wanted an array of rank {}, got shape {dims:?}",
            self.rank + 2
        );
        Ok((dims[0], dims[1], &dims[2..]))
    }

    /// The shape of the result of sliding over images, with another number of channels.
    pub fn output_dims(&self, images: &[Dim], channels: Dim) -> Result<Dims> {
        let (batch, _, plane) = self.split(images)?;
        let mut dims = dims![batch, channels];
        for (&size, extent) in zip(plane, self.extents()) {
            dims.push(if self.padding == Padding::Given {
                let (padded, span) = (size + 2 * extent.padding, extent.span());
                let fits = padded.known().is_none_or(|padded| padded >= span);
                ensure!(
                    fits,
                    "wanted a padded size of at least the window's {span}, got {padded}"
                );
                (padded - span) / extent.stride + 1
            } else {
                size.div_ceil(extent.stride)
            });
        }
        Ok(dims)
    }

    /// The smallest plane that slides to the given one; for `Same`, the largest.
    pub fn input_plane(&self, outputs: &[Dim]) -> Dims {
        let size = |(&size, extent): (&Dim, &Extent)| match self.padding {
            Padding::Given => (size - 1) * extent.stride + extent.span() - 2 * extent.padding,
            _ => size * extent.stride,
        };
        zip(outputs, self.extents()).map(size).collect()
    }

    /// For images and their result, whose planes are the last axes.
    pub fn geometry(&self, images: &[usize], outputs: &[usize]) -> Result<Geometry> {
        let planes = zip(
            &images[images.len() - self.rank..],
            &outputs[outputs.len() - self.rank..],
        );
        let slide = |(extent, (&input, &output)): (&Extent, (&usize, &usize))| {
            let &Extent {
                kernel,
                stride,
                dilation,
                padding,
            } = extent;
            let padding = match self.padding {
                Padding::Given | Padding::SameSize => padding,
                Padding::Same => {
                    (output.saturating_sub(1) * stride + extent.span()).saturating_sub(input) / 2
                }
                Padding::Causal => extent.span() - 1,
            };
            Slide {
                input,
                output,
                kernel,
                stride,
                dilation,
                padding,
            }
        };
        Geometry::new(&zip(self.extents(), planes).map(slide).collect::<Vec<_>>())
    }
}

/// The engine's own form: the rank, then as [`Sliding`].
impl Argument<'_> for Window {
    const KIND: Kind = Kind::Int;

    fn read(reader: &mut Reader, name: &str) -> Result<Option<Self>> {
        match reader.required::<usize>(name)? {
            1 => reader.required::<Sliding<1>>(name)?.window(),
            2 => reader.required::<Sliding<2>>(name)?.window(),
            _ => reader.required::<Sliding<3>>(name)?.window(),
        }
        .map(Some)
    }

    fn write(&self, args: &mut OwnedArgs) {
        self.rank.write(args);
        write_extents(self.extents(), self.padding, args);
    }
}

fn write_extents(extents: &[Extent], padding: Padding, args: &mut OwnedArgs) {
    let fields: [fn(&Extent) -> usize; 4] =
        [|e| e.kernel, |e| e.stride, |e| e.padding, |e| e.dilation];
    for field in fields {
        extents.iter().for_each(|extent| field(extent).write(args));
    }
    padding.write(args);
}

/// ND4J's form for `N` axes: all kernel sizes, strides, paddings and dilations, then the mode.
#[derive(Clone, Copy)]
pub struct Sliding<const N: usize> {
    pub extents: [Extent; N],
    pub padding: Padding,
}

impl<const N: usize> Sliding<N> {
    pub fn window(&self) -> Result<Window> {
        Window::new(&self.extents, self.padding)
    }

    /// For weights of [filters, channels, kernel...], which supply any kernel size that is 0.
    pub fn window_for(mut self, weights: &Tensor) -> Result<Window> {
        ensure!(
            weights.rank() == N + 2,
            "wanted weights of rank {}, got shape {:?}",
            N + 2,
            weights.dims()
        );
        for (extent, size) in zip(&mut self.extents, &weights.dims()[2..]) {
            if extent.kernel == 0 {
                extent.kernel = size.get()?;
            }
        }
        self.window()
    }
}

impl<const N: usize> Argument<'_> for Sliding<N> {
    const KIND: Kind = Kind::Int;

    fn read(reader: &mut Reader, _: &str) -> Result<Option<Self>> {
        let mut extents = [Extent::UNIT; N];
        for extent in &mut extents {
            extent.kernel = reader.required::<i64>("kernel")?.max(0) as usize;
        }
        for extent in &mut extents {
            extent.stride = reader.required("stride")?;
        }
        for extent in &mut extents {
            extent.padding = reader.required("padding")?;
        }
        for extent in &mut extents {
            extent.dilation = reader.required("dilation")?;
        }
        Ok(Some(Self {
            extents,
            padding: reader.required("padding mode")?,
        }))
    }

    fn write(&self, args: &mut OwnedArgs) {
        write_extents(&self.extents, self.padding, args);
    }
}

/// Where images keep their channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channels {
    First,
    Last,
}

choice!(Channels: First, Last);

impl Channels {
    pub fn to_first(self, x: &Tensor) -> Result<Tensor> {
        if self == Channels::Last {
            x.moved(-1, 1)
        } else {
            Ok(x.clone())
        }
    }

    /// Applies a function of channels-first images.
    pub fn around(
        self,
        x: &Tensor,
        function: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let result = function(&self.to_first(x)?)?;
        if self == Channels::Last {
            result.moved(1, -1)
        } else {
            Ok(result)
        }
    }
}
