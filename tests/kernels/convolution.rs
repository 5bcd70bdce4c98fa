use crate::draws::{Draws, oracle};
use jarosite::cpu::convolve::{Filters, convolve, image_gradient, weight_gradient};
use jarosite::cpu::gemm::{Finish, Real};
use jarosite::cpu::window::{Geometry, Slide};
use jarosite::{Array, DType, Output};

/// Images are [batch, rows, columns, channels].
#[derive(Clone, Copy, Debug)]
struct Case {
    batch: usize,
    groups: usize,
    channels: usize,
    filters: usize,
    slides: [Slide; 2],
}

fn slide(input: usize, [kernel, stride, dilation, padding]: [usize; 4]) -> Slide {
    let room = (input + 2 * padding).saturating_sub((kernel - 1) * dilation + 1);
    Slide {
        input,
        output: room / stride + 1,
        kernel,
        stride,
        dilation,
        padding,
    }
}

fn flat(array: &Array) -> Vec<f64> {
    oracle(array).iter().copied().collect()
}

impl Case {
    /// Of the images, the weights and the outputs.
    fn shapes(self) -> [[usize; 4]; 3] {
        let ([high, wide], filters) = (self.slides, self.groups * self.filters);
        [
            [
                self.batch,
                high.input,
                wide.input,
                self.groups * self.channels,
            ],
            [filters, self.channels, high.kernel, wide.kernel],
            [self.batch, high.output, wide.output, filters],
        ]
    }

    /// Sums every product of the definition: the two gradients, and the outputs.
    fn defined(self, given: &[Array; 3]) -> [Vec<f64>; 3] {
        let [x, w, g] = given.each_ref().map(flat);
        let [mut dx, mut dw, mut y] = [&x, &w, &g].map(|like| vec![0.0; like.len()]);
        let ([high, wide], all_filters) = (self.slides, self.groups * self.filters);
        let seen = |slide: Slide, output: usize, tap: usize| {
            (output * slide.stride + tap * slide.dilation).wrapping_sub(slide.padding)
        };
        let taps = high.kernel * wide.kernel;
        for (output, tap) in (0..y.len()).flat_map(|at| (0..taps).map(move |tap| (at, tap))) {
            let (pixel, filter) = (output / all_filters, output % all_filters);
            let row = seen(high, pixel / wide.output % high.output, tap / wide.kernel);
            let col = seen(wide, pixel % wide.output, tap % wide.kernel);
            if row >= high.input || col >= wide.input {
                continue;
            }
            let input = (pixel / wide.output / high.output * high.input + row) * wide.input + col;
            let first = (input * self.groups + filter / self.filters) * self.channels;
            for channel in 0..self.channels {
                let (element, weight) = (
                    first + channel,
                    (filter * self.channels + channel) * taps + tap,
                );
                y[output] += x[element] * w[weight];
                dx[element] += g[output] * w[weight];
                dw[weight] += g[output] * x[element];
            }
        }
        [dx, dw, y]
    }

    /// Spoilt images hold one NaN. Sums are exact but for Winograd's, which get the `slack`.
    fn check<T: Real>(self, draws: &mut Draws, slack: f64, is_spoilt: bool) {
        let mut arrays = || self.shapes().map(|sizes| draws.array(T::DTYPE, &sizes));
        let (given, [mut dx, mut dw, mut y]) = (arrays(), arrays().map(Array::into_output));
        let has_nan = |values: &mut [T]| {
            values[values.len() / 2] = T::of(f64::NAN);
            Ok(())
        };
        if is_spoilt {
            given[0].modify(has_nan).unwrap();
        }
        let ([x, w, g], geometry) = (&given, &Geometry::new(&self.slides).unwrap());
        let compare = |what: &str, got: &Array, wanted: &[f64]| {
            for (got, wanted) in flat(got).into_iter().zip(wanted) {
                let agrees =
                    (got - wanted).abs() <= slack || !(got.is_finite() || wanted.is_finite());
                assert!(agrees, "{what} of {self:?}: got {got}, wanted {wanted}");
            }
        };
        let [of_images, of_weights, mut outputs] = self.defined(&given);
        let bias: Vec<_> = (0..w.sizes()[0])
            .map(|filter| T::of(filter as f64))
            .collect();
        for (output, bias) in outputs.iter_mut().zip(bias.iter().cycle()) {
            *output += bias.to_f64();
        }
        convolve(geometry, x, (w, self.groups), &bias, &mut y).unwrap();
        compare("outputs", &y, &outputs);
        image_gradient::<T>(geometry, g, (w, self.groups), &mut dx).unwrap();
        compare("the images' gradient", &dx, &of_images);
        weight_gradient::<T>(geometry, x, g, self.groups, &mut dw).unwrap();
        compare("the weights' gradient", &dw, &of_weights);

        let moves_by_one = self.slides.iter().all(|own| own.stride * own.dilation == 1);
        let (kept, residual) = (
            Filters::<T>::new(w, self.groups, moves_by_one),
            g.values().unwrap(),
        );
        let finish = Finish {
            residual: Some(&residual),
            low: T::of(-9.0),
            ..Finish::adding(&bias)
        };
        let mut y = Output::new(T::DTYPE, g.sizes()).unwrap();
        kept.unwrap().convolve(geometry, x, finish, &mut y).unwrap();
        for (output, residual) in outputs.iter_mut().zip(flat(g)) {
            *output = (*output + residual).clamp(-9.0, f64::INFINITY);
        }
        compare("finished outputs", &y, &outputs);
    }
}

