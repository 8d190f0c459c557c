//! A plain model with one parameter set leaves the lanes free, so consecutive rows take them.
//!
//! The rows of a group are all rated from the ratings before the group. They are then kept in
//! order, up to the first that finds one of its ratings changed: the next group starts with that
//! one. So every bit is as if the rows had gone one by one.

use super::block::Block;
use super::cells::{Cells, Form, or_zero};
use super::k_table::KTable;
use super::play::Pass;
use super::rate::{Match, Shared, SkillState};
use super::recorder::Recorder;
use crate::ledger::Duel;
use crate::math::{Mask, Real};
use crate::model::outcome::{Forecast, Kind};
use crate::model::{Model, Params};

/// A model with two slots, in whose lanes stand the sides of a group's rows.
pub struct Abreast<W> {
    skill: [SkillState<W>; 1],
    shared: Shared<W>,
}

/// Its one row: each side has a slot and a K of its own.
const STAND_IN: Duel = Duel { slots: [0, 1], played: [0, 1], score: 0.5, weight: 1.0 };

impl<W: Real> Abreast<W> {
    #[inline(always)]
    pub fn new() -> Self {
        let cells = |slots| Cells::new(Form::Gradient, vec![W::zero(); slots]);
        Self {
            skill: [SkillState { cells: cells(2), k: KTable::holding(vec![W::zero(); 2]) }],
            shared: Shared { weights: cells(0), k: Vec::new(), pool: cells(0) },
        }
    }

    /// Plays from `row` for as long as that pays, and returns the first row that it left.
    #[inline(always)]
    pub fn play<R: Real>(
        &mut self,
        block: &mut Block<R>,
        pass: Pass,
        mut row: usize,
        recorder: &mut impl Recorder<R>,
    ) -> usize {
        let SkillState { cells, k } = &mut block.skills[0];
        let Some(schedule) = block.model.skills[0].schedule() else { return row };
        let (ratings, duels) = (&mut *cells.mean, &pass.tape.duels[..pass.tape.rows.len()]);
        // A group pays if about half of it is kept. This is how far ahead of that the last few are.
        let mut credit = W::LANES;
        while let Some(group) = duels.get(row..row + W::LANES) {
            for side in 0..2 {
                self.skill[0].k.values[side] = match k.constant() {
                    Some(k) => W::splat(k.lane(0)),
                    None => W::from_fn(
                        #[inline(always)]
                        |lane| k.get(group[lane].played[side], schedule, &block.p).lane(0),
                    ),
                };
            }
            let before = [gather(ratings, group, 0), gather(ratings, group, 1)];
            let Some(forecast) = self.rate(pass, group, before) else { break };
            let after = &self.skill[0].cells.mean[..2];
            let mut kept = 0;
            for (lane, duel) in group.iter().enumerate() {
                let [a, b] = duel.slots.map(|slot| slot as usize);
                let unchanged = |slot: usize, before: &W| {
                    ratings.get(slot).is_none_or(|now| now.lane(0) == before.lane(lane))
                };
                if !(unchanged(a, &before[0]) && unchanged(b, &before[1])) {
                    break;
                }
                if duel.weight > 0.0 {
                    ratings[a] = R::splat(after[0].lane(lane));
                    ratings[b] = R::splat(after[1].lane(lane));
                }
                let chances =
                    (R::splat(forecast.win.lane(lane)), R::splat(forecast.loss.lane(lane)));
                recorder.forecast(row + lane, Kind::Binary, &Forecast::binary(chances), duel.score);
                kept += 1;
            }
            row += kept;
            let Some(left) = (credit + kept).checked_sub(W::LANES / 2) else { break };
            credit = left.min(4 * W::LANES);
        }
        row
    }

    /// Leaves the new ratings in the two slots. `None` if some row may have diverged.
    #[inline(always)]
    fn rate(&mut self, pass: Pass, group: &[Duel], before: [W; 2]) -> Option<Forecast<W>> {
        self.skill[0].cells.mean.copy_from_slice(&before);
        let (no_params, mut forecast) = (Params::NONE, None);
        let weight = W::from_fn(|lane| group[lane].weight);
        let score = W::select(W::zero().lt(weight), W::from_fn(|lane| group[lane].score), weight);
        let this = Match::new(Model::PLAIN, &no_params, pass, (STAND_IN, 0), 0);
        let this = Match { score, weight, ..this };
        let sound = this.rate(&mut self.skill, &mut self.shared, &mut forecast);
        forecast.filter(|_| sound.all())
    }
}

/// One side's ratings. A newcomer to a forecast has no slot.
#[inline(always)]
fn gather<R: Real, W: Real>(ratings: &[R], group: &[Duel], side: usize) -> W {
    W::from_fn(
        #[inline(always)]
        |lane| or_zero(ratings, group[lane].slots[side] as usize).lane(0),
    )
}

/// Keeps the forecast of one row.
impl<R: Real> Recorder<R> for Option<Forecast<R>> {
    const STRICT: bool = false;

    #[inline(always)]
    fn wants(&self, _: usize, _: f64) -> bool {
        true
    }

    #[inline(always)]
    fn forecast(&mut self, _: usize, _: Kind, forecast: &Forecast<R>, _: f64) {
        *self = Some(*forecast);
    }
}
