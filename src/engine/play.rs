//! A block plays a tape: the loop over its rows.

use std::ops::Range;

use super::abreast::Abreast;
use super::block::Block;
use super::rate::{Match, Shared, SkillState, form_of};
use super::recorder::{Recorder, Scorer, Sheet, Unscored, Want};
use crate::error::{Error, Result};
use crate::journal::Version;
use crate::ledger::{Cast, Tape, Track};
use crate::matches::Batch;
use crate::math::{Mask, Real};
use crate::metrics::{SLICE, Sums, Totals, Window};
use crate::model::{Model, Params};
use crate::threads::Crew;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub batch: &'a Batch<'a>,
    pub tape: &'a Tape,
    pub crew: &'a Crew<'a>,
}

/// The lanes that stayed within the bound or, for a strict recorder, the first row on the tape in
/// which one did not.
type Played<R> = std::result::Result<<R as Real>::Mask, usize>;

impl<R: Real> Block<R> {
    /// Makes room for everything on a tape, and logs what the tape will overwrite.
    #[inline(always)]
    fn prepare<C: Track>(&mut self, pass: Pass, track: C, version: Option<Version>) -> Result<()> {
        let Pass { batch, tape, .. } = pass;
        let periods = !C::Cast::PLAIN && batch.periods.is_some();
        let rules = if C::Cast::PLAIN { Model::PLAIN } else { &self.model };
        for (index, (skill, SkillState { cells, k })) in
            rules.skills.iter().zip(&mut self.skills).enumerate()
        {
            let widths = form_of(rules.outcome, Some(skill)).widths(periods);
            cells.grow(tape.slots[skill.roster], widths)?;
            if let Some(schedule) = self.model.skills[index].schedule() {
                k.extend_to(tape.most_played, schedule, &self.p);
            }
            let Some(version) = version else { continue };
            let mut logged = Ok(());
            for cast in (0..tape.rows.len()).map(|row| track.cast(row)) {
                cast.each(
                    skill.roster,
                    #[inline(always)]
                    |_, member| {
                        if cast.row().teaches() && member.carry.is_none() && logged.is_ok() {
                            logged = cells.remember(member.slot as usize, widths, version);
                        }
                    },
                );
            }
            logged?;
        }
        if C::Cast::PLAIN {
            return Ok(());
        }
        for (regressor, k) in self.model.regressors.iter().zip(&mut self.shared.k) {
            k.extend_to(tape.most_played, &regressor.k_factor, &self.p);
        }
        for cells in [&mut self.shared.weights, &mut self.shared.pool] {
            let (slots, widths) = (cells.mean.len(), cells.form.widths(periods));
            cells.grow(slots, widths)?;
            if let Some(version) = version {
                (0..slots).try_for_each(|slot| cells.remember(slot, widths, version))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn play<C: Track>(
        &mut self,
        pass: Pass,
        track: C,
        rows: Range<usize>,
        recorder: &mut impl Recorder<R>,
    ) -> Played<R> {
        let Self { model, p, skills, shared, .. } = self;
        if C::Cast::PLAIN && rows.len() > 16 {
            // As a local with all its Ks, a plain model's one skill stays in registers.
            let mut only = [skills.swap_remove(0)];
            let played = only[0].k.is_complete().then(
                #[inline(always)]
                || {
                    rate_rows(
                        (model, p),
                        (&mut only, shared),
                        (pass, track),
                        rows.clone(),
                        recorder,
                    )
                },
            );
            skills.extend(only);
            if let Some(played) = played {
                return played;
            }
        }
        rate_rows((model, p), (skills, shared), (pass, track), rows, recorder)
    }

    pub fn record_on<C: Track, const TRACES: bool>(
        &mut self,
        pass: Pass,
        track: C,
        version: Option<Version>,
        (want, table): (Want, &mut [f64]),
    ) -> Result<()> {
        /// Where rows abreast do not pay, this many go one by one before the next try.
        const ALONE: usize = 512;
        let rows = pass.tape.rows.len();
        R::vectorize(
            #[inline(always)]
            || {
                self.prepare(pass, track, version)?;
                let mut sheet = Sheet::<R, TRACES> { want, shares: self.shares, table };
                let mut row = 0;
                while row < rows {
                    if C::Cast::PLAIN
                        && R::LANES == 1
                        && want == Want::Forecasts(1)
                        && rows - row > ALONE
                    {
                        row = Abreast::<R::Wide>::new().play(self, pass, row, sheet.table);
                    }
                    let alone = row..rows.min(row + ALONE);
                    if let Err(row) = self.play(pass, track, alone.clone(), &mut sheet) {
                        return Err(self.diverged(pass, track, row));
                    }
                    row = alone.end;
                }
                pass.crew.progress(rows * self.sets)
            },
        )
    }

    pub fn score_on<C: Track>(
        &mut self,
        pass: Pass,
        track: C,
        window: Window,
        totals: &mut [Totals],
    ) -> Result<()> {
        const BETWEEN_POLLS: usize = 16 * SLICE;
        let (first, rows) = (pass.tape.rows.start, pass.tape.rows.len());
        R::vectorize(
            #[inline(always)]
            || {
                self.prepare(pass, track, None)?;
                for start in (0..rows).step_by(SLICE) {
                    let slice = start..rows.min(start + SLICE);
                    let scored = first + slice.end > window.first;
                    let mut scorer = Scorer { window, sums: Sums::empty() };
                    // A loop of its own leaves a plain model the registers that the sums would take.
                    let sound = if C::Cast::PLAIN && !scored {
                        self.play(pass, track, slice.clone(), &mut Unscored)
                    } else {
                        self.play(pass, track, slice.clone(), &mut scorer)
                    };
                    if scored {
                        scorer.sums.add_to(totals);
                    }
                    if let Ok(sound) = sound
                        && !sound.all()
                    {
                        for (lane, totals) in totals.iter_mut().enumerate() {
                            totals.loss += if sound.lane(lane) { 0.0 } else { f64::NAN };
                        }
                    }
                    if slice.end.is_multiple_of(BETWEEN_POLLS) {
                        pass.crew.progress(BETWEEN_POLLS * self.sets)?;
                    }
                }
                pass.crew.progress(rows % BETWEEN_POLLS * self.sets)
            },
        )
    }

    /// Blames the largest of the parts in a row.
    #[cold]
    fn diverged<C: Track>(&self, pass: Pass, track: C, row: usize) -> Error {
        let model = &*self.model;
        let this = Match::new(model, &self.p, pass, track.cast(row), row);
        let mut parts = Vec::new();
        for (skill, state) in model.skills.iter().zip(&self.skills) {
            this.cast.each(skill.roster, |_, member| {
                parts.extend(
                    state.cells.mean.get(member.slot as usize).map(|&x| (x, &skill.culprit)),
                );
            });
        }
        for (regressor, &weight) in model.regressors.iter().zip(&*self.shared.weights.mean) {
            parts.push((weight * this.value(regressor.source).abs().max(1.0), &regressor.culprit));
        }
        for term in model.terms.iter().chain(&model.forecast_terms).chain(&model.slopes) {
            parts.push((this.term(term), &term.culprit));
        }
        let size = |value: R| (0..self.sets).map(|lane| value.lane(lane).abs()).sum::<f64>();
        let largest = parts.into_iter().max_by(|a, b| size(a.0).total_cmp(&size(b.0)));
        let lower = largest.map_or(&model.skills[0].culprit, |part| part.1).clone();
        Error::Diverged { row: pass.batch.input_row(this.index), lower }
    }
}

/// The loop.
#[inline(always)]
fn rate_rows<R: Real, C: Track, K: Recorder<R>>(
    (model, p): (&Model, &Params<R>),
    (skills, shared): (&mut [SkillState<R>], &mut Shared<R>),
    (pass, track): (Pass, C),
    rows: Range<usize>,
    recorder: &mut K,
) -> Played<R> {
    let mut sound = R::Mask::everywhere();
    let far = !C::Cast::PLAIN && skills.iter().any(|state| state.cells.outgrow_cache());
    for row in rows {
        if far {
            fetch_ahead(model, skills, (pass, track), row);
        }
        let this = Match::new(model, p, pass, track.cast(row), row);
        let within_bound = this.rate(skills, shared, recorder);
        if !within_bound.all() {
            std::hint::cold_path();
            if K::STRICT {
                return Err(row);
            }
            sound = sound & within_bound;
        }
    }
    Ok(sound)
}

/// Asks for the ratings of a row that is soon to be played.
#[inline(always)]
fn fetch_ahead<R: Real, C: Track>(
    model: &Model,
    skills: &[SkillState<R>],
    (pass, track): (Pass, C),
    row: usize,
) {
    // A row of one lane is over sooner.
    let soon = (row + if R::LANES == 1 { 8 } else { 3 }).min(pass.tape.rows.len() - 1);
    for (skill, state) in model.skills.iter().zip(skills) {
        track.cast(soon).each(
            skill.roster,
            #[inline(always)]
            |_, member| state.cells.prefetch(member.slot as usize),
        );
    }
}
