//! Rubin's Bayesian bootstrap: each resample gives every unit a random, exponential weight.
//!
//! Drawing rows would now and then drop an entity's only loss, and send its rating to infinity.
//! A weight is never 0, so every resample has the same graph of wins as the data.

use rand_distr::{Distribution, Gamma};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;

use super::Design;
use super::newton::solve;
use crate::error::{Error, Result};
use crate::math::{Cpu, Job, Level, Real};
use crate::memory;
use crate::threads::Workers;

/// With more pairings than this, a thread's lanes would take over 200 MB, so it has only one.
const MOST_CELLS_IN_LANES: usize = 500_000;
/// The error left after a step of this size is far below the noise of resampling.
const TOLERANCE: f64 = 1e-4;

/// What is resampled, as a sparse matrix: unit i adds `amounts[bounds[i]..bounds[i + 1]]` to those
/// `places` of the pairings' flattened wins.
#[derive(Clone, Copy)]
pub struct Units<'a> {
    /// How many times each unit occurs. The sum of that many exponentials is one gamma draw.
    pub counts: &'a [f64],
    pub bounds: &'a [i64],
    pub places: &'a [i64],
    pub amounts: &'a [f64],
}

/// The unknowns of one resample after another. Each has its own seed, so threads change nothing.
pub fn bootstrap(
    design: Design,
    units: Units,
    estimate: &[f64],
    seeds: &[u64],
    level: Level,
    workers: &Workers,
) -> Result<Vec<f64>> {
    level.run(Bootstrap { design, units, estimate, seeds, workers })
}

struct Bootstrap<'a> {
    design: Design<'a>,
    units: Units<'a>,
    estimate: &'a [f64],
    seeds: &'a [u64],
    workers: &'a Workers<'a>,
}

impl Job for Bootstrap<'_> {
    type Output = Result<Vec<f64>>;

    fn run<C: Cpu>(self) -> Self::Output {
        if self.design.pairs.len() > MOST_CELLS_IN_LANES {
            self.in_lanes::<C::One>()
        } else {
            self.in_lanes::<C::Doubles>()
        }
    }
}

impl Bootstrap<'_> {
    fn in_lanes<R: Real>(self) -> Result<Vec<f64>> {
        let Self { design, units, estimate, seeds, workers } = self;
        let mut found = memory::zeros(seeds.len() * design.unknowns())?;
        let blocks = seeds.chunks(R::LANES).zip(found.chunks_mut(R::LANES * design.unknowns()));
        workers.each(seeds.len() * units.amounts.len(), blocks, |(seeds, found)| {
            let mut wins = memory::filled(design.pairs.len(), [R::zero(); 2])?;
            R::vectorize(
                #[inline(always)]
                || units.resample(seeds, wins.as_flattened_mut()),
            )?;
            let lanes = solve(design, &wins, estimate, TOLERANCE, workers)?;
            for (lane, resample) in found.chunks_mut(design.unknowns()).enumerate() {
                resample.iter_mut().zip(&lanes).for_each(|(to, from)| *to = from.lane(lane));
            }
            workers.progress(seeds.len())
        })?;
        Ok(found)
    }
}

impl Units<'_> {
    /// Adds a resample to each lane of `wins`. Lanes past the last seed repeat the first ones.
    #[inline(always)]
    fn resample<R: Real>(self, seeds: &[u64], wins: &mut [R]) -> Result<()> {
        let seeds = seeds.iter().copied().cycle().take(R::LANES);
        let mut streams: Vec<_> = seeds.map(Xoshiro256PlusPlus::seed_from_u64).collect();
        let (mut total, mut expected) = (R::zero(), 0.0);
        for (&count, bounds) in self.counts.iter().zip(self.bounds.windows(2)) {
            let gamma = Gamma::new(count, 1.0).map_err(|error| Error::input(error.to_string()))?;
            let weight = R::from_fn(|lane| gamma.sample(&mut streams[lane]));
            for entry in bounds[0] as usize..bounds[1] as usize {
                wins[self.places[entry] as usize] += weight * self.amounts[entry];
                total += weight * self.amounts[entry];
                expected += count * self.amounts[entry];
            }
        }
        // Penalties are per row, so every resample must weigh as much as the data.
        let rescale = total.recip() * expected;
        for won in wins {
            *won = *won * rescale;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After 30 wins and 10 losses, the gap is the logit of a Beta(30, 10).
    #[test]
    fn one_pair_has_the_known_distribution_at_every_level() {
        let design = Design { entities: 2, pairs: &[[0, 1]], values: &[], penalties: &[] };
        let units = Units {
            counts: &[30.0, 10.0],
            bounds: &[0, 1, 2],
            places: &[0, 1],
            amounts: &[1.0; 2],
        };
        let seeds: Vec<u64> = (0..4001).collect();
        let mean: f64 = (10..30).map(|k| 1.0 / f64::from(k)).sum();
        let variance = 0.033_895 + 0.105_166; // The trigamma function at 30 and at 10.
        for (_, level) in Level::available() {
            let found = bootstrap(design, units, &[0.0; 2], &seeds, level, &Workers::unwatched(2));
            let errors: Vec<_> = found.unwrap().chunks(2).map(|r| r[0] - r[1] - mean).collect();
            assert!((errors.iter().sum::<f64>() / 4001.0).abs() < 0.02);
            assert!((errors.iter().map(|e| e * e).sum::<f64>() / 4001.0 - variance).abs() < 0.01);
        }
    }
}
