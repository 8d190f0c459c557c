//! The formulas of a rating system, as pure functions over [`crate::math::Real`].
//!
//! A [`Model`] is only structure: each number in it is a [`Param`], an index into the parameters
//! of whichever lanes run it. Everything is on the natural scale, and ratings are offsets from the
//! initial rating, which `f32` needs.

pub mod k_factor;
mod kalman;
mod margin;
pub mod outcome;
mod params;
mod regressor;
mod skill;

use serde::Deserialize;

pub use self::kalman::Kalman;
pub use self::margin::{Margin, MarginTerms, Multiplier, MultiplierTerms};
use self::outcome::{Kind, Outcome};
pub use self::params::{Param, Params, Sets};
pub use self::regressor::{Regressor, Term};
pub use self::skill::{Belief, Newcomers, Season, Skill};
use crate::math::Real;

/// An index into [`crate::prepare::Plan::inputs`]: a number in each row.
pub type Input = usize;

#[derive(Clone, Deserialize)]
pub struct Model {
    /// The first is the overall skill.
    pub skills: Vec<Skill>,
    pub outcome: Outcome,
    pub regressors: Vec<Regressor>,
    pub terms: Vec<Term>,
    pub forecast_terms: Vec<Term>,
    /// The gap is multiplied by 1 plus these.
    pub slopes: Vec<Term>,
    pub margins: Vec<Margin>,
    pub multipliers: Vec<Multiplier>,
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
    /// Whether it is classic Elo, with any schedule for K.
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
            multipliers,
            season,
            newcomers,
            sharpness,
            shrinkage,
            seeds: _,
            initial: _,
            per_point: _,
        } = self;
        matches!(skills.as_slice(), [only] if only.fade.is_none() && only.kalman().is_none())
            && matches!(outcome, Outcome::Logistic)
            && [terms, forecast_terms, slopes].iter().all(|list| list.is_empty())
            && (regressors.is_empty() && margins.is_empty() && multipliers.is_empty())
            && (season.is_none() && newcomers.is_none())
            && (sharpness.is_none() && shrinkage.is_none())
    }

    #[inline(always)]
    pub fn is_seeded(&self, entity: u32) -> bool {
        matches!(self.seeds.get(entity as usize), Some(Some(_)))
    }

    /// Whether the gap has a variance.
    #[inline(always)]
    pub fn is_uncertain(&self) -> bool {
        self.skills.iter().any(|skill| !skill.pace && skill.kalman().is_some())
    }

    /// Whether the chances that the update worked out are the whole forecast.
    #[inline(always)]
    pub fn forecasts_as_it_learns(&self) -> bool {
        self.outcome.kind() != Kind::ThreeWay
            && (self.sharpness.is_none() && !self.is_uncertain() && self.forecast_terms.is_empty())
    }
}

/// The sum of the squares of a row's gaps, and of the ratings and weights that it moved. One test
/// of that costs a third of what a test of each would.
#[derive(Clone, Copy)]
pub struct Size<R>(pub R);

impl<R: Real> Size<R> {
    /// A model has diverged when the root passes 250 powers of ten in the odds.
    const BOUND: f64 = 250.0 * std::f64::consts::LN_10;

    #[inline(always)]
    pub fn of(value: R) -> Self {
        Self(value * value)
    }

    #[inline(always)]
    pub fn add(&mut self, value: R) {
        self.0 = value.mul_add(value, self.0);
    }

    /// False for a NaN too.
    #[inline(always)]
    pub fn within_bound(self) -> R::Mask {
        self.0.lt(R::splat(Self::BOUND * Self::BOUND))
    }
}
