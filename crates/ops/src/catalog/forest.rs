//! Ensembles of decision trees.

use crate::catalog::index::take::Combine;
use crate::catalog::prelude::*;

/// So many examples go down a tree side by side, so that each one's waits hide the others'.
const ABREAST: usize = 8;

/// Takes each row of x down each tree, and combines the rows of `leaves` that it ends at: by `Add`,
/// `Min` or `Max`. The totals are doubles.
///
/// A node has a row of `links`: a feature and two children. It leads to the first if the feature
/// lies within its row of `bounds`, ends included. A child or a root is the number of an earlier
/// node, or the complement of a leaf's.
#[op(internal, primitive)]
pub fn forest_totals(
    x: &Tensor,
    bounds: &Tensor,
    links: &Tensor,
    roots: &Tensor,
    leaves: &Tensor,
    combine: Combine,
) -> Result<Tensor> {
    let ([examples, features], [_, targets]) = (x.dims_of("examples")?, leaves.dims_of("leaves")?);
    let [nodes, _] = links.dims_of("links")?;
    links.expect_dims("links", &dims![nodes, 3])?;
    bounds.expect_dims("bounds", &dims![nodes, 2])?;
    let start = match combine {
        Combine::Add => 0.0,
        Combine::Min => f64::INFINITY,
        Combine::Max => f64::NEG_INFINITY,
        _ => bail!("wanted leaves to be added, or the least or the greatest, got {combine:?}"),
    };
    kernel(Spec::new(DType::F64, [examples, targets]), |output| {
        let (x, roots, leaves) = (
            x.values::<f64>()?,
            roots.values::<i64>()?,
            leaves.values::<f64>()?,
        );
        let (bounds, links, targets) = (
            bounds.values::<f64>()?,
            links.values::<i64>()?,
            targets.get()?,
        );
        let trees = Trees {
            bounds: bounds.as_chunks().0,
            links: links.as_chunks().0,
            features: features.get()?,
        };
        let work = roots.len().saturating_mul(64 + targets);
        threads::blocks(
            &mut output.values_mut::<f64>()?,
            targets,
            work,
            |first, totals| {
                totals.fill(start);
                for &root in roots.iter() {
                    for (first, totals) in zip(
                        (first..).step_by(ABREAST),
                        totals.chunks_mut(ABREAST * targets),
                    ) {
                        let ends = trees.descend(
                            root,
                            &x[first * trees.features..],
                            totals.len() / targets,
                        )?;
                        for (totals, end) in zip(totals.chunks_exact_mut(targets), ends) {
                            let leaf = (!end as usize)
                                .checked_mul(targets)
                                .and_then(|at| leaves.get(at..)?.get(..targets));
                            combine.apply(
                                totals,
                                leaf.ok_or_else(|| {
                                    invalid!("wanted leaves that exist, got {}", !end)
                                })?,
                            );
                        }
                    }
                }
                Ok(())
            },
        )
    })
}

struct Trees<'a> {
    bounds: &'a [[f64; 2]],
    links: &'a [[i64; 3]],
    features: usize,
}

impl Trees<'_> {
    /// Where each of the first so many examples ends.
    #[inline]
    fn descend(&self, root: i64, examples: &[f64], count: usize) -> Result<[i64; ABREAST]> {
        let mut places: [_; ABREAST] =
            std::array::from_fn(|example| if example < count { root } else { -1 });
        while places.iter().any(|place| *place >= 0) {
            for (example, place) in places.iter_mut().enumerate() {
                // One that has arrived looks at the root again, which spares a branch.
                let node = if *place < 0 { root } else { *place } as usize;
                let (Some(&[feature, inside, outside]), Some(&[low, high])) =
                    (self.links.get(node), self.bounds.get(node))
                else {
                    bail!("wanted nodes that exist, got {node}")
                };
                ensure!(
                    (feature as usize) < self.features && inside.max(outside) < node as i64,
                    "wanted a tree over {} features, got a node on feature {feature}",
                    self.features
                );
                let value = examples[example.min(count - 1) * self.features + feature as usize];
                let next = std::hint::select_unpredictable(
                    (low <= value) & (value <= high),
                    inside,
                    outside,
                );
                *place = std::hint::select_unpredictable(*place < 0, *place, next);
            }
        }
        Ok(places)
    }
}
