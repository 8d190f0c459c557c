//! The rules of a rating system, as pure functions over [`crate::math::Real`].
//!
//! A [`Model`] is only structure: each number in it is a [`Param`], an index into the parameters
//! of whichever lanes run it. Everything is on the natural scale, and ratings are offsets from the
//! initial rating, which `f32` needs.

pub mod k_factor;
mod margin;
pub mod outcome;
mod params;
mod regressor;
mod skill;

use std::borrow::Cow;

use serde::Deserialize;

pub use self::margin::Margin;
use self::outcome::Outcome;
pub use self::params::{Param, Params, Sets};
pub use self::regressor::{Regressor, Source, Term};
pub use self::skill::{Belief, Newcomers, Season, Skill};

/// A model has diverged when a row's gap, ratings and weights, as the root of their sum of squares,
/// pass 250 powers of ten in the odds.
pub const BOUND: f64 = 250.0 * std::f64::consts::LN_10;

#[derive(Clone, Deserialize)]
pub struct Model {
    /// The first is the overall skill.
    pub skills: Cow<'static, [Skill]>,
    pub outcome: Outcome,
    pub regressors: Vec<Regressor>,
    pub terms: Vec<Term>,
    pub forecast_terms: Vec<Term>,
    /// The gap is multiplied by 1 plus these.
    pub slopes: Vec<Term>,
    pub margins: Vec<Margin>,
    pub season: Option<Season>,
    pub newcomers: Option<Newcomers>,
    /// 1 / the temperature of the forecast.
    pub sharpness: Option<Param>,
    /// The forecast's gap is divided by sqrt(1 + shrinkage · variance).
    pub shrinkage: Option<Param>,
    /// The initial ratings, in points, of the entities that have their own.
    pub seeds: Vec<Option<f64>>,
    /// The initial rating in points, and the natural units in a point.
    pub initial: Param,
    pub per_point: Param,
}

impl Model {
    /// What every plain model is, K apart. The engine runs those on this constant, and the compiler
    /// drops the code of every part that it lacks.
    pub const PLAIN: &Self = &Self {
        skills: Cow::Borrowed(&[Skill::PLAIN]),
        outcome: Outcome::Logistic,
        regressors: Vec::new(),
        terms: Vec::new(),
        forecast_terms: Vec::new(),
        slopes: Vec::new(),
        margins: Vec::new(),
        season: None,
        newcomers: None,
        sharpness: None,
        shrinkage: None,
        seeds: Vec::new(),
        initial: Param::UNUSED,
        per_point: Param::UNUSED,
    };

    pub fn is_plain(&self) -> bool {
        // Spelt out, so that a new field cannot be forgotten here.
        let Self {
            skills,
            outcome,
            regressors,
            terms,
            forecast_terms,
            slopes,
            margins,
            season,
            newcomers,
            sharpness,
            shrinkage,
            seeds: _,
            initial: _,
            per_point: _,
        } = self;
        matches!(skills.as_ref(), [only] if !only.ages())
            && matches!(outcome, Outcome::Logistic)
            && [terms, forecast_terms, slopes].iter().all(|list| list.is_empty())
            && (regressors.is_empty() && margins.is_empty())
            && (season.is_none() && newcomers.is_none())
            && (sharpness.is_none() && shrinkage.is_none())
    }

    #[inline(always)]
    pub fn is_seeded(&self, entity: u32) -> bool {
        matches!(self.seeds.get(entity as usize), Some(Some(_)))
    }

    /// Whether the forecast's gap differs from the one that the model learns from.
    #[inline(always)]
    pub fn adjusts_forecast(&self) -> bool {
        self.sharpness.is_some() || self.shrinkage.is_some() || !self.forecast_terms.is_empty()
    }
}
