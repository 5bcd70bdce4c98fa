//! Forests and boosted trees, arranged once into the tables that the engine walks.

use super::classical::{classified, rows_of, transformed};
use super::{Catalog, Compute, Meaning};
use crate::call::Settings;
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Result, bail, ensure, invalid};
use jarosite_kernels::Output;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::forest::forest_totals;
use jarosite_ops::catalog::index::take::Combine;
use jarosite_ops::catalog::shape::joined;
use std::collections::{BTreeMap, HashMap};
use std::iter::zip;

/// By ONNX's numbers for them.
const MODES: [&str; 7] = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER"];

pub fn declare(ops: &mut Catalog) {
    // The rates of hits are a hint on speed.
    macro_rules! signature {
        ($own:literal) => {
            concat!(
                "1 base_values base_values_as_tensor nodes_falsenodeids nodes_featureids nodes_hitrates \
                 nodes_hitrates_as_tensor nodes_missing_value_tracks_true nodes_modes nodes_nodeids \
                 nodes_treeids nodes_truenodeids nodes_values nodes_values_as_tensor post_transform ",
                $own
            )
        };
    }
    let classes = signature!(
        "class_ids class_nodeids class_treeids class_weights class_weights_as_tensor classlabels_int64s classlabels_strings"
    );
    ops.add(
        "ai.onnx.ml.TreeEnsembleClassifier",
        classes,
        Meaning::Prepared(classifier),
    );
    let targets = signature!(
        "aggregate_function n_targets target_ids target_nodeids target_treeids target_weights target_weights_as_tensor"
    );
    ops.add(
        "ai.onnx.ml.TreeEnsembleRegressor",
        targets,
        Meaning::Prepared(regressor),
    );
    let general = "1 aggregate_function leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs \
                   nodes_falsenodeids nodes_featureids nodes_hitrates nodes_missing_value_tracks_true nodes_modes \
                   nodes_splits nodes_trueleafs nodes_truenodeids post_transform tree_roots";
    ops.add(
        "ai.onnx.ml.TreeEnsemble",
        general,
        Meaning::Prepared(ensemble),
    );
}

/// A node as a file has it. A child is a node's number, or the complement of a leaf's.
struct Split {
    feature: i64,
    mode: usize,
    values: Vec<f64>,
    is_true_for_nan: bool,
    /// For true, and for false.
    children: [i64; 2],
}

/// The trees, as [`forest_totals`] takes them.
struct Forest {
    bounds: Tensor,
    links: Tensor,
    roots: Tensor,
    leaves: Tensor,
    /// What each leaf holds for a target that it says nothing of.
    neutral: f64,
    combine: Combine,
    divisor: f64,
}

#[derive(Default)]
struct Tables {
    bounds: Vec<[f64; 2]>,
    links: Vec<[i64; 3]>,
    room: Reservation,
}

impl Tables {
    /// Adds tests that lead to the first child if a feature lies in any of some closed ranges.
    fn add(
        &mut self,
        feature: i64,
        ranges: &[[f64; 2]],
        [inside, outside]: [i64; 2],
    ) -> Result<i64> {
        self.room
            .grow(ranges.len() * 2 * size_of::<([f64; 2], [i64; 3])>())?;
        Ok(ranges.iter().fold(outside, |otherwise, range| {
            self.bounds.push(*range);
            self.links.push([feature, inside, otherwise]);
            self.links.len() as i64 - 1
        }))
    }

    /// NaN lies in no range. Where it must count as true, the ranges are those of false.
    fn add_split(&mut self, split: &Split, [yes, no]: [i64; 2]) -> Result<i64> {
        let (low, high, edge) = (
            f64::NEG_INFINITY,
            f64::INFINITY,
            split.values.first().copied().unwrap_or(f64::NAN),
        );
        let (below, above) = ([low, edge.next_down()], [edge.next_up(), high]);
        let points: Vec<_> = split.values.iter().map(|&value| [value, value]).collect();
        let (when_true, when_false) = match MODES[split.mode] {
            "LEQ" => (vec![[low, edge]], vec![above]),
            "LT" => (vec![below], vec![[edge, high]]),
            "GTE" => (vec![[edge, high]], vec![below]),
            "GT" => (vec![above], vec![[low, edge]]),
            "NEQ" => return self.add(split.feature, &points, [no, yes]),
            _ if split.is_true_for_nan => {
                let others = self.add(split.feature, &[[low, high]], [no, yes])?;
                return self.add(split.feature, &points, [yes, others]);
            }
            _ => (points, Vec::new()),
        };
        match split.is_true_for_nan {
            true => self.add(split.feature, &when_false, [no, yes]),
            false => self.add(split.feature, &when_true, [yes, no]),
        }
    }

