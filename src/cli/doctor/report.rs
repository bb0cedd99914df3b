//! Judges each assumption by the answers that were gathered, and puts the results into words.

use serde::Serialize;

use super::{
    assumptions::{ASSUMPTIONS, Assumption, Check},
    reading::Reading,
    trial::Trial,
    verdict::{Finding, Verdict, differs, not_checked},
};
use crate::render::escape;

pub struct Evidence {
    pub reading: Reading,
    /// Or why there was none.
    pub trial: Result<Trial, Finding>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    assumptions: Vec<Row>,
}

#[derive(Debug, Serialize)]
struct Row {
    name: &'static str,
    assumption: &'static str,
    result: Outcome,
    /// How it differs, or why it was not checked.
    reason: Option<String>,
    if_it_differs: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&'static str")]
enum Outcome {
    Holds,
    Differs,
    NotChecked,
}

impl From<Outcome> for &'static str {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Holds => "holds",
            Outcome::Differs => "differs",
            Outcome::NotChecked => "not checked",
        }
    }
}

impl Report {
    /// There is no evidence if the export was unreadable.
    pub fn new(evidence: Option<&Evidence>) -> Self {
        let mut report = Self { assumptions: Vec::new() };
        for assumption in ASSUMPTIONS {
            let (result, reason) = match report.judge(assumption, evidence) {
                Ok(()) => (Outcome::Holds, None),
                Err(Finding::Differs(how)) => (Outcome::Differs, Some(how)),
                Err(Finding::NotChecked(why)) => (Outcome::NotChecked, Some(why)),
            };
            let Assumption { name, statement, if_it_differs, .. } = *assumption;
            let row = Row { name, assumption: statement, result, reason, if_it_differs };
            report.assumptions.push(row);
        }
        report
    }

    fn judge(&self, assumption: &Assumption, evidence: Option<&Evidence>) -> Verdict {
        if let Some(row) =
            self.with(Outcome::Differs).find(|it| assumption.needs.contains(&it.name))
        {
            return not_checked(format!("{} differs", row.name));
        }
        match (&assumption.check, evidence) {
            (Check::Impossible(why), _) => not_checked(*why),
            (Check::ExportIsReadable(_), Some(_)) => Ok(()),
            (Check::ExportIsReadable(_), None) => differs("the export has another form"),
            (_, None) => not_checked("document-form differs"),
            (Check::Reading(_, check), Some(Evidence { reading, trial })) => {
                check(reading, trial.as_ref().ok().and_then(|trial| trial.afterwards.as_ref()))
            }
            (Check::Writing(_, check), Some(Evidence { trial, .. })) => {
                check(trial.as_ref().map_err(Finding::clone)?)
            }
        }
    }

    fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Row> {
        self.assumptions.iter().filter(move |row| row.result == outcome)
    }

    pub fn has_difference(&self) -> bool {
        self.with(Outcome::Differs).next().is_some()
    }

    /// A line for each assumption, then a paragraph for each that differs, then the totals.
    pub fn text(&self) -> String {
        let width = self.assumptions.iter().map(|row| row.name.len()).max().unwrap_or_default();
        let mut text = String::new();
        for Row { name, result, reason, .. } in &self.assumptions {
            let result: &str = (*result).into();
            let reason = escape::visible(reason.as_deref().unwrap_or_default());
            text += format!("{result:11}  {name:width$}  {reason}").trim_end();
            text += "\n";
        }
        for Row { name, assumption, if_it_differs, .. } in self.with(Outcome::Differs) {
            text += &format!("\n{name} differs.\n  We assume:     {assumption}.\n");
            text += &format!("  What follows:  {if_it_differs}.\n");
        }
        let [holds, differs, not_checked] = [Outcome::Holds, Outcome::Differs, Outcome::NotChecked]
            .map(|outcome| self.with(outcome).count());
        text + &format!("\nHolds: {holds}. Differs: {differs}. Not checked: {not_checked}.\n")
    }
}
