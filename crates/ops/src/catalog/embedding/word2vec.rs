//! The training steps of Word2Vec and ParagraphVectors.
//!
//! ND4J defines both ops to change their tables in place, and to yield all their inputs. A call is
//! one round or a batch of them, with a row of each list for each round. What is not used comes as
//! an empty array. A call runs on one thread: DL4J makes calls from several, which share the
//! tables without locks, as Word2Vec always has.

use crate::catalog::prelude::*;
use crate::op::is_dry_run;
use jarosite_kernels::Values;

/// The table of sigmoids covers scores from minus this to plus this.
const SCORE_RANGE: f64 = 6.0;
/// Usual counts are 5 to 20. A wild one would keep a call busy for years.
const MOST_NEGATIVES: usize = 1 << 16;

/// A list with an equal share for each round.
struct PerRound<T> {
    values: Values<T>,
    each: usize,
}

impl<T: Element> PerRound<T> {
    fn new(list: &Tensor, rounds: usize, what: &str) -> Result<Self> {
        let values = list.values()?;
        let each = values.len() / rounds.max(1);
        ensure!(
            each * rounds == values.len(),
            "wanted {what} for each of {rounds} rounds, got shape {:?}",
            list.dims()
        );
        Ok(Self { values, each })
    }

    fn of(&self, round: usize) -> &[T] {
        &self.values[round * self.each..][..self.each]
    }
}

/// The inputs that the two ops share.
struct Training<'a> {
    /// The word to predict, for negative sampling.
    answers: &'a Tensor,
    /// The word to predict as a path in a tree: its nodes, padded with -1, and its turns.
    nodes: &'a Tensor,
    turns: &'a Tensor,
    /// The vectors of the words, those of the tree's nodes, and those for negative sampling; the
    /// table of sigmoids; the words to sample from; each round's learning rate, and its seed.
    tables: &'a [Tensor; 7],
    /// If it is not empty, this vector is trained and the tables are left alone.
    inferred: &'a Tensor,
    negatives: usize,
}

/// The words whose mean vector makes a round's prediction. Negative ones are padding.
struct Context {
    words: PerRound<i32>,
    /// 1 for each word that must not change.
    locks: Option<PerRound<i32>>,
    /// If it is given, only so many words at the end may change: the labels of a document.
    labels: Option<PerRound<i32>>,
}

impl Context {
    fn trained(&self, round: usize) -> impl Iterator<Item = i32> {
        let words = self.words.of(round);
        let count =
            |labels: &PerRound<i32>| labels.of(round).first().map_or(0, |count| *count.max(&0));
        let count = self
            .labels
            .as_ref()
            .map_or(words.len(), |labels| count(labels) as usize);
        let locks = self.locks.as_ref().map_or(&[][..], |locks| locks.of(round));
        (words.len().saturating_sub(count)..words.len())
            .filter(move |&place| words[place] >= 0 && locks.get(place) != Some(&1))
            .map(move |place| words[place])
    }
}

#[inline(always)]
fn row<T>(table: &mut [T], index: i32, width: usize) -> Result<&mut [T]> {
    let len = table.len();
    let found = (index as usize)
        .checked_mul(width)
        .and_then(|start| table.get_mut(start..)?.get_mut(..width));
    found.ok_or_else(|| invalid!("wanted a row of a table of {}, got {index}", len / width))
}

#[inline(always)]
fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    // Separate sums let the loop run on vectors.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [T::ZERO; 8];
    for (a, b) in zip(a, b) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest = zip(a_rest, b_rest).fold(T::ZERO, |sum, (a, b)| sum + *a * *b);
    sums.into_iter().fold(rest, |sum, lane| sum + lane)
}

#[inline(always)]
fn add_scaled<T: Float>(target: &mut [T], scale: T, source: &[T]) {
    for (target, &source) in zip(target, source) {
        *target += scale * source;
    }
}

/// One round: logistic regressions from one hidden vector.
struct Round<'a, T> {
    hidden: &'a [T],
    /// What is to be added to the vectors that `hidden` came from.
    correction: &'a mut [T],
    sigmoids: &'a [T],
    rate: T,
    is_frozen: bool,
}

