use serde::Deserialize;

use crate::math::Real;

/// One of a model's numbers.
#[derive(Clone, Copy, Deserialize)]
pub struct Param(usize);

/// Parameter sets: a row of `width` numbers for each.
#[derive(Clone, Copy)]
pub struct Sets<'a> {
    pub values: &'a [f64],
    pub width: usize,
}

impl<'a> Sets<'a> {
    pub fn count(self) -> usize {
        self.values.len() / self.width
    }

    /// The sets of one block of `lanes` lanes.
    pub fn block(self, index: usize, lanes: usize) -> Self {
        let values = &self.values[index * lanes * self.width..];
        Self { values: &values[..values.len().min(lanes * self.width)], ..self }
    }

    /// Lanes past the last set repeat it.
    pub fn get(self, lane: usize, param: Param) -> f64 {
        self.values[lane.min(self.count() - 1) * self.width + param.0]
    }
}

/// One set of parameters in each lane.
#[derive(Clone)]
pub struct Params<R>(Vec<R>);

impl<R: Real> Params<R> {
    pub fn new(sets: Sets) -> Self {
        Self((0..sets.width).map(|index| R::from_fn(|lane| sets.get(lane, Param(index)))).collect())
    }

    /// The first lane's set in every lane of another type.
    pub fn widened<W: Real>(&self) -> Params<W> {
        Params(self.0.iter().map(|value| W::splat(value.lane(0))).collect())
    }
}

impl<R> std::ops::Index<Param> for Params<R> {
    type Output = R;

    #[inline(always)]
    fn index(&self, param: Param) -> &R {
        &self.0[param.0]
    }
}
