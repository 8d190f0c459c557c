//! One model's state for as many parameter sets as a [`Real`] has lanes.

use std::ops::Range;
use std::sync::Arc;

use super::cells::{Cells, Form};
use super::k_table::{self, KTable};
use super::rate::{Match, Shared, SkillState, form_of};
use super::recorder::{Recorder, Scorer, Sheet, Want};
use crate::error::{Error, Result};
use crate::journal::{Table, Undo, Version};
use crate::ledger::{Cast, Saved, Tape, Track};
use crate::matches::Batch;
use crate::math::{Job, Level, Mask, Real, Width, with_real};
use crate::memory;
use crate::metrics::{SLICE, Sums, Totals, Window};
use crate::model::{Model, Params, Sets};
use crate::threads::Crew;

/// A [`Block`] of whichever number type this CPU runs best.
pub trait AnyBlock: Send + Sync {
    /// Plays a tape and fills its part of a table. With a version, what it overwrites is logged.
    fn record(
        &mut self,
        pass: Pass,
        version: Option<Version>,
        want: Want,
        table: &mut [f64],
    ) -> Result<()>;
    /// Plays a tape and adds to each set's totals. A diverged set's loss becomes NaN.
    fn score(&mut self, pass: Pass, window: Window, totals: &mut [Totals]) -> Result<()>;
    /// How many parameter sets it holds.
    fn sets(&self) -> usize;
    fn boxed_clone(&self) -> Box<dyn AnyBlock>;
    fn each_log(&mut self, visit: &mut dyn FnMut(&mut dyn Undo));
    /// Each set is saved by itself, as member `first` and on, so any CPU can load it.
    fn save(&mut self, first: usize, saved: &mut Saved) -> Result<()>;
    fn load(&mut self, first: usize, saved: &mut Saved) -> Result<()>;
}

impl Clone for Box<dyn AnyBlock> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub batch: &'a Batch<'a>,
    pub tape: &'a Tape,
    pub crew: &'a Crew<'a>,
}

/// The lanes in a block, and the bytes that one number takes in all of them.
pub fn shape(level: Level, width: Width) -> (usize, usize) {
    struct Shape;
    impl Job for Shape {
        type Output = (usize, usize);

        fn run<R: Real>(self) -> Self::Output {
            (R::LANES, size_of::<R>())
        }
    }
    with_real(level, width, Shape)
}

/// The most bytes that a block holds, given the slots in each roster and the bytes in a number.
pub fn footprint(model: &Model, slots: &[usize], periods: bool, bytes: usize) -> usize {
    let per_slot = |skill| form_of(model, Some(skill)).widths(periods).iter().sum::<usize>();
    let numbers: usize =
        model.skills.iter().map(|skill| slots[skill.roster] * per_slot(skill)).sum();
    let of_skills = model.skills.iter().filter_map(|skill| skill.schedule());
    let schedules = of_skills.chain(model.regressors.iter().map(|regressor| &regressor.k_factor));
    let k_tables = schedules.filter(|schedule| schedule.settles_at() > 0).count();
    numbers * bytes + k_tables * k_table::MOST_BYTES + 4096
}

/// The recipe for a block.
pub struct NewBlock<'a> {
    pub model: &'a Arc<Model>,
    pub sets: Sets<'a>,
    /// Each set's weight in recorded means.
    pub shares: &'a [f64],
}

impl Job for NewBlock<'_> {
    type Output = Result<Box<dyn AnyBlock>>;

    fn run<R: Real>(self) -> Self::Output {
        let Self { model, sets, shares } = self;
        let p = Params::<R>::new(sets);
        let offset = |points: f64, lane| {
            (points - sets.get(lane, model.initial)) * sets.get(lane, model.per_point)
        };
        let seed = |points: &Option<f64>| {
            R::from_fn(|lane| points.map_or(0.0, |points| offset(points, lane)))
        };
        let mut seeds = memory::collect(model.seeds.iter().map(seed))?;
        let skills = model.skills.iter().map(|skill| SkillState {
            // The overall skill comes first, and takes the seeds.
            cells: Cells::new(form_of(model, Some(skill)), std::mem::take(&mut seeds)),
            k: KTable::new(skill.schedule()),
        });
        let weights = model.regressors.iter().map(|regressor| p[regressor.initial]).collect();
        let shared = Shared {
            weights: Cells::new(form_of(model, None), weights),
            k: model.regressors.iter().map(|each| KTable::new(Some(&each.k_factor))).collect(),
            pool: Cells::new(Form::Damped, vec![R::zero()]),
        };
        Ok(Box::new(Block {
            model: model.clone(),
            sets: sets.count(),
            shares: R::from_fn(|lane| shares.get(lane).copied().unwrap_or(0.0)),
            skills: skills.collect(),
            shared,
            p,
        }))
    }
}

