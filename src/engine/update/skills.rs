//! A skill's part in a row: it is added to the gap or the pace, and then takes its step.

use super::Match;
use crate::engine::case::Case;
use crate::engine::cells::Cells;
use crate::engine::chunk::{Chunk, SkillColumns};
use crate::engine::expand::new_seasons;
use crate::engine::layout::Layout;
use crate::engine::rule::{Rule, Step, Sum};
use crate::matches::ABSENT;
use crate::math::Real;
use crate::model::{Size, Skill};
use crate::prepare::Participants;

impl<L: Layout, C: Case> Match<'_, L, C> {
    /// If the row is in a period, whether this participant has played in it already.
    #[inline(always)]
    fn in_period(who: &Participants, at: usize) -> Option<bool> {
        if C::ONE_ON_ONE { None } else { who.in_period.get(at).copied() }
    }

    /// Brings a skill of every participant up to date, and adds them up.
    #[inline(always)]
    pub(super) fn add_skill<const N: usize>(
        &self,
        rule: impl Rule<N>,
        (skill, overall): (&Skill, bool),
        cells: &Cells<L::Cell>,
        columns: &mut SkillColumns<L::Real>,
        pool: Option<(L::Real, &[L::Real])>,
    ) -> Sum<L::Real> {
        let Chunk { model, p, tile, .. } = *self.chunk;
        let (roster, mut sum) = (&tile.rosters[skill.roster], Sum::of(L::Real::zero()));
        self.each_participant(
            C::PACE && skill.pace,
            #[inline(always)]
            |at, x, [index, belief_at]| {
                let (slots, prior) = (L::items(&roster.own.slots, at), columns.priors[index]);
                cells.prefetch::<L, N>(&roster.own.slots, at);
                let belief = if Self::in_period(&roster.own, at) == Some(true) {
                    cells.read_period::<L, N>(rule, slots[0])
                } else {
                    let mut belief = cells.read::<L, _, N>(rule, slots);
                    if let Some(&share) = columns.kept.get(index) {
                        belief = belief.faded(share);
                    }
                    if let Some((season, seasons)) = new_seasons::<L>(model, &roster.own, at) {
                        belief = season.apply(p, belief, seasons, overall);
                    }
                    if let Some((start, from_pool)) = pool {
                        belief.mean = from_pool[index].mul_add(start, belief.mean);
                    }
                    rule.start(belief, prior)
                };
                rule.add(&mut sum, belief, prior, x);
                columns.beliefs[belief_at][0].mean = belief.mean;
                if C::KALMAN {
                    columns.beliefs[belief_at][0].variance = belief.variance;
                }
                if !C::ONE_ON_ONE {
                    columns.beliefs[belief_at][1] = belief;
                }
            },
        );
        let participants = self.chunk.participants().len();
        for (nth, (who, _)) in roster.transfers.iter().enumerate() {
            self.each_participant(
                C::PACE && skill.pace,
                #[inline(always)]
                |at, x, [index, _]| {
                    let slots = L::items(&who.slots, at);
                    if L::ROWS == 1 && slots[0] == ABSENT {
                        return;
                    }
                    let belief = match Self::in_period(who, at) {
                        Some(true) => cells.read_period::<L, N>(rule, slots[0]),
                        _ => cells.read::<L, _, N>(rule, slots),
                    };
                    let share = columns.transfers[nth * participants + index];
                    sum.mean = (belief.mean * x).mul_add(share, sum.mean);
                },
            );
        }
        sum
    }

    #[inline(always)]
    pub(super) fn update_skill<const N: usize>(
        &self,
        rule: impl Rule<N>,
        skill: &Skill,
        cells: &mut Cells<L::Cell>,
        columns: &mut SkillColumns<L::Real>,
        (of_sum, size): (&Step<L::Real>, &mut Size<L::Real>),
    ) {
        let tile = self.chunk.tile;
        let who = &tile.rosters[skill.roster].own;
        let unrated = if L::ROWS == 1 { &[0] } else { L::items(&tile.unrated, self.step) };
        self.each_participant(
            C::PACE && skill.pace,
            #[inline(always)]
            |at, x, [index, belief_at]| {
                let (slots, [before, after]) =
                    (L::items(&who.slots, at), &mut columns.beliefs[belief_at]);
                let mut step = rule.share(of_sum, x);
                if let Some(continues) = Self::in_period(who, at) {
                    step = cells.add_to_period::<L, N>(rule, (slots[0], continues), *before, step);
                }
                let learnt = rule.learn(*before, columns.priors[index], &step);
                cells.write::<L, _, N>(rule, (slots, unrated), learnt);
                size.add(learnt.mean);
                if !C::ONE_ON_ONE {
                    *after = learnt;
                }
            },
        );
    }
}
