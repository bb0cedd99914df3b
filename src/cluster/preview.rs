//! The readable part of a KeenauthPlan, cut to fit an object.

use std::cmp::Reverse;

use crate::{
    crd::{
        ChangePreview, FieldPreview, KeenauthPlanSpec, PlanMirror, PlanWarning, SecretWritePreview,
    },
    document::{Value, marker},
    plan::{Action, Changeset, KeptRename, Step, Summary, Warning},
};

/// Bytes of changes in a plan.
const PLAN_BYTES: usize = 256 << 10;
/// Secret writes, and warnings, in a plan.
pub const PLAN_ENTRIES: usize = 100;
/// Changes, and warnings, in a config's status.
const MIRROR_ENTRIES: usize = 5;
const MIRROR_BYTES: usize = 4 << 10;
/// About what the names and punctuation around one change or field take.
const OVERHEAD: usize = 80;

/// The code of a warning whose message a review repeats, since the stored plan cannot tell it.
pub const KEPT_RENAME: &str = "likely_rename_kept";

/// A plan's spec, without what says whose plan it is.
pub fn of(changeset: &Changeset, warnings: &[Warning], unchanged: u32) -> KeenauthPlanSpec {
    let mut assessed: Vec<_> = changeset.steps.iter().map(|step| (step, step.assess())).collect();
    assessed.sort_by_key(|(step, it)| (Reverse(it.risk), step.action != Action::Delete));
    let changes = assessed.into_iter().map(|(step, assessment)| ChangePreview {
        kind: step.kind.to_string(),
        key: step.key.to_string(),
        action: step.action.to_string(),
        risk: assessment.risk,
        reason: assessment.reason,
        fields: fields(step),
    });
    let (changes, cut) = fitted(changes, PLAN_BYTES);
    let writes = changeset.secret_writes.iter().map(|write| SecretWritePreview {
        kind: write.kind.to_string(),
        key: write.key.to_string(),
        pointer: write.pointer.clone(),
        name: write.name.clone(),
        reason: write.reason,
    });
    let renames = changeset.likely_renames();
    let long = changeset.secret_writes.len().max(renames.len() + warnings.len()) > PLAN_ENTRIES;
    let renames = renames.into_iter().map(|(old, new)| PlanWarning {
        code: "likely_rename".into(),
        kind: old.kind.to_string(),
        key: old.key.to_string(),
        message: format!(
            "this looks like a rename of {} to {}, but a key cannot be renamed: the old one is \
             deleted with all that it holds; keep the old key to keep it",
            old.id(),
            new.id()
        ),
        ..PlanWarning::default()
    });
    let warnings = warnings.iter().map(|warning| PlanWarning {
        code: warning.code.clone(),
        kind: warning.kind.to_string(),
        key: warning.key.to_string(),
        pointer: warning.pointer.clone(),
        ..PlanWarning::default()
    });
    KeenauthPlanSpec {
        summary: Summary { no_op: unchanged, ..changeset.summary() }.into(),
        risk: changeset.risk(),
        changes,
        secret_writes: writes.take(PLAN_ENTRIES).collect(),
        warnings: renames.chain(warnings).take(PLAN_ENTRIES).collect(),
        truncated: cut || long,
        ..KeenauthPlanSpec::default()
    }
}

/// Puts a warning for each rename before a spec's others.
pub fn with_kept_renames(mut spec: KeenauthPlanSpec, renames: &[KeptRename]) -> KeenauthPlanSpec {
    let warnings = renames.iter().map(|rename| PlanWarning {
        code: KEPT_RENAME.into(),
        kind: rename.old.kind.to_string(),
        key: rename.old.key.to_string(),
        message: rename.to_string(),
        ..PlanWarning::default()
    });
    spec.warnings.splice(..0, warnings);
    spec.truncated |= spec.warnings.len() > PLAN_ENTRIES;
    spec.warnings.truncate(PLAN_ENTRIES);
    spec
}

/// What a config's status shows of a plan's spec.
pub fn mirror(spec: &KeenauthPlanSpec) -> PlanMirror {
    PlanMirror {
        summary: spec.summary,
        risk: spec.risk,
        warnings: spec.warnings.iter().take(MIRROR_ENTRIES).cloned().collect(),
        changes: fitted(spec.changes.iter().take(MIRROR_ENTRIES).cloned(), MIRROR_BYTES).0,
        ..PlanMirror::default()
    }
}

fn fields(step: &Step) -> Vec<FieldPreview> {
    let field = |pointer: &str, op: String, before: &Value, after: &Value| FieldPreview {
        pointer: pointer.into(),
        op,
        before: marker::without_hashes(before),
        after: marker::without_hashes(after),
    };
    let whole = |op: &str| vec![field("/spec", op.into(), &step.before, &step.after)];
    match step.action {
        Action::Create => whole("add"),
        Action::Delete => whole("remove"),
        Action::Update | Action::NoOp => (step.fields.iter())
            .map(|f| field(&f.pointer, format!("{:?}", f.op).to_lowercase(), &f.before, &f.after))
            .collect(),
    }
}

/// The changes that fit `budget`, and whether anything was left out. A change too large to show
/// is still named.
fn fitted(
    changes: impl Iterator<Item = ChangePreview>,
    mut budget: usize,
) -> (Vec<ChangePreview>, bool) {
    let (mut kept, mut cut) = (Vec::new(), false);
    for mut change in changes {
        let heading = OVERHEAD + change.kind.len() + change.key.len() + change.reason.len();
        let size = |f: &FieldPreview| OVERHEAD + f.pointer.len() + f.before.size() + f.after.size();
        let Some(rest) = budget.checked_sub(heading) else {
            return (kept, true);
        };
        budget = rest.checked_sub(change.fields.iter().map(size).sum()).unwrap_or_else(|| {
            (change.fields, cut) = (Vec::new(), true);
            rest
        });
        kept.push(change);
    }
    (kept, cut)
}