impl<T: Float> Round<'_, T> {
    /// Moves the prediction by `weights` towards `label`. A score beyond the table of sigmoids
    /// counts as certain if `saturates`, and otherwise teaches nothing.
    #[inline(always)]
    fn learn(&mut self, weights: &mut [T], label: T, saturates: bool) {
        let score = dot(self.hidden, weights);
        let steps_per_unit = T::of(self.sigmoids.len() as f64 / SCORE_RANGE / 2.0);
        let place = ((score + T::of(SCORE_RANGE)) * steps_per_unit).to_f64();
        let predicted = match self.sigmoids.get(place as usize) {
            Some(&sigmoid) if place >= 0.0 => sigmoid,
            _ if saturates && score > T::ZERO => T::ONE,
            _ if saturates && score < T::ZERO => T::ZERO,
            _ => return,
        };
        let step = (label - predicted) * self.rate;
        add_scaled(self.correction, step, weights);
        if !self.is_frozen {
            add_scaled(weights, step, self.hidden);
        }
    }
}

/// Draws words with Word2Vec's linear congruential generator.
struct Sampler<'a, T> {
    words: &'a [T],
    vocabulary: usize,
    /// ND4J reads the state as unsigned in a batch, and as signed in a single round.
    is_signed: bool,
}

impl<T: Float> Sampler<'_, T> {
    #[inline(always)]
    fn draw(&self, state: &mut i64) -> i32 {
        *state = state.wrapping_mul(25_214_903_917).wrapping_add(11);
        let bits = if self.is_signed {
            (*state >> 16).unsigned_abs()
        } else {
            *state as u64 >> 16
        };
        let word: i32 = self.words[(bits % self.words.len() as u64) as usize].cast();
        if (word as usize) < self.vocabulary {
            return word;
        }
        (*state as u64 % (self.vocabulary.max(2) as u64 - 1) + 1) as i32
    }
}

impl Training<'_> {
    fn rounds(&self) -> Result<usize> {
        self.tables[5].count().get()
    }

    fn run(&self, context: &Context) -> Result<()> {
        let [words, tree, sampled, ..] = self.tables;
        let (dtype, [_, width]) = (
            words.float_type("word vectors")?,
            words.dims_of("word vectors")?,
        );
        ensure!(
            width != 0,
            "wanted word vectors, got shape {:?}",
            words.dims()
        );
        for table in [tree, sampled]
            .into_iter()
            .filter(|table| table.count() != 0)
        {
            table.expect_dims("a table", &[Dim::UNKNOWN, width])?;
        }
        ensure!(
            self.negatives <= MOST_NEGATIVES,
            "wanted at most {MOST_NEGATIVES} negative samples, got {}",
            self.negatives
        );
        let inferred = self.inferred.count();
        ensure!(
            inferred == 0 || inferred == width,
            "wanted {width} values to infer, got {inferred}"
        );
        let [words, tree, sampled, inferred] =
            [words, tree, sampled, self.inferred].map(Tensor::array);
        let changed = [words?, tree?, sampled?, inferred?];
        let is_shared = |later: usize| {
            changed[..later]
                .iter()
                .any(|other| other.overlaps(changed[later]))
        };
        ensure!(
            !(1..4).any(is_shared),
            "wanted separate tables, got some that share memory"
        );
        with_float!(dtype, T => changed[0].modify(|words: &mut [T]| {
            changed[1].modify(|tree| {
                changed[2].modify(|sampled| {
                    changed[3].modify(|inferred| {
                        let (tables, width) = ([words, tree, sampled, inferred], width.get()?);
                        simd::run_narrow(#[inline(always)] || self.train(context, tables, width))
                    })
                })
            })
        }))
    }

    #[inline(always)]
    fn train<T: Float>(
        &self,
        context: &Context,
        [words, tree, sampled, inferred]: [&mut [T]; 4],
        width: usize,
    ) -> Result<()> {
        let ([.., sigmoids, pool, rates, seeds], rounds) = (self.tables, self.rounds()?);
        let (sigmoids, pool) = (sigmoids.values::<T>()?, pool.values::<T>()?);
        let nodes = PerRound::<i32>::new(self.nodes, rounds, "a path")?;
        let turns = PerRound::<i32>::new(self.turns, rounds, "a code")?;
        let answers = PerRound::<i32>::new(self.answers, rounds, "a word")?;
        let seeds = PerRound::<i64>::new(seeds, rounds, "a seed")?;
        let is_sampling = self.negatives > 0 && answers.each > 0;
        ensure!(
            !is_sampling || (!pool.is_empty() && seeds.each > 0),
            "wanted seeds and words to sample from, got an empty array"
        );
        let sampler = Sampler {
            words: &pool[..],
            vocabulary: words.len() / width,
            is_signed: rounds == 1,
        };
        let mut scratch = Scratch::<T>::new(2 * width)?;

        for (index, &rate) in rates.values::<T>()?.iter().enumerate() {
            scratch.fill(T::ZERO);
            let (hidden, correction) = scratch.split_at_mut(width);
            let sources = context.words.of(index).iter().filter(|word| **word >= 0);
            let count = sources.clone().count() + usize::from(!inferred.is_empty());
            let share = T::of(1.0 / count as f64);
            add_scaled(hidden, share, inferred);
            for &word in sources {
                add_scaled(hidden, share, row(words, word, width)?);
            }
            let mut round = Round {
                hidden,
                correction,
                sigmoids: &sigmoids,
                rate,
                is_frozen: !inferred.is_empty(),
            };
            for (&node, &turn) in zip(nodes.of(index), turns.of(index)) {
                if node >= 0 {
                    round.learn(row(tree, node, width)?, T::of(1.0 - f64::from(turn)), false);
                }
            }
            if is_sampling {
                let (answer, mut state) = (answers.of(index)[0], seeds.of(index)[0]);
                round.learn(row(sampled, answer, width)?, T::ONE, true);
                for _ in 0..self.negatives {
                    let word = sampler.draw(&mut state);
                    if word != answer {
                        round.learn(row(sampled, word, width)?, T::ZERO, true);
                    }
                }
            }
            add_scaled(inferred, T::ONE, correction);
            if inferred.is_empty() {
                for word in context.trained(index) {
                    add_scaled(row(words, word, width)?, T::ONE, correction);
                }
            }
        }
        Ok(())
    }
}

