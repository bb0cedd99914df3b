//! What there is to show of a plan.

use super::Filter;
use crate::plan::Changeset;

/// Likely renames that get a warning each.
pub(super) const RENAMES_LISTED: usize = 5;

/// A plan and its circumstances. Every text in it may be a user's, and is escaped when shown.
#[derive(Clone, Debug)]
pub struct Review<'a> {
    /// The KeenauthPlan's name, or the environment's id for the plan.
    pub name: Option<&'a str>,
    pub changeset: &'a Changeset,
    /// How many resources stay as they are. It is not shown if 0.
    pub unchanged: u32,
    /// Labelled lines under the summary, such as the time left.
    pub facts: Vec<(&'static str, String)>,
    /// What the reviewer must know besides the changes.
    pub warnings: Vec<String>,
    /// What the reviewer can do next, and the command for it.
    pub next: Vec<(&'static str, String)>,
    pub filter: Filter,
}

impl<'a> Review<'a> {
    pub fn of(changeset: &'a Changeset) -> Self {
        let (facts, warnings, next) = Default::default();
        Self {
            name: None,
            changeset,
            unchanged: 0,
            facts,
            warnings,
            next,
            filter: Filter::default(),
        }
    }

    /// Adds the warnings of [`kept_renames`](crate::plan::kept_renames).
    pub fn warn_of_kept_renames(&mut self, renames: &[impl ToString]) {
        self.warnings.extend(renames.iter().take(RENAMES_LISTED).map(ToString::to_string));
        if renames.len() > RENAMES_LISTED {
            self.warnings.push(format!("{} creates in all look like renames.", renames.len()));
        }
    }
}
