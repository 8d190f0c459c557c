//! Stage 3, the sequential loop: add up the sides, ask the outcome, and take each rule's step.

mod regressors;
mod skills;

use std::marker::PhantomData;
use std::ops::Range;

use super::block::Learnt;
use super::case::Case;
use super::chunk::{Chunk, Columns, Soundness, Terms};
use super::layout::Layout;
use super::pool;
use super::rule::{Step, Sum, with_rule};
use crate::math::Real;
use crate::model::outcome::{Outcome, Row};
use crate::model::{Belief, MultiplierTerms, Size};
use crate::prepare::Tile;

#[inline(never)]
pub fn update<L: Layout, C: Case>(
    chunk: &Chunk<L>,
    learnt: &mut Learnt<L::Cell>,
    columns: &mut Columns<L::Real>,
    sound: &mut Soundness<L::Real>,
    strict: bool,
) {
    L::Real::vectorize(
        #[inline(always)]
        || {
            let Chunk { model, tile, .. } = *chunk;
            let (uncertain, first) = (C::is_uncertain(model), chunk.participants().start);
            for step in chunk.steps.clone() {
                let participants = match C::ONE_ON_ONE {
                    true => 2 * step..2 * step + 2,
                    false => tile.participants_before(step)..tile.participants_before(step + 1),
                };
                let this = Match::<L, C> {
                    chunk,
                    step,
                    participants,
                    first,
                    uncertain,
                    case: PhantomData,
                };
                if sound.note(this.rate(learnt, columns).within_bound(), step, strict) {
                    return;
                }
            }
            if L::ROWS > 1 && chunk.steps.end == tile.steps {
                pool::catch_up(chunk, &mut learnt.pool, columns, tile.rows.len());
            }
        },
    )
}

/// The row, or the rows in lanes, of one step.
struct Match<'a, L: Layout, C: Case> {
    chunk: &'a Chunk<'a, L>,
    step: usize,
    participants: Range<usize>,
    /// The chunk's first participant.
    first: usize,
    uncertain: bool,
    case: PhantomData<C>,
}

