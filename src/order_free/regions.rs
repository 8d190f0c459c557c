//! Nested regions of the graph of matches, each of which the solver can move as one.
//!
//! A step of conjugate gradients carries news across one match, so a ladder of n entities takes n
//! steps. Moving whole regions too, an additive multilevel preconditioner, makes that about √n.

use super::Design;
use crate::error::Result;
use crate::math::Real;
use crate::memory;
use crate::threads::Workers;

const NONE: usize = usize::MAX;

/// A forest. Its leaves are the entities, and every region comes after its parts.
pub struct Regions {
    parents: Vec<usize>,
    /// One over the greatest curvature that the matches across each region's border can have.
    give: Vec<f64>,
}

impl Regions {
    pub fn of(design: Design, played: impl Fn(usize) -> f64, workers: &Workers) -> Result<Self> {
        let (mut parents, mut give) = (memory::filled(design.entities, NONE)?, Vec::new());
        let mut region_of = memory::collect(0..design.entities)?;
        while give.len() < parents.len() {
            let (first, count) = (give.len(), parents.len() - give.len());
            let mut borders = memory::filled(count, 0.0)?;
            let mut closest = memory::filled(count, (0.0, NONE))?;
            for (pairing, pair) in design.pairs.iter().enumerate() {
                let [a, b] = pair.map(|entity| region_of[entity as usize]);
                for (own, other) in [(a, b), (b, a)].into_iter().filter(|_| a != b) {
                    borders[own - first] += played(pairing);
                    if played(pairing) > closest[own - first].0 {
                        closest[own - first] = (played(pairing), other);
                    }
                }
            }
            memory::reserve(&mut give, count)?;
            give.extend(
                borders.iter().map(|&border| if border > 0.0 { 4.0 / border } else { 0.0 }),
            );

            // Regions pair off with their closest neighbours, and those left over join them.
            let links = || (first..).zip(closest.iter().map(|c| c.1)).filter(|link| link.1 != NONE);
            memory::reserve(&mut parents, count / 2)?;
            for (own, other) in links() {
                if parents[own] == NONE && parents[other] == NONE {
                    (parents[own], parents[other]) = (parents.len(), parents.len());
                    parents.push(NONE);
                }
            }
            for (own, other) in links() {
                if parents[own] == NONE {
                    parents[own] = parents[other];
                }
            }
            for region in region_of.iter_mut().filter(|region| **region != NONE) {
                *region = parents[*region];
            }
            workers.progress(0)?;
        }
        Ok(Self { parents, give })
    }

    pub fn count(&self) -> usize {
        self.parents.len()
    }

    /// Adds to each entity's move those of its regions, under the entities' `gradients`.
    #[inline(always)]
    pub fn shift<R: Real>(&self, gradients: &[R], moves: &mut [R], sums: &mut [R]) {
        let entities = gradients.len();
        sums[..entities].copy_from_slice(gradients);
        sums[entities..].fill(R::zero());
        for (part, &parent) in self.parents.iter().enumerate() {
            if parent != NONE {
                let gradient = sums[part];
                sums[parent] += gradient;
            }
        }
        for (part, &parent) in self.parents.iter().enumerate().rev() {
            let inherited = if parent == NONE { R::zero() } else { sums[parent] };
            if part < entities {
                moves[part] += inherited;
            } else {
                sums[part] = sums[part] * self.give[part] + inherited;
            }
        }
    }
}
