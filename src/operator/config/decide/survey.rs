//! A document laid beside the export: what would change by our own engine, and what that rests on.

use super::{admit::Subject, input::Input};
use crate::{
    cluster::preview,
    crd::{InputsHash, PlanMirror},
    operator::{
        claims::{drift::Comparison, prune::Pruning},
        secrets::{Slots, rotation::Rotations},
    },
    plan::{self, Action, Changeset, Digest, Plan, State},
};

pub(super) struct Survey<'a> {
    pub subject: Subject<'a>,
    pub inputs: InputsHash,
    /// The plan by our own engine.
    pub estimate: Plan,
    pub pruning: Pruning<'a>,
    pub comparison: Comparison,
    pub slots: Slots<'a>,
    pub rotations: Rotations,
    /// What the document has let go of, and prune does not delete.
    pub left_behind: State,
}

pub(super) fn pruning<'a>(input: &Input, subject: &Subject<'a>) -> Pruning<'a> {
    if !input.seen.config.spec.prune {
        return Pruning::default();
    }
    Pruning::new(subject.document, &subject.export.state, &subject.scope, &input.seen.peers)
}

pub(super) fn estimate(subject: &Subject, pruning: &Pruning) -> Plan {
    let mut plan = plan::compute(subject.document, &subject.export.state, pruning.deletes_any());
    plan.changes.retain(|it| it.action != Action::Delete || pruning.deletes(&it.kind, &it.key));
    plan.summary = plan.changes.iter().map(|change| change.action).collect();
    plan
}

impl<'a> Survey<'a> {
    pub fn new(
        subject: Subject<'a>,
        estimate: Plan,
        pruning: Pruning<'a>,
        comparison: Comparison,
        slots: Slots<'a>,
        rotations: Rotations,
        left_behind: State,
    ) -> Self {
        // Statuses keep this hash, so what goes into it, and in which form, must stay as it is.
        let exported = Digest::of_json(&comparison.exported);
        let inputs =
            InputsHash(Digest::of_json(&(&subject.source, exported, Vec::from_iter(&rotations))));
        Self { subject, inputs, estimate, pruning, comparison, slots, rotations, left_behind }
    }

    /// Our guesses at default values are never enough alone: either the environment has `confirmed`
    /// these inputs, or each spec equals the exported one whole.
    pub fn is_in_sync(&self, confirmed: Option<&InputsHash>) -> bool {
        if confirmed == Some(&self.inputs) {
            return true;
        }
        self.estimates_nothing()
            && plan::matches_export(self.subject.document, &self.subject.export.state)
    }

    pub fn estimates_nothing(&self) -> bool {
        self.estimate.summary.changed() == 0 && self.rotations.is_empty()
    }

    /// What may be shown of a plan for this document.
    pub fn changeset(&self, input: &Input, plan: &Plan) -> Changeset {
        Changeset::new(plan, &self.subject.export.state, &|text| input.seen.hash_key.hash(&text))
    }

    pub fn estimate_mirror(&self, input: &Input) -> PlanMirror {
        let changeset = self.changeset(input, &self.estimate);
        preview::mirror(&preview::of(
            &changeset,
            &self.estimate.warnings,
            self.estimate.summary.no_op,
        ))
    }
}