#[derive(Clone)]
struct Block<R> {
    model: Arc<Model>,
    sets: usize,
    shares: R,
    p: Params<R>,
    skills: Vec<SkillState<R>>,
    shared: Shared<R>,
}

impl<R: Real> Block<R> {
    /// Makes room for everything on a tape, and logs what the tape will overwrite.
    #[inline(always)]
    fn prepare<C: Track>(&mut self, pass: Pass, track: C, version: Option<Version>) -> Result<()> {
        let Pass { batch, tape, .. } = pass;
        let periods = !C::PLAIN && batch.periods.is_some();
        for (skill, SkillState { cells, k }) in self.model.skills.iter().zip(&mut self.skills) {
            cells.grow(tape.slots[skill.roster], periods)?;
            if let Some(schedule) = skill.schedule() {
                k.extend_to(tape.most_played, schedule, &self.p);
            }
            let Some(version) = version else { continue };
            let mut logged = Ok(());
            for cast in (0..tape.rows.len()).map(|row| track.cast(row)) {
                cast.each(skill.roster, |_, member| {
                    if cast.row().teaches() && member.carry.is_none() && logged.is_ok() {
                        logged = cells.remember(member.slot as usize, periods, version);
                    }
                });
            }
            logged?;
        }
        if C::PLAIN {
            return Ok(());
        }
        for (regressor, k) in self.model.regressors.iter().zip(&mut self.shared.k) {
            k.extend_to(tape.most_played, &regressor.k_factor, &self.p);
        }
        for cells in [&mut self.shared.weights, &mut self.shared.pool] {
            let slots = cells.mean.len();
            cells.grow(slots, periods)?;
            if let Some(version) = version {
                (0..slots).try_for_each(|slot| cells.remember(slot, periods, version))?;
            }
        }
        Ok(())
    }

    /// The loop. Returns the lanes that stayed within the bound or, for a strict recorder, the
    /// first row in which one did not.
    #[inline(always)]
    fn play<C: Track, K: Recorder<R>>(
        &mut self,
        pass: Pass,
        track: C,
        rows: Range<usize>,
        recorder: &mut K,
    ) -> std::result::Result<R::Mask, usize> {
        let Self { model, p, skills, shared, .. } = self;
        let (model, batch, start) = (&**model, pass.batch, pass.tape.rows.start);
        let rules = if C::PLAIN { Model::PLAIN } else { model };
        // As a local, a plain model's one skill has its pointers in registers.
        let mut local = C::PLAIN.then(|| skills.swap_remove(0));
        let mut played = Ok(R::Mask::everywhere());
        for index in rows {
            let Ok(sound) = played else { break };
            let (on_tape, cast) = (index - start, track.cast(index - start));
            let this = Match { rules, model, p, batch, index, on_tape, row: cast.row(), cast };
            let skills = if C::PLAIN { local.as_mut_slice() } else { skills.as_mut_slice() };
            let sound = sound & this.rate(skills, shared, recorder);
            played = if K::STRICT && !sound.all() { Err(index) } else { Ok(sound) };
        }
        if let Some(skill) = local {
            skills.push(skill);
        }
        played
    }

    fn record_on<C: Track, const TRACES: bool>(
        &mut self,
        pass: Pass,
        track: C,
        version: Option<Version>,
        (want, table): (Want, &mut [f64]),
    ) -> Result<()> {
        let played = R::vectorize(
            #[inline(always)]
            || -> Result<_> {
                self.prepare(pass, track, version)?;
                let mut sheet = Sheet::<R, TRACES> { want, shares: self.shares, table };
                Ok(self.play(pass, track, pass.tape.rows.clone(), &mut sheet).err())
            },
        );
        match played? {
            Some(index) => Err(self.diverged(pass, track, index)),
            None => pass.crew.progress(pass.tape.rows.len() * self.sets),
        }
    }

