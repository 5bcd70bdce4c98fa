//! Seeded random graphs give the same results with all passes on and all off, at several sizes.
//!
//! `GRAPH_SEEDS=5000` tries more of them.

use crate::sketch::{Sketch, compare, drawn, fed, window};
use jarosite::compiler::Passes;
use jarosite::compiler::actions::{Action, ListOp};
use jarosite::compiler::dataflow::Edge;
use jarosite::op::Effect;
use jarosite::ops::random::stream::uniform_like;
use jarosite::ops::reduce::Over;
use jarosite::ops::shape::describe::listed;
use jarosite::ops::shape::joined;
use jarosite::ops::shape::reshape::reshape;
use jarosite::ops::window::convolve::{convolve, convolve_last};
use jarosite::ops::window::pooling::{max_pool, sum_pool};
use jarosite::{DType, Dim, Result, Tensor};

/// Every value has the shape [batch, rows, columns, `WIDTH`], or one that broadcasts to it.
const WIDTH: usize = 6;
const DEEPEST: usize = 2;

type Unary = fn(&Tensor) -> Result<Tensor>;
type Binary = fn(&Tensor, &Tensor) -> Result<Tensor>;

const UNARY: [Unary; 16] = [
    Tensor::tanh,
    Tensor::sigmoid,
    Tensor::neg,
    Tensor::identity,
    |x| x.relu(0.0),
    |x| x.clamp(-0.5, 0.7),
    |x| x.mul(0.6),
    |x| x.div(-1.5)?.add(0.25),
    |x| x.softmax(1),
    |x| x.flipped(2),
    |x| x.moved(0, 3)?.moved(1, 2)?.moved(2, 1)?.moved(3, 0),
    |x| x.mean(Over::axis(2).keep()),
    |x| x.max(Over::axis(0))?.expanded(0),
    |x| x.to(DType::F64)?.sin()?.to(x.dtype()),
    |x| max_pool(&x.moved(-1, 1)?, window(2, 1))?.moved(1, -1),
    |x| {
        sum_pool(&x.moved(-1, 1)?, window(3, 1))?
            .mul(0.2)?
            .moved(1, -1)
    },
];

const BINARY: [Binary; 6] = [
    |x, y| x.add(y),
    |x, y| x.sub(y),
    |x, y| x.mul(y.tanh()),
    |x, y| x.maximum(y),
    |x, y| x.div(y.square()?.add(1.0)),
    |x, y| x.gt(f64::INFINITY)?.select(x, y),
];

struct Generator {
    sketch: Sketch,
    state: u64,
    dtype: DType,
    /// A value of the innermost branch or loop. A loop lies where its first values do.
    anchor: Option<Edge>,
}

impl Generator {
    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn weights(&mut self, sizes: &[usize], scale: f64) -> Edge {
        let low = -1.0 - self.below(50) as f64 / 100.0;
        let values = drawn(sizes, low).mul(scale).unwrap();
        self.sketch.constant(&values.to(self.dtype).unwrap())
    }

    /// Mostly the newest, so that chains grow.
    fn pick(&mut self, values: &[Edge]) -> Edge {
        let back = if self.below(3) > 0 {
            0
        } else {
            self.below(values.len())
        };
        values[values.len() - 1 - back]
    }

    fn unary(&mut self, x: Edge, body: Unary) -> Edge {
        self.sketch.op(&[x], move |x| body(&x[0]))
    }

    fn binary(&mut self, x: Edge, y: Edge, body: Binary) -> Edge {
        self.sketch.op(&[x, y], move |x| body(&x[0], &x[1]))
    }