    /// Adds the splits under each root, every one after its children, and returns the new roots.
    fn add_trees(&mut self, splits: &[Split], roots: &[i64]) -> Result<Vec<i64>> {
        let (mut places, mut is_open) = (HashMap::new(), vec![false; splits.len()]);
        let place = |places: &HashMap<i64, i64>, node: i64| {
            if node < 0 {
                Some(node)
            } else {
                places.get(&node).copied()
            }
        };
        let mut waiting = roots.to_vec();
        while let Some(&node) = waiting.last() {
            if place(&places, node).is_some() {
                waiting.pop();
                continue;
            }
            let split = splits
                .get(node as usize)
                .ok_or_else(|| invalid!("wanted nodes that exist, got {node}"))?;
            if let [Some(yes), Some(no)] = split.children.map(|child| place(&places, child)) {
                places.insert(node, self.add_split(split, [yes, no])?);
                continue;
            }
            ensure!(
                !std::mem::replace(&mut is_open[node as usize], true),
                "wanted trees, got a cycle"
            );
            waiting.extend(split.children);
        }
        Ok(roots
            .iter()
            .filter_map(|&root| place(&places, root))
            .collect())
    }
}

impl Forest {
    /// Each weight is a leaf, a target and a value.
    fn new(
        splits: &[Split],
        roots: &[i64],
        weights: &[(usize, i64, f64)],
        sizes: [usize; 2],
        aggregate: &str,
    ) -> Result<Self> {
        let (combine, neutral) = match aggregate {
            "SUM" | "AVERAGE" => (Combine::Add, 0.0),
            "MIN" => (Combine::Min, f64::INFINITY),
            "MAX" => (Combine::Max, f64::NEG_INFINITY),
            other => bail!("wanted the aggregate SUM, AVERAGE, MIN or MAX, got `{other}`"),
        };
        let mut leaves = Output::new(DType::F64, &sizes)?;
        leaves.fill(neutral)?;
        for &(leaf, target, weight) in weights {
            ensure!(
                (target as usize) < sizes[1],
                "wanted one of {} targets, got {target}",
                sizes[1]
            );
            let held = &mut leaves.slice_mut::<f64>()[leaf * sizes[1] + target as usize];
            *held = if held.is_finite() {
                *held + weight
            } else {
                weight
            };
        }
        let mut tables = Tables::default();
        let roots = tables.add_trees(splits, roots)?;
        let count = tables.links.len();
        Ok(Self {
            bounds: Tensor::from_values(&[count, 2], tables.bounds.as_flattened())?,
            links: Tensor::from_values(&[count, 3], tables.links.as_flattened())?,
            roots: Tensor::from_values(&[roots.len()], &roots)?,
            leaves: leaves.into(),
            neutral,
            combine,
            divisor: if aggregate == "AVERAGE" {
                roots.len() as f64
            } else {
                1.0
            },
        })
    }

