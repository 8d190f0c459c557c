//! How many matches each entity had played before each of its matches.

use crate::error::Result;
use crate::memory;

/// For each participant, its entity's `rated` matches among the first `horizon`, which never falls.
pub fn played_before(entities: &[u32], rated: &[bool], horizons: &[i64]) -> Result<Vec<i64>> {
    let codes = entities.iter().max().map_or(0, |&code| code as usize + 1);
    let (mut played, mut seen) = (memory::zeros::<u32>(codes)?, 0);
    let mut earlier = entities.iter().zip(rated);
    memory::collect(entities.iter().zip(horizons).map(|(&entity, &horizon)| {
        while seen < horizon
            && let Some((&entity, &rated)) = earlier.next()
        {
            played[entity as usize] += u32::from(rated);
            seen += 1;
        }
        played[entity as usize].into()
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_past_the_horizon_and_fixtures_do_not_count() {
        let rated = [true, true, false, true, true];
        let played = super::played_before(&[0, 0, 1, 1, 0], &rated, &[0, 0, 2, 3, 4]);
        assert_eq!(played, Ok(vec![0, 0, 0, 0, 2]));
    }
}