    /// Adds so many steps, which may read these values.
    fn grow(&mut self, mut values: Vec<Edge>, count: usize, depth: usize) -> Vec<Edge> {
        for _ in 0..count {
            let (x, y) = (self.pick(&values), values[self.below(values.len())]);
            let (unary, binary) = (
                UNARY[self.below(UNARY.len())],
                BINARY[self.below(BINARY.len())],
            );
            values.push(match self.below(if depth < DEEPEST { 23 } else { 21 }) {
                0..4 => self.unary(x, unary),
                4..7 => self.binary(x, y, binary),
                7..10 => {
                    let by_channel = self.weights(&[WIDTH], 1.0);
                    self.binary(x, by_channel, binary)
                }
                10..12 => self.dense(x),
                12..14 => self.convolution(x),
                14 => self.layer_norm(x),
                15 => self.gelu(x),
                16 => self.attention(x, y),
                17 => self.halves_swapped(x),
                18 => self.rows_by_mask(x),
                19 => self.noisy(x),
                20 => self.through_list(x, y),
                21 => self.branch(&values, depth),
                _ => self.repeat(&values, depth),
            });
        }
        values
    }

    fn dense(&mut self, x: Edge) -> Edge {
        let weights = self.weights(&[WIDTH, WIDTH], 0.4);
        if self.below(2) == 0 {
            return self.binary(x, weights, |x, weights| x.mmul(&weights.t()?));
        }
        let shape = self.unary(x, |x| listed(x.dims(), DType::I32));
        let rows = self.unary(x, |x| x.reshaped(&[Dim::UNKNOWN, WIDTH.into()]));
        let rows = self.binary(rows, weights, Tensor::mmul);
        self.binary(rows, shape, |rows, shape| reshape(rows, Some(shape), &[]))
    }

    fn convolution(&mut self, x: Edge) -> Edge {
        let (groups, is_last) = ([1, 2, WIDTH][self.below(3)], self.below(2) == 0);
        let operands = [
            x,
            self.weights(&[WIDTH, WIDTH / groups, 3, 3], 0.15),
            self.weights(&[WIDTH, 1, 1], 1.0),
        ];
        self.sketch
            .op(&operands, move |x| match is_last && groups != 2 {
                true => convolve_last(&x[0], &x[1], Some(&x[2].flat()?), window(3, 1), groups),
                false => {
                    let y = convolve(&x[0].moved(-1, 1)?, &x[1], None, window(3, 1), groups)?;
                    y.mul(&x[2])?.moved(1, -1)
                }
            })
    }

    fn layer_norm(&mut self, x: Edge) -> Edge {
        let mean = self.unary(x, |x| x.mean(Over::axis(-1).keep()));
        let centred = self.binary(x, mean, |x, mean| x.sub(mean));
        let spread = self.unary(centred, |x| {
            x.square()?.mean(Over::axis(3).keep())?.add(0.1)
        });
        self.binary(centred, spread, |x, spread| x.mul(spread.rsqrt()))
    }

    fn gelu(&mut self, x: Edge) -> Edge {
        let gate = self.unary(x, |x| {
            x.mul(std::f64::consts::FRAC_1_SQRT_2)?.erf()?.add(1.0)
        });
        self.binary(x, gate, |x, gate| x.mul(gate)?.mul(0.5))
    }

    fn attention(&mut self, x: Edge, y: Edge) -> Edge {
        let scores = self.binary(x, y, |x, y| x.mmul(&y.t()?)?.mul(0.3));
        let masked = self.binary(scores, y, |scores, y| scores.add(y.narrowed(3, 0, 1)?.t()));
        let weights = self.unary(masked, |scores| scores.softmax(-1));
        self.binary(weights, y, Tensor::mmul)
    }

    fn halves_swapped(&mut self, x: Edge) -> Edge {
        self.unary(x, |x| {
            joined(&[x.narrowed(3, 2, WIDTH - 2)?, x.narrowed(3, 0, 2)?], -1)
        })
    }

    /// By way of a size that depends on values.
    fn rows_by_mask(&mut self, x: Edge) -> Edge {
        let places = self.unary(x, |x| x.flat()?.is_finite()?.true_positions());
        let taken = self.binary(x, places, |x, places| x.flat()?.take(places, 0));
        self.binary(taken, x, Tensor::reshaped_like)
    }

    fn noisy(&mut self, x: Edge) -> Edge {
        let noise = self
            .sketch
            .op_with(Effect::Random, &[x], |x| uniform_like(&x[0], 0.0, 1.0));
        self.binary(x, noise, |x, noise| x.mul(noise))
    }