#[test]
fn any_window_layout_and_grouping_matches_the_definition() {
    let mut draws = Draws::seeded(8);
    crate::at_every_level(|_| {
        for _ in 0..120 {
            let slides = [(); 2].map(|()| {
                let window = [
                    &[1, 1, 2, 3, 5][..],
                    &[1, 1, 2, 3],
                    &[1, 1, 2, 6],
                    &[0, 0, 1, 4],
                ];
                slide(
                    draws.one_of(&[1, 4, 7, 12]),
                    window.map(|all| draws.one_of(all)),
                )
            });
            let case = Case {
                batch: draws.one_of(&[1, 2, 5]),
                groups: draws.one_of(&[1, 1, 3]),
                channels: draws.one_of(&[1, 1, 2, 9]),
                filters: draws.one_of(&[1, 1, 3, 10]),
                slides,
            };
            match draws.one_of(&[DType::F32, DType::F64]) {
                DType::F32 => case.check::<f32>(&mut draws, 0.0, false),
                _ => case.check::<f64>(&mut draws, 0.0, false),
            }
        }
    });
}

fn square([batch, groups, channels, filters]: [usize; 4], side: usize, window: [usize; 4]) -> Case {
    Case {
        batch,
        groups,
        channels,
        filters,
        slides: [slide(side, window), slide(side + 1, window)],
    }
}

#[test]
fn sizes_that_are_cut_into_parts_match_the_definition() {
    let mut draws = Draws::seeded(12);
    let _settings = crate::exclusive();
    for case in [
        square([9, 1, 5, 7], 20, [3, 1, 1, 1]),
        square([7, 1, 10, 17], 10, [5, 1, 1, 0]),
        square([2, 1, 9, 16], 8, [4, 2, 1, 0]),
        square([3, 2, 2, 8], 19, [5, 1, 1, 0]),
        square([2, 1, 270, 9], 4, [3, 2, 1, 1]),
        square([4, 12, 1, 1], 45, [3, 2, 1, 1]),
        square([1, 1, 6, 2], 60, [3, 1, 1, 1]),
        square([3, 2, 20, 12], 16, [1, 1, 1, 0]),
    ] {
        case.check::<f32>(&mut draws, 0.0, false);
    }
}

/// The slack is about a hundred thousandth of a typical sum.
#[test]
fn tiles_match_the_definition_and_keep_a_nan_to_its_windows() {
    let mut draws = Draws::seeded(13);
    crate::at_every_level(|_| {
        square([2, 1, 17, 19], 9, [3, 1, 1, 1]).check::<f32>(&mut draws, 1e-3, false);
    });
    let _settings = crate::exclusive();
    for case in [
        square([6, 1, 16, 16], 21, [3, 1, 1, 1]),
        square([1, 1, 130, 129], 5, [3, 1, 1, 0]),
        square([1, 1, 100, 90], 5, [3, 1, 1, 2]),
    ] {
        case.check::<f32>(&mut draws, 4e-3, false);
    }
    square([1, 1, 16, 16], 8, [3, 1, 1, 1]).check::<f32>(&mut draws, 1e-3, true);
}