    /// Reads the form in which nodes and leaves are named by tree and number.
    fn by_ids(settings: &Settings, prefix: &str, targets: usize) -> Result<Self> {
        let modes = settings.maybe_texts("nodes_modes")?.unwrap_or_default();
        let column = |name: &str| column(settings, &[&format!("nodes_{name}")], modes.len());
        let (trees, ids, features) = (
            column("treeids")?,
            column("nodeids")?,
            column("featureids")?,
        );
        let children = [column("truenodeids")?, column("falsenodeids")?];
        let for_nan = column("missing_value_tracks_true")?;
        let values = floats(
            settings,
            &["nodes_values", "nodes_values_as_tensor"],
            modes.len(),
        )?;

        let (mut numbers, mut roots, mut counts) = (HashMap::new(), BTreeMap::new(), [0, 0]);
        for (node, mode) in modes.iter().enumerate() {
            let count = &mut counts[usize::from(mode == b"LEAF")];
            let number = if mode == b"LEAF" { !*count } else { *count };
            *count += 1;
            numbers.insert((trees[node], ids[node]), number);
            roots.entry(trees[node]).or_insert(number);
        }
        let number = |tree: i64, id: i64| {
            let found = numbers.get(&(tree, id)).copied();
            found.ok_or_else(|| invalid!("wanted nodes that exist, got {id} of tree {tree}"))
        };
        let split = |node: usize| {
            let name = String::from_utf8_lossy(&modes[node]);
            let mode = MODES[..6]
                .iter()
                .position(|own| name.strip_prefix("BRANCH_") == Some(own));
            Ok(Split {
                feature: features[node],
                mode: mode.ok_or_else(|| invalid!("wanted a known test, got `{name}`"))?,
                values: vec![values[node]],
                is_true_for_nan: for_nan[node] != 0,
                children: [
                    number(trees[node], children[0][node])?,
                    number(trees[node], children[1][node])?,
                ],
            })
        };
        let splits = (0..modes.len())
            .filter(|&node| modes[node] != b"LEAF")
            .map(split);
        let splits = splits.collect::<Result<Vec<_>>>()?;

        let named = |suffix: &str| format!("{prefix}_{suffix}");
        let owners = settings.ints(&named("ids"))?;
        let [trees, ids] = ["treeids", "nodeids"]
            .map(|name| self::column(settings, &[&named(name)], owners.len()));
        let values = floats(
            settings,
            &[&named("weights"), &named("weights_as_tensor")],
            owners.len(),
        )?;
        let weight = |(((tree, id), &target), value)| match number(tree, id)? {
            leaf @ ..0 => Ok((!leaf as usize, if targets == 1 { 0 } else { target }, value)),
            _ => bail!("wanted weights on leaves, got one on node {id} of tree {tree}"),
        };
        let weights = zip(zip(zip(trees?, ids?), owners), values)
            .map(weight)
            .collect::<Result<Vec<_>>>()?;
        let aggregate = settings.text("aggregate_function", "SUM")?;
        Self::new(
            &splits,
            &Vec::from_iter(roots.into_values()),
            &weights,
            [counts[1] as usize, targets],
            aggregate,
        )
    }

    fn scores(&self, x: &Tensor, base: Option<&Tensor>) -> Result<Tensor> {
        let mut totals = forest_totals(
            &rows_of(x)?,
            &self.bounds,
            &self.links,
            &self.roots,
            &self.leaves,
            self.combine,
        )?;
        if self.neutral != 0.0 {
            totals = totals.eq(self.neutral)?.select(0.0, &totals)?;
        }
        base.into_iter()
            .try_fold(totals.div(self.divisor)?, |scores, base| scores.add(base))
    }
}

fn floats(settings: &Settings, names: &[&str], count: usize) -> Result<Vec<f64>> {
    let Some(given) = settings
        .maybe_tensor(names)?
        .filter(|given| !given.count().is(0))
    else {
        return Ok(vec![0.0; count]);
    };
    ensure!(
        given.count() == count,
        "wanted {count} values for `{}`, got {given:?}",
        names[0]
    );
    Ok(given.values()?.to_vec())
}

/// So many integers, which are 0 if the attribute is not set.
fn column(settings: &Settings, names: &[&str], count: usize) -> Result<Vec<i64>> {
    Ok(floats(settings, names, count)?
        .into_iter()
        .map(|value| value as i64)
        .collect())
}

fn base_values(settings: &Settings) -> Result<Option<Tensor>> {
    let given = settings.maybe_tensor(&["base_values", "base_values_as_tensor"])?;
    Ok(given.filter(|given| !given.count().is(0)))
}

fn regressor(settings: &Settings) -> Result<Compute> {
    let forest = Forest::by_ids(settings, "target", settings.count("n_targets")?)?;
    Ok(Box::new(move |x| {
        let scores = forest
            .scores(&x[0], base_values(x)?.as_ref())?
            .to(DType::F32)?;
        Ok(vec![transformed(
            &scores,
            x.text("post_transform", "NONE")?,
        )?])
    }))
}