impl<L: Layout, C: Case> Match<'_, L, C> {
    #[inline(always)]
    fn rate(&self, learnt: &mut Learnt<L::Cell>, columns: &mut Columns<L::Real>) -> Size<L::Real> {
        let Chunk { model, tile, .. } = *self.chunk;
        let at = self.step - self.chunk.steps.start;
        let pool = self.newcomers_start(learnt, columns);
        let terms = &columns.terms[at];
        let mut sums = [Sum::of(terms.sums[0]), Sum::of(terms.sums[Self::sum_of(true)])];
        let skills = model.skills.iter().zip(&learnt.skills).zip(&mut columns.skills);
        for (index, ((skill, state), own)) in skills.enumerate() {
            let pool =
                pool.filter(|_| index == 0).map(|start| (start, columns.from_pool.as_slice()));
            let part = with_rule!(C, model, skill, |rule| {
                self.add_skill(rule, (skill, index == 0), &state.cells, own, pool)
            });
            let sum = &mut sums[Self::sum_of(skill.pace)];
            sum.mean += part.mean;
            if C::KALMAN {
                sum.variance += part.variance;
            }
            if C::PACE {
                sum.gain += part.gain;
            }
            if !C::ONE_ON_ONE {
                own.totals[at] = Belief { mean: part.mean, variance: part.variance };
            }
        }
        self.add_regressors(learnt, &mut columns.weights, &mut sums);

        let [gap, pace] = &sums;
        let (steps, chances, forecast_size) = self.assess(&sums, terms, &columns.multipliers);
        let noted = &mut columns.sums[at];
        noted.means[0] = gap.mean;
        if C::PACE {
            noted.means[1] = pace.mean;
        }
        if self.uncertain {
            noted.variance = gap.variance;
        } else {
            noted.chances = chances;
        }
        if L::ROWS == 1 && tile.unrated[self.step] != 0 {
            return forecast_size;
        }

        let mut size = forecast_size;
        self.update_pool(learnt, columns);
        let skills = model.skills.iter().zip(&mut learnt.skills).zip(&mut columns.skills);
        for ((skill, state), own) in skills {
            let step = &steps[Self::sum_of(skill.pace)];
            with_rule!(C, model, skill, |rule| {
                self.update_skill(rule, skill, &mut state.cells, own, (step, &mut size))
            });
        }
        self.update_regressors(learnt, &mut columns.weights, &steps, &mut size);
        if L::ROWS > 1 {
            let rated = L::Real::zero().lt(L::load(&tile.weight, self.step));
            size = Size(L::Real::select(rated, size.0, forecast_size.0));
        }
        size
    }

    /// Where the gap is among the sums, or the pace.
    #[inline(always)]
    fn sum_of(pace: bool) -> usize {
        usize::from(C::PACE && pace)
    }

    /// Visits each participant with its coefficient in the skill's sum, and with its index in the
    /// chunk's columns and in their `beliefs`.
    #[inline(always)]
    fn each_participant(&self, pace: bool, mut visit: impl FnMut(usize, f64, [usize; 2])) {
        let start = self.participants.start;
        if C::ONE_ON_ONE {
            for (side, x) in [(0, 1.0), (1, if pace { 1.0 } else { -1.0 })] {
                visit(start + side, x, [start + side - self.first, side]);
            }
        } else {
            for at in self.participants.clone() {
                let share = self.chunk.tile.share(at);
                visit(at, if pace { share.abs() } else { share }, [at - self.first; 2]);
            }
        }
    }

    /// If the row is in a period, whether an earlier row opened it.
    #[inline(always)]
    fn continues(&self) -> Option<bool> {
        if C::ONE_ON_ONE { None } else { self.chunk.tile.continues.get(self.step).copied() }
    }

    /// What the result says about the gap and about the pace; the chances that the outcome worked
    /// out on the way; and the size of the sums.
    #[inline(always)]
    #[expect(clippy::type_complexity)]
    fn assess(
        &self,
        [gap, pace]: &[Sum<L::Real>; 2],
        terms: &Terms<L::Real>,
        multipliers: &[Vec<MultiplierTerms<L::Real>>],
    ) -> ([Step<L::Real>; 2], (L::Real, L::Real), Size<L::Real>) {
        let Chunk { model, p, tile, .. } = *self.chunk;
        let (outcome, sloped) = (model.outcome, !model.slopes.is_empty());
        let has_pace = outcome.points().is_some();
        assert!(!C::ONE_ON_ONE || has_pace == C::PACE, "the case fits the outcome");
        let (mut mean, mut variance) = (gap.mean, gap.variance);
        if sloped {
            (mean, variance) = (mean * terms.slope, variance * (terms.slope * terms.slope));
        }
        let row = row_of::<L>(outcome, tile, self.step, [mean, pace.mean]);
        let likelihood = outcome.likelihood(p, &row, self.uncertain.then_some(variance));
        let mut evidence = likelihood.gap;
        if !model.margins.is_empty() {
            evidence = terms.margins.apply(evidence, likelihood.per_score, mean);
        }
        for multiplier in multipliers {
            evidence = evidence.times(multiplier[self.step - self.chunk.steps.start].at(mean));
        }
        if sloped && self.uncertain {
            evidence = evidence.through(terms.slope);
        }
        let (weight, mut size) = (L::load(&tile.weight, self.step), Size::of(mean));
        let of_gap = match self.uncertain || has_pace {
            true => gap.damp(evidence.times(weight)),
            false => Step::undamped(evidence.times(weight)),
        };
        let mut steps = [of_gap; 2];
        if has_pace {
            steps[1] = pace.damp(likelihood.pace.times(weight));
            size.add(pace.mean);
        }
        (steps, likelihood.chances, size)
    }

    /// The rating that a newcomer starts with, if the step has one and the model has a pool.
    #[inline(always)]
    fn newcomers_start(
        &self,
        learnt: &mut Learnt<L::Cell>,
        columns: &mut Columns<L::Real>,
    ) -> Option<L::Real> {
        let Chunk { model, p, tile, .. } = *self.chunk;
        let newcomers = model.newcomers.filter(|_| tile.debuts[self.step])?;
        if L::ROWS > 1 {
            pool::catch_up(
                self.chunk,
                &mut learnt.pool,
                columns,
                tile.row_at[self.step * L::ROWS] as usize,
            );
        }
        let level = pool::level(&learnt.pool, self.continues() == Some(true));
        Some(
            L::from_cells(
                #[inline(always)]
                |_| level,
            ) + p[newcomers.offset],
        )
    }

    #[inline(always)]
    fn update_pool(&self, learnt: &mut Learnt<L::Cell>, columns: &mut Columns<L::Real>) {
        let Chunk { model, tile, .. } = *self.chunk;
        let Some(newcomers) = model.newcomers else { return };
        let (beliefs, mut mean) = (&columns.skills[0].beliefs, L::Real::zero());
        self.each_participant(
            true,
            #[inline(always)]
            |_, x, [_, belief_at]| mean += beliefs[belief_at][0].mean * (0.5 * x),
        );
        if L::ROWS > 1 {
            columns.mean_ratings[self.step] = mean;
        } else {
            let row = (L::cell(&mean, 0), tile.weight[self.step]);
            pool::learn(&mut learnt.pool, learnt.p[newcomers.rate], row, self.continues());
        }
    }
}

/// What an outcome reads of a step with this gap and pace.
#[inline(always)]
pub fn row_of<L: Layout>(
    outcome: Outcome,
    tile: &Tile,
    step: usize,
    [gap, pace]: [L::Real; 2],
) -> Row<L::Real> {
    let mut points = [L::Real::zero(); 2];
    if let Some([a, b]) = outcome.points() {
        points = [L::load(&tile.inputs[a], step), L::load(&tile.inputs[b], step)];
    }
    Row { gap, pace, score: L::load(&tile.score, step), points }
}
