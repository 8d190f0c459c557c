//! What some models need to have prepared.

use serde::Deserialize;

use super::feature::Feature;

#[derive(Clone, Default, Deserialize)]
pub struct Plan {
    /// A roster for each of these follows the roster of entities.
    pub contexts: Vec<Context>,
    pub features: Vec<Feature>,
    /// Side a's column and side b's, of something that belongs to the entity, such as its age.
    pub pairs: Vec<[usize; 2]>,
    /// The numbers that the models read in each row.
    pub inputs: Vec<Input>,
    /// The label column that holds the season.
    pub season: Option<usize>,
    /// How many columns of numbers a batch has.
    pub numbers: usize,
    /// Whether a debut depends on every match before it.
    pub newcomers: bool,
}

#[derive(Clone, Deserialize)]
pub struct Context {
    /// A column of labels.
    pub column: usize,
    /// Pairs of labels (from, to): what is learnt on the first counts on the second.
    pub transfers: Vec<(String, String)>,
    /// False if only features use it.
    pub has_skills: bool,
}

/// An index into a batch's numbers, or into one of the plan's lists.
#[derive(Clone, Copy, Deserialize)]
pub enum Input {
    Column(usize),
    Feature(usize),
    Pair(usize),
}