/// Predicts a word from one other, or from the inferred vector. The inputs are that other word and
/// then the fields of [`Training`].
#[op(primitive, changes_inputs, outputs = 12)]
fn skipgram(
    inputs: &[Tensor],
    _threads: Option<i64>,
    #[default(0)] negatives: usize,
) -> Result<Vec<Tensor>> {
    let Ok([words, answers, nodes, turns, tables @ .., inferred]) =
        <&[Tensor; 12]>::try_from(inputs)
    else {
        bail!("wanted 12 inputs, got {}", inputs.len());
    };
    if !is_dry_run() {
        let training = Training {
            answers,
            nodes,
            turns,
            tables,
            inferred,
            negatives,
        };
        let words = if inferred.count() == 0 {
            words
        } else {
            &zeros(DType::I32, dims![0])?
        };
        let words = PerRound::new(words, training.rounds()?, "a word")?;
        training.run(&Context {
            words,
            locks: None,
            labels: None,
        })?;
    }
    Ok(inputs.to_vec())
}

/// Predicts a word from the mean of its [`Context`] and of the inferred vector. Without
/// `trains_words`, only the vectors of labels change.
#[op(primitive, changes_inputs, outputs = 15)]
fn cbow(
    inputs: &[Tensor],
    _threads: Option<i64>,
    #[default(0)] negatives: usize,
    #[default(true)] trains_words: bool,
) -> Result<Vec<Tensor>> {
    let Ok(
        [
            _,
            answers,
            words,
            nodes,
            turns,
            tables @ ..,
            labels,
            locks,
            inferred,
        ],
    ) = <&[Tensor; 15]>::try_from(inputs)
    else {
        bail!("wanted 15 inputs, got {}", inputs.len());
    };
    if !is_dry_run() {
        let training = Training {
            answers,
            nodes,
            turns,
            tables,
            inferred,
            negatives,
        };
        let list = |list, what| PerRound::new(list, training.rounds()?, what);
        training.run(&Context {
            words: list(words, "a context")?,
            locks: Some(list(locks, "locks")?),
            labels: (!trains_words)
                .then(|| list(labels, "a count of labels"))
                .transpose()?,
        })?;
    }
    Ok(inputs.to_vec())
}
