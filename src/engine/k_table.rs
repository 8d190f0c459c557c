use crate::math::Real;
use crate::model::Params;
use crate::model::k_factor::Schedule;

/// A larger table would crowd the ratings out of the cache, so later Ks are computed as needed.
pub const MOST_BYTES: usize = 512 << 10;

/// A schedule's K for each number of matches, worked out once a block and not twice a row.
#[derive(Clone)]
pub struct KTable<R> {
    values: Vec<R>,
    schedule: Schedule,
}

impl<R: Real> KTable<R> {
    const MOST: usize = MOST_BYTES / size_of::<R>();

    pub fn new(schedule: &Schedule) -> Self {
        Self { values: Vec::new(), schedule: schedule.clone() }
    }

    #[inline(always)]
    pub fn extend_to(&mut self, played: u32, p: &Params<R>) {
        let needed = Self::MOST.min(played.min(self.schedule.settles_at()) as usize + 1);
        for played in self.values.len()..needed {
            self.values.push(self.compute(played as u32, p));
        }
    }

    /// The table, if it has the K of every count up to `played`. Its last K is for those beyond it.
    #[inline(always)]
    pub fn covering(&self, played: u32) -> Option<&[R]> {
        self.values.get(..=played.min(self.schedule.settles_at()) as usize)
    }

    #[inline(always)]
    pub fn get(&self, played: u32, p: &Params<R>) -> R {
        match self.values.get(played.min(self.schedule.settles_at()) as usize) {
            Some(&k) => k,
            None => self.compute(played, p),
        }
    }

    /// Out of line, so that its logarithm and exponential take no registers from a loop.
    #[cold]
    #[inline(never)]
    fn compute(&self, played: u32, p: &Params<R>) -> R {
        R::vectorize(
            #[inline(always)]
            || self.schedule.k(p, R::splat(played.into())),
        )
    }
}
