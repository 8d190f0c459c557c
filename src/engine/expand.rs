//! Stage 2: what depends on the parameters but on no rating, in a small loop for each column.

use super::block::{Learnt, SkillState};
use super::case::General;
use super::chunk::{Chunk, Columns, SkillColumns};
use super::layout::Layout;
use super::rule::FixedK;
use crate::matches::ABSENT;
use crate::math::Real;
use crate::model::k_factor::KRule;
use crate::model::{MarginTerms, Model, Season, Skill};
use crate::prepare::Participants;

#[inline(never)]
pub fn expand<L: Layout>(
    chunk: &Chunk<L>,
    learnt: &Learnt<L::Cell>,
    columns: &mut Columns<L::Real>,
) {
    L::Real::vectorize(
        #[inline(always)]
        || {
            terms(chunk, columns);
            margins(chunk, columns);
            let skills = chunk.model.skills.iter().zip(&learnt.skills).zip(&mut columns.skills);
            for ((skill, state), columns) in skills {
                priors(chunk, skill, (state, learnt), columns);
                transfers(chunk, skill, columns);
            }
            newcomers(chunk, columns);
        },
    )
}

#[inline(always)]
fn terms<L: Layout>(Chunk { model, p, tile, steps }: &Chunk<L>, columns: &mut Columns<L::Real>) {
    let rows = &mut columns.terms[..steps.len()];
    let mut begun = [false; 2];
    for term in &model.terms {
        let (weight, values) = (p[term.weight], &tile.inputs[term.input]);
        let begun = std::mem::replace(&mut begun[usize::from(term.pace)], true);
        for (step, row) in steps.clone().zip(&mut *rows) {
            let sum = &mut row.sums[usize::from(term.pace)];
            *sum =
                weight.mul_add(L::load(values, step), if begun { *sum } else { L::Real::zero() });
        }
    }
    for (index, term) in model.slopes.iter().enumerate() {
        let (weight, values) = (p[term.weight], &tile.inputs[term.input]);
        for (step, row) in steps.clone().zip(&mut *rows) {
            let so_far = if index == 0 { L::Real::one() } else { row.slope };
            row.slope = weight.mul_add(L::load(values, step), so_far);
        }
    }
}

#[inline(always)]
fn margins<L: Layout>(Chunk { model, p, tile, steps }: &Chunk<L>, columns: &mut Columns<L::Real>) {
    for (index, margin) in model.margins.iter().enumerate() {
        let values = &tile.inputs[margin.input()];
        for (step, row) in steps.clone().zip(&mut columns.terms) {
            if index == 0 {
                row.margins = MarginTerms::none();
            }
            margin.add_to(&mut row.margins, p, L::load(&tile.score, step), L::load(values, step));
        }
    }
    for (multiplier, column) in model.multipliers.iter().zip(&mut columns.multipliers) {
        let values = &tile.inputs[multiplier.input];
        for (step, terms) in steps.clone().zip(column) {
            *terms = multiplier.terms(p, L::load(&tile.score, step), L::load(values, step));
        }
    }
}

/// How many seasons have begun since a participant's slot was last brought up to date, if any.
#[inline(always)]
pub fn new_seasons<L: Layout>(
    model: &Model,
    who: &Participants,
    at: usize,
) -> Option<(Season, L::Real)> {
    let season = model.season?;
    let any = L::items(&who.seasons, at).iter().fold(0, |any, seasons| any | seasons);
    if any == 0 { None } else { Some((season, L::load(&who.seasons, at))) }
}

