//! One row: forecast, record, update.

use super::cells::{Cells, Damping, Form, Step};
use super::k_table::KTable;
use super::play::Pass;
use super::recorder::Recorder;
use super::sums::{Both, Lesson, Size, Sum};
use crate::ledger::{Appearance, Cast, Row};
use crate::matches::Batch;
use crate::math::Real;
use crate::model::outcome::{Forecast, Outcome};
use crate::model::{Belief, Model, Params, Skill, Source, Term};

#[derive(Clone)]
pub struct SkillState<R> {
    pub cells: Cells<R>,
    pub k: KTable<R>,
}

/// What a model learns about no entity in particular.
#[derive(Clone)]
pub struct Shared<R> {
    /// A slot and a K for each regressor.
    pub weights: Cells<R>,
    pub k: Vec<KTable<R>>,
    /// One slot: the running mean of the ratings in play.
    pub pool: Cells<R>,
}

/// Everything that one row reads but does not change.
pub struct Match<'a, R, C> {
    /// The rules to apply, which for a plain model are the constant [`Model::PLAIN`].
    pub rules: &'a Model,
    /// Their outcome, which too is a constant where the cast allows.
    pub outcome: Outcome,
    /// The model itself, for its K schedules.
    pub model: &'a Model,
    pub p: &'a Params<R>,
    pub batch: &'a Batch<'a>,
    pub cast: C,
    /// The row's place in the batch, and on the tape.
    pub index: usize,
    pub on_tape: usize,
    pub row: Row,
    /// The row's score and weight, in lanes.
    pub score: R,
    pub weight: R,
}

impl<'a, R: Real, C: Cast> Match<'a, R, C> {
    #[inline(always)]
    pub fn new(
        model: &'a Model,
        p: &'a Params<R>,
        pass: Pass<'a>,
        cast: C,
        on_tape: usize,
    ) -> Self {
        let rules = if C::PLAIN { Model::PLAIN } else { model };
        let (batch, index, row) = (pass.batch, pass.tape.rows.start + on_tape, cast.row());
        let (score, weight) = (R::splat(row.score), R::splat(row.weight));
        let outcome = if C::LOGISTIC { Outcome::Logistic } else { model.outcome };
        Self { rules, outcome, model, p, batch, cast, index, on_tape, row, score, weight }
    }

    /// Returns the lanes that are still within the bound.
    #[inline(always)]
    pub fn rate(
        &self,
        skills: &mut [SkillState<R>],
        shared: &mut Shared<R>,
        recorder: &mut impl Recorder<R>,
    ) -> R::Mask {
        let Self { rules, p, .. } = *self;
        let mut sums = Both { gap: Sum::empty(), pace: Sum::empty() };
        let level = self.add_skills(skills, &shared.pool, &mut sums, recorder);
        self.add_regressors(shared, &mut sums);
        for term in &rules.terms {
            sums.add(self.on_pace(term.pace), Sum { mean: self.term(term), ..Sum::empty() });
        }
        let mut slope = R::one();
        for term in &rules.slopes {
            slope += self.term(term);
        }
        let (gap, pace) = (slope * sums.gap.mean, sums.pace.mean);
        let mut size = Size(gap * gap);
        if self.outcome.has_pace() {
            size.add(pace);
        }
        let expected = self.outcome.expect(p, gap, pace);

        let score = self.row.score;
        if recorder.wants(self.index, score) {
            let forecast = if rules.adjusts_forecast() {
                let Both { gap, pace } = self.adjusted(&sums, slope);
                size.add(gap);
                size.add(pace);
                self.outcome.expect(p, gap, pace)
            } else {
                expected
            };
            let forecast = self.outcome.complete(p, forecast);
            recorder.forecast(self.on_tape, self.outcome.kind(), &forecast, score);
        }

        if self.row.teaches() {
            let lessons = self.lessons(&expected, gap, &sums);
            self.teach_skills(skills, &lessons, &mut size, recorder);
            self.teach_regressors(shared, &lessons, &mut size);
            self.teach_pool(&mut shared.pool, level);
        }
        for (slot, regressor) in rules.regressors.iter().enumerate() {
            recorder.weight(self.on_tape, regressor, &shared.weights.mean[slot]);
        }
        size.within_bound()
    }

