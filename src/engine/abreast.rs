//! A plain model with one parameter set leaves the lanes free, so consecutive rows take them.
//!
//! The rows of a group are all rated from the ratings before the group. They are then kept in
//! order, up to the first that finds one of its ratings changed: the next group starts with that
//! one. So every bit is as if the rows had gone one by one.

use super::block::Block;
use super::cells::{Cells, Form};
use super::k_table::KTable;
use super::play::Pass;
use super::rate::{Match, Shared, SkillState};
use super::recorder::Recorder;
use crate::ledger::Duel;
use crate::math::{Mask, Real};
use crate::memory;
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
        forecasts: &mut [f64],
    ) -> usize {
        let SkillState { cells, k } = &mut block.skills[0];
        let schedule = || block.model.skills[0].schedule();
        let (ratings, duels) = (&mut *cells.mean, &pass.tape.duels[..forecasts.len()]);
        let Some(last_slot) = ratings.len().checked_sub(1) else { return row };
        let (constant_k, far) = (k.constant(), memory::outgrows_cache(ratings));
        // A group pays if about half of it is kept. This is how far ahead of that the last few are.
        let mut credit = W::LANES;
        while let Some((group, later)) = duels[row..].split_at_checked(W::LANES) {
            if far {
                for duel in later.iter().skip(W::LANES).take(W::LANES) {
                    duel.slots.iter().for_each(|&slot| memory::prefetch(ratings, slot as usize));
                }
            }
            for side in 0..2 {
                self.skill[0].k.values[side] = match constant_k {
                    Some(k) => W::splat(k.lane(0)),
                    None => W::from_fn(
                        #[inline(always)]
                        |lane| k.get(group[lane].played[side], schedule, &block.p).lane(0),
                    ),
                };
            }
            let rating = |lane: usize, side: usize| {
                ratings[last_slot.min(group[lane].slots[side] as usize)].lane(0)
            };
            let before = [W::from_fn(|lane| rating(lane, 0)), W::from_fn(|lane| rating(lane, 1))];
            let Some(forecast) = self.rate(pass, group, before) else { break };
            let forecast = forecast * block.shares.lane(0);
            for (lane, place) in forecasts[row..][..W::LANES].iter_mut().enumerate() {
                *place = forecast.lane(lane);
            }
            let kept = keep(ratings, group, spread(&before), spread(&self.skill[0].cells.mean));
            row += kept;
            let Some(left) = (credit + kept).checked_sub(W::LANES / 2) else { break };
            credit = left.min(4 * W::LANES);
        }
        row
    }

    /// Leaves the new ratings in the two slots. `None` if some row may have diverged.
    #[inline(always)]
    fn rate(&mut self, pass: Pass, group: &[Duel], before: [W; 2]) -> Option<W> {
        self.skill[0].cells.mean.copy_from_slice(&before);
        let (no_params, mut expected) = (Params::NONE, Expected(W::zero()));
        let weight = W::from_fn(|lane| group[lane].weight);
        let score = W::select(W::zero().lt(weight), W::from_fn(|lane| group[lane].score), weight);
        let this = Match::new(Model::PLAIN, &no_params, pass, (STAND_IN, 0), 0);
        let this = Match { score, weight, ..this };
        this.rate(&mut self.skill, &mut self.shared, &mut expected).all().then_some(expected.0)
    }
}

/// Writes rows' ratings for as long as they are what the rows were rated from. Returns how many.
#[inline(always)]
fn keep<R: Real>(ratings: &mut [R], group: &[Duel], before: Spread, after: Spread) -> usize {
    for (lane, duel) in group.iter().enumerate() {
        let [a, b] = duel.slots.map(|slot| slot as usize);
        // A newcomer to a forecast has no slot, and goes alone.
        let unchanged = |slot: usize, before: f64| {
            ratings.get(slot).is_some_and(|now| now.lane(0).to_bits() == before.to_bits())
        };
        if !(unchanged(a, before[0][lane]) && unchanged(b, before[1][lane])) {
            return lane;
        }
        (ratings[a], ratings[b]) = (R::splat(after[0][lane]), R::splat(after[1][lane]));
    }
    group.len()
}

/// Each side's lanes as plain numbers, which a loop can index at no cost.
type Spread = [[f64; 16]; 2];

#[inline(always)]
fn spread<W: Real>(sides: &[W]) -> Spread {
    let mut spread = Spread::default();
    for (numbers, side) in spread.iter_mut().zip(&sides[..2]) {
        for (lane, number) in numbers[..W::LANES].iter_mut().enumerate() {
            *number = side.lane(lane);
        }
    }
    spread
}

struct Expected<W>(W);

impl<W: Real> Recorder<W> for Expected<W> {
    const STRICT: bool = false;

    #[inline(always)]
    fn wants(&self, _: usize, _: f64) -> bool {
        true
    }

    #[inline(always)]
    fn forecast(&mut self, _: usize, _: Kind, forecast: &Forecast<W>, _: f64) {
        self.0 = forecast.expected;
    }
}