    fn through_list(&mut self, x: Edge, y: Edge) -> Edge {
        let (no_shape, index) = (self.sketch.integer(-1), self.below(2) as i64);
        let mut list = self.sketch.action(Action::List(ListOp::Empty), &[no_shape]);
        for item in [x, y] {
            list = self
                .sketch
                .action(Action::List(ListOp::Push), &[list, item]);
        }
        let operands = [list, self.sketch.integer(index), no_shape];
        self.sketch
            .action(Action::List(ListOp::Get(self.dtype)), &operands)
    }

    /// The last of a few steps, made to depend on the newest of the values.
    fn inner(&mut self, mut values: Vec<Edge>, newest: Edge, depth: usize) -> Edge {
        values.push(newest);
        let count = 1 + self.below(4);
        let outer = self.anchor.replace(newest);
        let last = *self.grow(values, count, depth + 1).last().unwrap();
        self.anchor = outer;
        self.binary(last, newest, |last, newest| last.add(newest)?.tanh())
    }

    fn branch(&mut self, values: &[Edge], depth: usize) -> Edge {
        let x = self.pick(values);
        let test: Unary = match self.below(3) {
            0 => |x| Tensor::scalar(DType::Bool, u8::from(x.rank() == 4)),
            axis => [
                |x: &Tensor| listed(x.dims(), DType::I64)?.at(0, 0)?.gt(1.0),
                |x: &Tensor| listed(x.dims(), DType::I64)?.at(0, 1)?.gt(2.0),
            ][axis - 1],
        };
        let predicate = self.unary(x, test);
        let sides = self.sketch.switch(x, predicate);
        let sides = sides.map(|side| self.inner(values.to_vec(), side, depth));
        self.sketch.merge(&sides)
    }

    fn repeat(&mut self, values: &[Edge], depth: usize) -> Edge {
        let firsts = [self.pick(values), self.pick(values)];
        let anchor = self.anchor.unwrap_or(firsts[0]);
        let firsts = firsts.map(|first| self.binary(first, anchor, |x, _| Ok(x.clone())));
        let times = self.below(3) as i64;
        let times = self.sketch.integer(times);
        let mut sketch = std::mem::take(&mut self.sketch);
        let lasts = sketch.repeat(times, &firsts, |sketch, _, state| {
            std::mem::swap(sketch, &mut self.sketch);
            let next = self.inner([values, &state[1..]].concat(), state[0], depth);
            let other = state[self.below(2)];
            std::mem::swap(sketch, &mut self.sketch);
            vec![next, other]
        });
        self.sketch = sketch;
        self.binary(lasts[0], lasts[1], |x, y| x.sub(y))
    }
}

fn check(seed: u64) {
    let mut generator = Generator {
        sketch: Sketch::default(),
        anchor: None,
        state: seed,
        dtype: if seed % 4 == 3 {
            DType::F64
        } else {
            DType::F32
        },
    };
    let inputs = vec![generator.sketch.input(), generator.sketch.input()];
    let count = 3 + generator.below(14);
    let values = generator.grow(inputs, count, 0);
    let outputs = [
        values[values.len() - 1],
        values[generator.below(values.len())],
    ];
    let model = generator.sketch.finish(&outputs);
    for shapes in [
        [[2, 3, 4, WIDTH], [2, 3, 4, WIDTH]],
        [[1, 5, 2, WIDTH], [3, 1, 2, WIDTH]],
        [[3, 2, 1, WIDTH], [1, 2, 7, WIDTH]],
        [[2, 3, 4, WIDTH], [2, 3, 4, WIDTH]],
    ] {
        let inputs = [drawn(&shapes[0], -1.0), drawn(&shapes[1], -1.5)];
        let inputs = inputs.map(|x| x.to(generator.dtype).unwrap());
        if let Err(difference) = compare(&model, &fed(&inputs)) {
            let listing = model.listing(&fed(&inputs), Passes::On).unwrap_or_default();
            panic!("seed {seed}, shapes {shapes:?}: {difference}, from\n{listing}");
        }
    }
}

#[test]
fn the_passes_change_no_result() {
    let seeds = std::env::var("GRAPH_SEEDS").map_or(300, |seeds| seeds.parse().unwrap());
    (0..seeds).for_each(check);
}