    /// Brings every skill in play up to date and adds it. Returns the sides' mean overall rating.
    #[inline(always)]
    fn add_skills(
        &self,
        skills: &mut [SkillState<R>],
        pool: &Cells<R>,
        sums: &mut Both<Sum<R>>,
        recorder: &mut impl Recorder<R>,
    ) -> R {
        let mut level = R::zero();
        for (index, (skill, state)) in self.rules.skills.iter().zip(skills).enumerate() {
            let mut sum = Sum::empty();
            self.each_member(
                skill,
                #[inline(always)]
                |form, seat, member| {
                    let belief =
                        self.belief((skill, form), index == 0, &state.cells, pool, &member);
                    let x = self.coefficient(skill, &member);
                    if let Some(carry) = member.carry {
                        sum.mean += belief.mean * self.p[skill.transfer[usize::from(carry)]] * x;
                        return;
                    }
                    sum.mean += belief.mean * x;
                    match form {
                        Form::Gradient => {}
                        Form::Damped => sum.reach += self.k(index, state, &member) * x.abs(),
                        Form::Kalman => sum.variance += belief.variance * (x * x),
                    }
                    if index == 0 && self.rules.newcomers.is_some() {
                        level += belief.mean * (0.5 * x.abs());
                    }
                    recorder.before(seat, skill, belief);
                    let changed = skill.ages() || member.debut || member.new_season;
                    if !self.row.teaches() {
                        recorder.after(seat, skill, belief);
                    } else if !member.seated && (changed || self.row.in_period) {
                        state.cells.settle(form, member.slot as usize, belief, self.row.in_period);
                    }
                },
            );
            recorder.skill(self.on_tape, skill, &sum);
            sums.add(self.on_pace(skill.pace), sum);
        }
        level
    }

    /// Visits a skill's appearances. Each form gets code of its own, with no tests of the form in it.
    #[inline(always)]
    fn each_member(&self, skill: &Skill, mut visit: impl FnMut(Form, usize, Appearance)) {
        macro_rules! each {
            ($form:expr) => {
                self.cast.each(
                    skill.roster,
                    #[inline(always)]
                    |seat, member| visit($form, seat, member),
                )
            };
        }
        match form_of(self.outcome, Some(skill)) {
            Form::Kalman => each!(Form::Kalman),
            _ => each!(form_of(self.outcome, None)),
        }
    }

    /// One member's skill as this row finds it.
    #[inline(always)]
    fn belief(
        &self,
        (skill, form): (&Skill, Form),
        overall: bool,
        cells: &Cells<R>,
        pool: &Cells<R>,
        member: &Appearance,
    ) -> Belief<R> {
        let Self { rules, p, .. } = *self;
        let mut belief = cells.read(form, member.slot as usize, member.seated);
        if member.seated {
            return belief;
        }
        let kalman = skill.kalman().filter(|_| form == Form::Kalman);
        if member.debut {
            if let Some(kalman) = kalman {
                belief.variance = kalman.first_variance(p);
            }
            if let Some(newcomers) = rules.newcomers
                && overall
                && !rules.is_seeded(member.slot)
            {
                belief.mean =
                    pool.read(Form::Damped, 0, self.row.continues).mean + p[newcomers.offset];
            }
            return belief;
        }
        belief = skill.after_idling(p, belief, member.idle);
        match rules.season {
            Some(season) if member.new_season => season.begin(p, belief, overall),
            _ => belief,
        }
    }

    #[inline(always)]
    fn add_regressors(&self, shared: &Shared<R>, sums: &mut Both<Sum<R>>) {
        let form = form_of(self.outcome, None);
        for (slot, regressor) in self.rules.regressors.iter().enumerate() {
            let x = self.value(regressor.source);
            let mean = shared.weights.read(form, slot, self.row.continues).mean * x;
            let mut part = Sum { mean, ..Sum::empty() };
            if form == Form::Damped {
                part.reach =
                    shared.k[slot].get(self.row.rated, || Some(&regressor.k_factor), self.p)
                        * (x * x);
            }
            sums.add(self.on_pace(regressor.pace), part);
        }
    }

    /// The sums behind the forecast, where they are not those that the model learns from.
    #[inline(always)]
    fn adjusted(&self, sums: &Both<Sum<R>>, slope: R) -> Both<R> {
        let Self { rules, p, .. } = *self;
        let mut adjusted = *sums;
        if let Some(sharpness) = rules.sharpness {
            adjusted.gap.mean = adjusted.gap.mean * p[sharpness];
        }
        for term in &rules.forecast_terms {
            adjusted.add(self.on_pace(term.pace), Sum { mean: self.term(term), ..Sum::empty() });
        }
        let mut gap = slope * adjusted.gap.mean;
        if let Some(shrinkage) = rules.shrinkage {
            gap = gap / p[shrinkage].mul_add(sums.gap.variance, R::one()).sqrt();
        }
        Both { gap, pace: adjusted.pace.mean }
    }

    #[inline(always)]
    fn lessons(&self, expected: &Forecast<R>, gap: R, sums: &Both<Sum<R>>) -> Both<Lesson<R>> {
        let number = |column: usize| self.batch.number(column, self.index);
        let [mut about_gap, about_pace] = self.outcome.evidence(expected, self.score, number);
        for margin in &self.rules.margins {
            let by = number(margin.column);
            if !by.is_nan() {
                about_gap = margin.rule.apply(self.p, about_gap, gap, self.row.score, by);
            }
        }
        let gap = sums.gap.lesson(about_gap.times(self.weight));
        let pace = if self.outcome.has_pace() {
            sums.pace.lesson(about_pace.times(self.weight))
        } else {
            gap
        };
        Both { gap, pace }
    }

