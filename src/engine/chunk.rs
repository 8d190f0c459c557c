//! A few steps of a tile, and the columns that the stages hand on for them, which stay in cache.

use std::ops::Range;

use super::block::Learnt;
use super::case::{General, OneOnOneWithFixedK, OneOnOneWithKalman, OneOnOneWithPace};
use super::expand::expand;
use super::forecast::forecast;
use super::layout::Layout;
use super::sink::Sink;
use super::update::update;
use crate::error::Result;
use crate::math::{Mask, Real};
use crate::memory;
use crate::model::{Belief, MarginTerms, Model, MultiplierTerms, Params};
use crate::prepare::{Shape, Tile};

pub struct Chunk<'a, L: Layout> {
    pub model: &'a Model,
    pub p: &'a Params<L::Real>,
    pub tile: &'a Tile,
    pub steps: Range<usize>,
}

/// Each has an item for every step, or every participant, from the start of the chunk.
pub struct Columns<R> {
    pub terms: Vec<Terms<R>>,
    pub multipliers: Vec<Vec<MultiplierTerms<R>>>,
    pub skills: Vec<SkillColumns<R>>,
    /// By participant: 1 for a newcomer who starts from the pool.
    pub from_pool: Vec<R>,
    pub sums: Vec<Sums<R>>,
    /// By step and regressor: its weight before the row and after it.
    pub weights: Vec<[R; 2]>,
    /// With rows in lanes, the pool lags: it has taken in so many of the tile's rows, and these are
    /// the mean ratings in every step of the tile.
    pub pooled: usize,
    pub mean_ratings: Vec<R>,
}

/// What the expand stage makes of a row's inputs.
#[derive(Clone, Copy)]
pub struct Terms<R> {
    /// For the gap and for the pace.
    pub sums: [R; 2],
    pub slope: R,
    pub margins: MarginTerms<R>,
}

/// What the update stage notes of a row before it learns.
#[derive(Clone, Copy)]
pub struct Sums<R> {
    /// The gap, before its slope, and the pace.
    pub means: [R; 2],
    pub variance: R,
    /// The outcome's, if [`Model::forecasts_as_it_learns`].
    pub chances: (R, R),
}

pub struct SkillColumns<R> {
    /// By participant. See [`super::rule::Rule`].
    pub priors: Vec<R>,
    /// By participant, if the skill fades: the share of it that is kept.
    pub kept: Vec<R>,
    /// By transfer and participant: the coefficient of its slot in the other context.
    pub transfers: Vec<R>,
    /// By participant, before its row and after. One on one keeps only the current step's.
    pub beliefs: Vec<[Belief<R>; 2]>,
    /// By step, except one on one: what the skill adds to its sum.
    pub totals: Vec<Belief<R>>,
}

/// Which lanes stayed within the bound. If the pass was strict, it ended at the first `step` in
/// which one did not.
pub struct Soundness<R: Real> {
    pub lanes: R::Mask,
    pub step: Option<usize>,
}

impl<R: Real> Soundness<R> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { lanes: R::Mask::everywhere(), step: None }
    }

    /// Returns whether to stop.
    #[inline(always)]
    pub fn note(&mut self, lanes: R::Mask, step: usize, strict: bool) -> bool {
        if lanes.all() {
            return false;
        }
        self.fail(lanes, step, strict);
        strict
    }

    #[inline(always)]
    fn fail(&mut self, lanes: R::Mask, step: usize, strict: bool) {
        std::hint::cold_path();
        *self = Self { lanes: self.lanes & lanes, step: strict.then_some(step) };
    }
}

impl<R> Default for Columns<R> {
    fn default() -> Self {
        Self {
            terms: Vec::new(),
            multipliers: Vec::new(),
            skills: Vec::new(),
            from_pool: Vec::new(),
            sums: Vec::new(),
            weights: Vec::new(),
            pooled: 0,
            mean_ratings: Vec::new(),
        }
    }
}

/// They are only scratch, so a clone is blank.
impl<R> Clone for Columns<R> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<R: Real> Columns<R> {
    #[inline(always)]
    fn reserve(
        &mut self,
        model: &Model,
        tile: &Tile,
        steps: usize,
        participants: usize,
    ) -> Result<()> {
        let transfers = tile.rosters.iter().map(|roster| roster.transfers.len()).max().unwrap_or(0);
        let enough = self.skills.first().is_some_and(|skill| {
            steps <= skill.totals.len()
                && participants <= skill.priors.len()
                && participants * transfers <= skill.transfers.len()
        });
        if enough { Ok(()) } else { self.grow(model, steps, participants, transfers) }
    }