/// With two classes, the leaves may all speak of one: they then give the second's probability if
/// none is negative and nothing transforms them, and otherwise its margin.
fn classifier(settings: &Settings) -> Result<Compute> {
    const LABELS: [&str; 2] = ["classlabels_int64s", "classlabels_strings"];
    let (classes, owners) = (
        settings.tensor(&LABELS)?.count().get()?,
        settings.ints("class_ids")?,
    );
    let is_binary = classes == 2 && owners.iter().all(|owner| *owner == owners[0]);
    let forest = Forest::by_ids(settings, "class", if is_binary { 1 } else { classes })?;
    let are_shares = forest
        .leaves
        .values::<f64>()?
        .iter()
        .all(|weight| *weight >= 0.0);
    Ok(Box::new(move |x| {
        let transform = x.text("post_transform", "NONE")?;
        let base = base_values(x)?.map(|all| {
            if is_binary {
                all.flat()?.flipped(0)?.at(0, 0)
            } else {
                Ok(all)
            }
        });
        let mut scores = forest
            .scores(&x[0], base.transpose()?.as_ref())?
            .to(DType::F32)?;
        if is_binary {
            let first = if are_shares && transform == "NONE" {
                scores.one_minus()
            } else {
                scores.neg()
            };
            scores = joined(&[first?, scores], 1)?;
        }
        classified(
            &x.tensor(&LABELS)?,
            &scores,
            transformed(&scores, transform)?,
        )
    }))
}

fn ensemble(settings: &Settings) -> Result<Compute> {
    let (features, targets) = (
        settings.ints("nodes_featureids")?,
        settings.ints("leaf_targetids")?,
    );
    let column = |name: &str| column(settings, &[&format!("nodes_{name}")], features.len());
    let side = |side: &str| -> Result<Vec<i64>> {
        let pairs = zip(
            column(&format!("{side}nodeids"))?,
            column(&format!("{side}leafs"))?,
        );
        let child = |(id, is_leaf): (i64, i64)| match (id, is_leaf) {
            (0.., 0) => Ok(id),
            _ if (id as usize) < targets.len() => Ok(!id),
            _ => bail!("wanted nodes and leaves that exist, got {id}"),
        };
        pairs.map(child).collect()
    };
    let (yes, no, modes, for_nan) = (
        side("true")?,
        side("false")?,
        column("modes")?,
        column("missing_value_tracks_true")?,
    );
    let edges = floats(settings, &["nodes_splits"], features.len())?;
    let members = settings
        .maybe_tensor(&["membership_values"])?
        .map(|all| all.values::<f64>())
        .transpose()?;
    let mut sets = members
        .as_deref()
        .unwrap_or_default()
        .split(|value| value.is_nan());
    let split = |node: usize| {
        let mode = modes[node] as usize;
        ensure!(mode < MODES.len(), "wanted a known test, got {mode}");
        Ok(Split {
            feature: features[node],
            mode,
            values: if MODES[mode] == "MEMBER" {
                sets.next().unwrap_or_default().to_vec()
            } else {
                vec![edges[node]]
            },
            is_true_for_nan: for_nan[node] != 0,
            children: [yes[node], no[node]],
        })
    };
    let splits = (0..features.len()).map(split).collect::<Result<Vec<_>>>()?;
    let values = floats(settings, &["leaf_weights"], targets.len())?;
    let weights: Vec<_> = (0..targets.len())
        .map(|leaf| (leaf, targets[leaf], values[leaf]))
        .collect();
    let named = |names: &[&'static str], name: &str, default: i64| {
        let found = names.get(settings.int(name, default)? as usize).copied();
        found.ok_or_else(|| invalid!("wanted a known number for `{name}`"))
    };
    let aggregate = named(&["AVERAGE", "SUM", "MIN", "MAX"], "aggregate_function", 1)?;
    let transform = named(
        &["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"],
        "post_transform",
        0,
    )?;
    let sizes = [targets.len(), settings.count("n_targets")?];
    let forest = Forest::new(
        &splits,
        settings.ints("tree_roots")?,
        &weights,
        sizes,
        aggregate,
    )?;
    Ok(Box::new(move |x| {
        Ok(vec![
            transformed(&forest.scores(&x[0], None)?, transform)?.to(x[0].dtype())?,
        ])
    }))
}
