use crate::math::Real;
use crate::model::Params;
use crate::model::k_factor::Schedule;

/// A larger table would crowd the ratings out of the cache, so later Ks are computed as needed.
pub const MOST_BYTES: usize = 512 << 10;

/// A schedule's K for each number of matches, worked out once a block and not twice a row.
#[derive(Clone)]
pub struct KTable<R> {
    pub values: Vec<R>,
    settles_at: u32,
    /// Whether no count on the tape needs more than `values`.
    complete: bool,
}

impl<R: Real> KTable<R> {
    const MOST: usize = MOST_BYTES / size_of::<R>();

    pub fn new(schedule: Option<&Schedule>) -> Self {
        Self {
            values: Vec::new(),
            settles_at: schedule.map_or(0, Schedule::settles_at),
            complete: false,
        }
    }

    pub fn holding(values: Vec<R>) -> Self {
        Self { values, settles_at: u32::MAX, complete: true }
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.complete && !self.values.is_empty()
    }

    /// K, if it never changes.
    #[inline(always)]
    pub fn constant(&self) -> Option<R> {
        self.values.first().copied().filter(|_| self.settles_at == 0)
    }

    #[inline(always)]
    pub fn extend_to(&mut self, played: u32, schedule: &Schedule, p: &Params<R>) {
        let needed = played.min(self.settles_at) as usize + 1;
        self.complete = needed <= Self::MOST;
        for n in self.values.len()..Self::MOST.min(needed) {
            self.values.push(schedule.k(p, n as u32));
        }
    }

    /// `schedule` is asked for only past the end of the table.
    #[inline(always)]
    pub fn get<'a>(
        &self,
        played: u32,
        schedule: impl FnOnce() -> Option<&'a Schedule>,
        p: &Params<R>,
    ) -> R {
        if self.is_complete() {
            return self.values[(played as usize).min(self.values.len() - 1)];
        }
        let past_the_end;
        *match self.values.get(played as usize) {
            Some(k) => k,
            None => {
                past_the_end = computed(schedule(), p, played);
                &past_the_end
            }
        }
    }
}

/// Out of line, so that its logarithm and exponential take no registers from the loop.
#[cold]
#[inline(never)]
fn computed<R: Real>(schedule: Option<&Schedule>, p: &Params<R>, played: u32) -> R {
    R::vectorize(
        #[inline(always)]
        || match schedule {
            Some(schedule) => schedule.k(p, played),
            None => R::zero(),
        },
    )
}