#[inline(always)]
fn priors<L: Layout>(
    chunk @ Chunk { p, tile, .. }: &Chunk<L>,
    skill: &Skill,
    (state, learnt): (&SkillState<L::Cell>, &Learnt<L::Cell>),
    columns: &mut SkillColumns<L::Real>,
) {
    let (who, participants) = (&tile.rosters[skill.roster].own, chunk.participants());
    let priors = &mut columns.priors[..participants.len()];
    // For now, the priors hold the days of drift.
    let fades = skill.fade.is_some();
    for ((at, days), kept) in participants.clone().zip(&mut *priors).zip(&mut columns.kept) {
        (*kept, *days) = skill.fading(p, L::load(&who.idle, at));
    }
    match (&skill.k_factor, &state.k) {
        (KRule::Kalman(kalman), _) => {
            let (first, per_day) = (kalman.first_variance(p), kalman.variance_per_day(p));
            for (at, prior) in participants.zip(priors) {
                let days = if fades { *prior } else { L::load(&who.idle, at) };
                *prior = L::Real::select(is_debut::<L>(who, at), first, per_day * days);
            }
        }
        (KRule::Schedule(schedule), _) if const { L::ROWS > 1 } => {
            for (at, k) in participants.zip(priors) {
                *k = schedule.k(p, L::load(&who.played, at));
            }
        }
        (KRule::Schedule(_), table) => {
            let Some(table) = table else { unreachable!("a schedule has a table") };
            for (&played, k) in who.played[participants].iter().zip(priors) {
                *k = L::from_cells(
                    #[inline(always)]
                    |_| table.get(played, &learnt.p),
                );
            }
        }
    }
    // A null context takes no part, not even in the damping.
    if skill.roster > 0 && skill.kalman().is_none() && FixedK::of::<General>(chunk.model).damped {
        for (at, k) in chunk.participants().zip(&mut columns.priors) {
            let slots = L::items(&who.slots, at);
            *k = *k
                * L::from_numbers(
                    #[inline(always)]
                    |row| f64::from(slots[row] != ABSENT),
                );
        }
    }
}

#[inline(always)]
fn is_debut<L: Layout>(who: &Participants, at: usize) -> <L::Real as Real>::Mask {
    let played = L::items(&who.played, at);
    // Signed integers are the faster to convert, and only 0 matters.
    L::from_numbers(
        #[inline(always)]
        |row| (played[row] as i32).into(),
    )
    .abs()
    .lt(L::Real::one())
}

#[inline(always)]
fn transfers<L: Layout>(chunk: &Chunk<L>, skill: &Skill, columns: &mut SkillColumns<L::Real>) {
    let (Chunk { model, p, tile, .. }, participants) = (chunk, chunk.participants());
    let coefficients = columns.transfers.chunks_mut(participants.len().max(1));
    for ((who, indices), coefficients) in
        tile.rosters[skill.roster].transfers.iter().zip(coefficients)
    {
        for (at, coefficient) in participants.clone().zip(coefficients) {
            let indices = L::items(indices, at);
            *coefficient = L::from_cells(
                #[inline(always)]
                |row| L::cell(&p[skill.transfer[usize::from(indices[row])]], 0),
            );
            if who.in_period.get(at) == Some(&true) {
                continue;
            }
            if skill.fade.is_some() {
                *coefficient = *coefficient * skill.fading(p, L::load(&who.idle, at)).0;
            }
            if let Some((season, seasons)) = new_seasons::<L>(model, who, at) {
                *coefficient = *coefficient * season.kept(p, seasons);
            }
        }
    }
}

#[inline(always)]
fn newcomers<L: Layout>(
    chunk @ Chunk { model, tile, .. }: &Chunk<L>,
    columns: &mut Columns<L::Real>,
) {
    if model.newcomers.is_none() || !tile.debuts[chunk.steps.clone()].contains(&true) {
        return;
    }
    let who = &tile.rosters[0].own;
    for (at, from_pool) in chunk.participants().zip(&mut columns.from_pool) {
        // The schedule opens a new step for a debut, so it is in the first lane.
        let first = at * L::ROWS;
        let starts = who.played[first] == 0 && !model.is_seeded(who.slots[first]);
        *from_pool = L::from_numbers(
            #[inline(always)]
            |row| f64::from(u8::from(starts && row == 0)),
        );
    }
}