    #[cold]
    fn grow(
        &mut self,
        model: &Model,
        steps: usize,
        participants: usize,
        transfers: usize,
    ) -> Result<()> {
        let (zero, margins) = (R::zero(), MarginTerms::none());
        let blank = Belief::certain(zero);
        memory::grow(&mut self.terms, steps, Terms { sums: [zero; 2], slope: R::one(), margins })?;
        let sums = Sums { means: [zero; 2], variance: zero, chances: (zero, zero) };
        memory::grow(&mut self.sums, steps, sums)?;
        memory::grow(&mut self.weights, steps * model.regressors.len(), [zero; 2])?;
        memory::grow(&mut self.from_pool, participants, zero)?;
        self.multipliers.resize_with(model.multipliers.len(), Vec::new);
        for column in &mut self.multipliers {
            memory::grow(column, steps, MultiplierTerms::none())?;
        }
        self.skills.resize_with(model.skills.len(), || SkillColumns {
            priors: Vec::new(),
            kept: Vec::new(),
            transfers: Vec::new(),
            beliefs: Vec::new(),
            totals: Vec::new(),
        });
        // The first skill comes last, as `reserve` takes it for all of them.
        for (skill, columns) in model.skills.iter().zip(&mut self.skills).rev() {
            memory::grow(&mut columns.kept, skill.fade.map_or(0, |_| participants), zero)?;
            memory::grow(&mut columns.beliefs, participants, [blank; 2])?;
            memory::grow(&mut columns.transfers, participants * transfers, zero)?;
            memory::grow(&mut columns.priors, participants, zero)?;
            memory::grow(&mut columns.totals, steps, blank)?;
        }
        Ok(())
    }
}

impl<L: Layout> Chunk<'_, L> {
    /// Enough to spread the cost of starting each loop, and few enough for the first-level cache.
    const STEPS: usize = if L::Real::LANES == 1 { 64 } else { 1024 / size_of::<L::Real>() + 4 };

    #[inline(always)]
    pub fn participants(&self) -> Range<usize> {
        self.tile.participants_before(self.steps.start)
            ..self.tile.participants_before(self.steps.end)
    }

    /// Updates in the narrowest case that is compiled for this layout.
    #[inline(always)]
    fn update(
        &self,
        learnt: &mut Learnt<L::Cell>,
        columns: &mut Columns<L::Real>,
        sound: &mut Soundness<L::Real>,
        strict: bool,
    ) {
        let (pace, one_on_one) =
            (self.model.outcome.points().is_some(), self.tile.shape != Shape::General);
        // The constants keep a loop that is never run from being compiled.
        let update = if const { L::Real::FUSED } && one_on_one && !pace {
            match self.model.is_uncertain() {
                true => update::<L, OneOnOneWithKalman>,
                false => update::<L, OneOnOneWithFixedK>,
            }
        } else if const { L::ROWS > 1 } {
            update::<L, OneOnOneWithPace>
        } else {
            update::<L, General>
        };
        update(self, learnt, columns, sound, strict);
    }

    /// Takes all of `self.steps` through the stages, a chunk at a time.
    #[inline(always)]
    pub fn run<S: Sink<L::Real>>(
        mut self,
        learnt: &mut Learnt<L::Cell>,
        columns: &mut Columns<L::Real>,
        sink: &mut S,
    ) -> Result<Soundness<L::Real>> {
        let (Self { model, tile, .. }, end) = (&self, self.steps.end);
        let (model, tile, mut sound) = (*model, *tile, Soundness::new());
        while self.steps.start < end && sound.step.is_none() {
            self.steps.end = end.min(self.steps.start + Self::STEPS);
            while self.steps.len() > 1 && self.participants().len() > 4 * Self::STEPS {
                self.steps.end -= self.steps.len() / 2;
            }
            columns.reserve(model, tile, self.steps.len(), self.participants().len())?;
            expand(&self, learnt, columns);
            self.update(learnt, columns, &mut sound, sink.is_strict());
            if sound.step.is_none() && sink.wants_any(self.steps.clone()) {
                forecast(&self, columns, sink, &mut sound);
            }
            sink.chunk(&self, columns);
            self.steps.start = self.steps.end;
        }
        Ok(sound)
    }
}