    #[inline(always)]
    fn teach_skills(
        &self,
        skills: &mut [SkillState<R>],
        lessons: &Both<Lesson<R>>,
        size: &mut Size<R>,
        recorder: &mut impl Recorder<R>,
    ) {
        for (index, (skill, state)) in self.rules.skills.iter().zip(skills).enumerate() {
            let Lesson { gradient, curvature, damping } = lessons.get(self.on_pace(skill.pace));
            self.each_member(
                skill,
                #[inline(always)]
                |form, seat, member| {
                    if member.carry.is_some() {
                        return;
                    }
                    // With a fixed K, each member of a team takes the whole step.
                    let x = self.coefficient(skill, &member);
                    let push = gradient * if form == Form::Kalman { x } else { 1f64.copysign(x) };
                    let gain = if form == Form::Kalman {
                        R::zero()
                    } else {
                        self.k(index, state, &member)
                    };
                    let step = Step { gain, push, damping, information: curvature * (x * x) };
                    let learnt =
                        state.cells.learn(form, member.slot as usize, step, self.row.in_period);
                    size.add(learnt.mean);
                    recorder.after(seat, skill, learnt);
                },
            );
        }
    }

    #[inline(always)]
    fn teach_regressors(
        &self,
        Shared { weights, k, .. }: &mut Shared<R>,
        lessons: &Both<Lesson<R>>,
        size: &mut Size<R>,
    ) {
        for (slot, regressor) in self.rules.regressors.iter().enumerate() {
            let form = form_of(self.outcome, None);
            let weight = self.start_of_step(weights, form, slot);
            let Lesson { gradient, damping, .. } = lessons.get(self.on_pace(regressor.pace));
            let mut push = gradient * self.value(regressor.source);
            if let Some(penalty) = regressor.penalty {
                push = push - penalty.pull(self.p, weight) * self.weight;
            }
            let gain = k[slot].get(self.row.rated, || Some(&regressor.k_factor), self.p);
            let step = Step { gain, push, damping, information: R::zero() };
            size.add(weights.learn(form, slot, step, self.row.in_period).mean);
        }
    }

    /// Moves the pool a share of the way to `level`. Written as a damped step, so that the rows of
    /// a long period cannot overshoot between them.
    #[inline(always)]
    fn teach_pool(&self, pool: &mut Cells<R>, level: R) {
        let Some(newcomers) = self.rules.newcomers else { return };
        let (rate, weight) = (self.p[newcomers.rate], self.weight);
        let gain = rate / (-rate + 1.0);
        let push = (level - self.start_of_step(pool, Form::Damped, 0)) * weight;
        let step = Step { gain, push, damping: Damping::of(gain * weight), information: R::zero() };
        pool.learn(Form::Damped, 0, step, self.row.in_period);
    }

    /// A shared slot's value before this row or its period, which the row opens if it is the first.
    #[inline(always)]
    fn start_of_step(&self, cells: &mut Cells<R>, form: Form, slot: usize) -> R {
        let belief = cells.read(form, slot, self.row.continues);
        if self.row.in_period && !self.row.continues {
            cells.settle(form, slot, belief, true);
        }
        belief.mean
    }

    #[inline(always)]
    fn k(&self, skill: usize, state: &SkillState<R>, member: &Appearance) -> R {
        state.k.get(member.played, || self.model.skills[skill].schedule(), self.p)
    }

    /// A part's own word, which only an outcome with a pace need read.
    #[inline(always)]
    fn on_pace(&self, pace: bool) -> bool {
        self.outcome.has_pace() && pace
    }

    /// A member's coefficient in the sum that the skill belongs to.
    #[inline(always)]
    fn coefficient(&self, skill: &Skill, member: &Appearance) -> f64 {
        if self.on_pace(skill.pace) { member.share.abs() } else { member.share }
    }

    #[inline(always)]
    pub fn value(&self, source: Source) -> f64 {
        match source {
            Source::Column(column) => self.batch.number(column, self.index),
            Source::Feature(feature) => self.cast.feature(feature),
        }
    }

    #[inline(always)]
    pub fn term(&self, term: &Term) -> R {
        self.p[term.weight] * self.value(term.source)
    }
}

/// How a skill takes its steps, or with `None` a regressor.
#[inline(always)]
pub fn form_of(outcome: Outcome, skill: Option<&Skill>) -> Form {
    match skill {
        Some(skill) if skill.kalman().is_some() => Form::Kalman,
        _ if outcome.damps() => Form::Damped,
        _ => Form::Gradient,
    }
}
