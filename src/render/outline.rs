//! What a review says and in which order: totals, warnings, then the changes by falling risk.

use super::{
    Review, diff, escape,
    line::{Line, Mark},
    review::RENAMES_LISTED,
    values, words,
};
use crate::{
    document::pointer,
    plan::{Action, Assessment, Risk, SecretReason, SecretWrite, Step},
};

/// Reasons in one resource's heading.
const REASONS_LISTED: usize = 3;

/// Every text in it is escaped.
pub(super) struct Outline<'a> {
    /// "Plan login-3".
    pub title: String,
    /// "1 to create, 2 to delete, 40 unchanged".
    pub totals: String,
    /// `None` if nothing changes.
    pub risk: Option<Risk>,
    /// "2 destructive, 1 sensitive".
    pub breakdown: String,
    pub facts: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
    /// None is empty.
    pub sections: Vec<Section<'a>>,
    pub next: Vec<(&'static str, String)>,
}

pub(super) struct Section<'a> {
    pub title: &'static str,
    pub risk: Risk,
    pub entries: Vec<Entry<'a>>,
}

pub(super) struct Entry<'a> {
    pub heading: Line,
    step: Option<&'a Step>,
}

impl Entry<'_> {
    /// Worked out on demand, since Markdown leaves out most of a large plan.
    pub fn body(&self) -> Vec<Line> {
        let Some(step) = self.step else { return Vec::new() };
        let (mark, spec) = match step.action {
            Action::Create => (Mark::Added, &step.after),
            Action::Delete => (Mark::Removed, &step.before),
            Action::Update | Action::NoOp => return diff::update(step),
        };
        let mut lines = Vec::new();
        values::members(&mut lines, mark, 1, spec, step.kind.table());
        lines
    }
}

impl<'a> Outline<'a> {
    pub fn of(review: &Review<'a>) -> Self {
        let changeset = review.changeset;
        let escaped = |(label, text): &(_, String)| (*label, escape::visible(text).into());
        let mut outline = Self {
            title: review.name.map_or("Plan".into(), |name| format!("Plan {}", escape::name(name))),
            totals: totals(review),
            risk: (!changeset.is_empty()).then(|| changeset.risk()),
            breakdown: String::new(),
            facts: review.facts.iter().map(escaped).collect(),
            warnings: review.warnings.iter().map(|text| escape::visible(text).into()).collect(),
            sections: Vec::new(),
            next: review.next.iter().map(escaped).collect(),
        };
        let renames = changeset.likely_renames();
        outline.warn_of_renames(&renames);
        outline.sort_into_sections(review, &renames);
        outline
    }

    fn warn_of_renames(&mut self, renames: &[(&Step, &Step)]) {
        for (old, new) in renames.iter().take(RENAMES_LISTED) {
            self.warnings.push(format!(
                "Replacing {} with {} looks like a rename, but a key cannot be renamed: the old \
                 resource is deleted with all that it holds. To spare it, keep the old key.",
                named(old),
                named(new)
            ));
        }
        if renames.len() > RENAMES_LISTED {
            self.warnings.push(format!("{} deletes in all look like renames.", renames.len()));
        }
    }