    fn score_on<C: Track>(
        &mut self,
        pass: Pass,
        track: C,
        window: Window,
        totals: &mut [Totals],
    ) -> Result<()> {
        const BETWEEN_POLLS: usize = 16 * SLICE;
        let rows = pass.tape.rows.clone();
        R::vectorize(
            #[inline(always)]
            || {
                self.prepare(pass, track, None)?;
                for start in rows.clone().step_by(SLICE) {
                    let slice = start..rows.end.min(start + SLICE);
                    let mut scorer = Scorer { window, sums: Sums::empty() };
                    let sound = self.play(pass, track, slice.clone(), &mut scorer);
                    if slice.end > window.first {
                        scorer.sums.add_to(totals);
                    }
                    if let Ok(sound) = sound
                        && !sound.all()
                    {
                        for (lane, totals) in totals.iter_mut().enumerate() {
                            totals.loss += if sound.lane(lane) { 0.0 } else { f64::NAN };
                        }
                    }
                    if (slice.end - rows.start).is_multiple_of(BETWEEN_POLLS) {
                        pass.crew.progress(BETWEEN_POLLS * self.sets)?;
                    }
                }
                pass.crew.progress(rows.len() % BETWEEN_POLLS * self.sets)
            },
        )
    }

    /// Blames the largest of the parts in a row.
    #[cold]
    fn diverged<C: Track>(&self, pass: Pass, track: C, index: usize) -> Error {
        let (model, batch, on_tape) = (&*self.model, pass.batch, index - pass.tape.rows.start);
        let (p, cast) = (&self.p, track.cast(on_tape));
        let this = Match { rules: model, model, p, batch, index, on_tape, row: cast.row(), cast };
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
        Error::Diverged { row: batch.input_row(index), lower }
    }

    /// Every table under its saved name.
    fn named_tables(&mut self) -> impl Iterator<Item = (String, &mut Table<R>)> {
        let skills = self.skills.iter_mut().enumerate();
        let skills = skills.map(|(index, state)| (format!("skill{index}"), &mut state.cells));
        let shared = [("weights", &mut self.shared.weights), ("pool", &mut self.shared.pool)];
        skills.chain(shared.map(|(name, cells)| (name.to_owned(), cells))).flat_map(
            |(name, cells)| {
                let names = ["mean", "variance", "open"].map(|table| format!("{name}.{table}"));
                names.into_iter().zip(cells.tables())
            },
        )
    }
}

impl<R: Real> AnyBlock for Block<R> {
    fn record(
        &mut self,
        pass: Pass,
        version: Option<Version>,
        want: Want,
        table: &mut [f64],
    ) -> Result<()> {
        // Here and in `score`, the constant keeps a loop that is never run from being compiled.
        if const { R::SINGLE } {
            unreachable!("ratings are kept in f64");
        } else if pass.tape.plain {
            self.record_on::<_, false>(pass, pass.tape.duels.as_slice(), version, (want, table))
        } else {
            self.record_on::<_, true>(pass, &pass.tape.lineups, version, (want, table))
        }
    }

    fn score(&mut self, pass: Pass, window: Window, totals: &mut [Totals]) -> Result<()> {
        if const { R::LANES == 1 } {
            unreachable!("sweeps run in lanes");
        } else if pass.tape.plain {
            self.score_on(pass, pass.tape.duels.as_slice(), window, totals)
        } else {
            self.score_on(pass, &pass.tape.lineups, window, totals)
        }
    }

    fn sets(&self) -> usize {
        self.sets
    }

    fn boxed_clone(&self) -> Box<dyn AnyBlock> {
        Box::new(self.clone())
    }

    fn each_log(&mut self, visit: &mut dyn FnMut(&mut dyn Undo)) {
        let skills = self.skills.iter_mut().map(|state| &mut state.cells);
        for cells in skills.chain([&mut self.shared.weights, &mut self.shared.pool]) {
            cells.tables().into_iter().for_each(|table| visit(table));
        }
    }

    fn save(&mut self, first: usize, saved: &mut Saved) -> Result<()> {
        let sets = self.sets;
        for (name, table) in self.named_tables() {
            for lane in 0..sets {
                // Trailing zeros are slots that were never used, and would make equal states differ.
                let used =
                    table.iter().rposition(|value| value.lane(lane) != 0.0).map_or(0, |at| at + 1);
                let numbers = memory::collect(table[..used].iter().map(|value| value.lane(lane)))?;
                saved.put(format!("member{}.{name}", first + lane), numbers);
            }
        }
        Ok(())
    }

    fn load(&mut self, first: usize, saved: &mut Saved) -> Result<()> {
        let sets = self.sets;
        for (name, table) in self.named_tables() {
            let lanes =
                (first..first + sets).map(|member| saved.take(&format!("member{member}.{name}")));
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            let len = lanes.iter().map(Vec::len).fold(table.len(), usize::max);
            let value = |at| R::from_fn(|lane| *lanes[lane.min(sets - 1)].get(at).unwrap_or(&0.0));
            *table = Table::new(memory::collect((0..len).map(value))?);
        }
        Ok(())
    }
}