    fn sort_into_sections(&mut self, review: &Review<'a>, renames: &[(&Step, &Step)]) {
        let section = |title, risk| Section { title, risk, entries: Vec::new() };
        let mut sections = [
            section("Destructive", Risk::Destructive),
            section("Secrets", Risk::Sensitive),
            section("Sensitive", Risk::Sensitive),
            section("Low risk", Risk::Low),
        ];
        let mut counts = [0; 4];
        let renamed: std::collections::HashMap<_, _> =
            renames.iter().map(|(old, new)| (old.id(), *new)).collect();
        let (deletes, others): (Vec<_>, Vec<_>) =
            review.changeset.steps.iter().partition(|step| step.action == Action::Delete);
        for step in deletes.into_iter().chain(others) {
            let assessment = step.assess();
            let place = match assessment.risk {
                Risk::Destructive => 0,
                Risk::Sensitive => 2,
                Risk::Low => 3,
            };
            counts[place] += 1;
            if review.filter.admits(&step.kind, &step.key, assessment.risk) {
                sections[place].entries.push(change(
                    step,
                    &reasons(step, assessment),
                    renamed.get(&step.id()).copied(),
                ));
            }
        }
        for write in &review.changeset.secret_writes {
            counts[1] += 1;
            if review.filter.admits(&write.kind, &write.key, Risk::Sensitive) {
                sections[1].entries.push(secret(write));
            }
        }
        let by_risk =
            [(counts[0], "destructive"), (counts[1] + counts[2], "sensitive"), (counts[3], "low")];
        let by_risk = by_risk.iter().filter(|(count, _)| *count > 0);
        self.breakdown =
            Vec::from_iter(by_risk.map(|(count, risk)| format!("{count} {risk}"))).join(", ");
        let hidden = |place: usize| counts[place] - sections[place].entries.len();
        let all: usize = (0..sections.len()).map(hidden).sum();
        if all > 0 {
            self.warnings.push(format!(
                "The filter hides {}, {} destructive. An approval covers the whole plan.",
                words::count(all, "change"),
                hidden(0)
            ));
        }
        self.sections = sections.into_iter().filter(|it| !it.entries.is_empty()).collect();
    }
}

fn totals(review: &Review) -> String {
    let mut parts = words::actions(review.changeset.summary());
    for (reason, verb) in
        [(SecretReason::Required, "needed"), (SecretReason::Rotation, "to rotate")]
    {
        let count = review.changeset.secret_writes.iter().filter(|it| it.reason == reason).count();
        parts.extend((count > 0).then(|| format!("{} {verb}", words::count(count, "secret"))));
    }
    if parts.is_empty() {
        parts.push("no changes".into());
    }
    parts.extend((review.unchanged > 0).then(|| format!("{} unchanged", review.unchanged)));
    parts.join(", ")
}

fn named(step: &Step) -> String {
    escape::resource(step.kind.as_str(), &step.key)
}

/// Each reason for a step's risk, so that a harmless-sounding one does not stand for the others.
fn reasons(step: &Step, assessment: Assessment) -> String {
    let mut reasons = vec![assessment.reason];
    let fields = step.fields.iter().filter(|_| step.action == Action::Update);
    for other in fields.map(|field| field.assess(&step.kind)) {
        if other.risk == assessment.risk && !reasons.contains(&other.reason) {
            if reasons.len() == REASONS_LISTED {
                reasons.push("and more".into());
                break;
            }
            reasons.push(other.reason);
        }
    }
    reasons.join("; ")
}

fn change<'a>(step: &'a Step, reason: &str, renamed: Option<&Step>) -> Entry<'a> {
    let mark = match step.action {
        Action::Create => Mark::Added,
        Action::Delete => Mark::Removed,
        Action::Update | Action::NoOp => Mark::Changed,
    };
    let mut note = escape::visible(reason).into_owned();
    note.extend(renamed.map(|new| format!("; looks like a rename to {}", named(new))));
    Entry { heading: Line::new(mark, 0, named(step)).with_note(note), step: Some(step) }
}

fn secret<'a>(write: &SecretWrite) -> Entry<'a> {
    let path: Vec<_> = pointer::segments(&write.pointer)
        .skip(1)
        .map(|it| escape::name(&it).into_owned())
        .collect();
    let (field, name) = (path.join("."), escape::name(&write.name));
    let (mark, note) = match write.reason {
        SecretReason::Required => (Mark::Added, format!("needs its {field}, from {name}")),
        SecretReason::Rotation => (Mark::Changed, format!("rotates its {field}, from {name}")),
    };
    let heading = Line::new(mark, 0, escape::resource(write.kind.as_str(), &write.key));
    Entry { heading: heading.with_note(note), step: None }
}
