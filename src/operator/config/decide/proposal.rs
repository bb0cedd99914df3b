//! Turns the environment's plan into a KeenauthPlan, or into a new id for the one that is open.

use std::collections::BTreeSet;

use kube::{Resource, ResourceExt};

use super::{
    draft::{Draft, Origin},
    input::Input,
    plans::Plans,
    reply::changes,
    survey::Survey,
};
use crate::{
    api::PlanReply,
    cluster::{ObjectKey, preview, stored},
    crd::{Claim, Claimed, IntentHash, KeenauthPlan, KeenauthPlanSpec, SecretPlace, names},
    operator::cache::PlanHead,
    plan::{Action, Changeset, Digest, Record, SecretWrite, kept_renames, secret_writes},
};

pub(super) struct Proposal<'a> {
    input: &'a Input<'a>,
    survey: &'a Survey<'a>,
    reply: &'a PlanReply,
    is_foreseen: bool,
    pub changeset: Changeset,
    /// Keyed if the changes hold a hidden value, or a status could be used to test guesses.
    intent: IntentHash,
    plain_intent: IntentHash,
}

fn place_of(write: &SecretWrite) -> SecretPlace {
    SecretPlace::new(&write.kind, &write.key, &write.pointer)
}

impl<'a> Proposal<'a> {
    pub fn new(
        input: &'a Input,
        survey: &'a Survey,
        reply: &'a PlanReply,
        is_foreseen: bool,
    ) -> Self {
        let subject = &survey.subject;
        // From the document, since a secret can be missing or rotated where nothing else changes.
        let specs =
            subject.document.resources().iter().map(|it| (&it.id.kind, &it.id.key, &it.spec));
        let is_rotated = |write: &SecretWrite| survey.rotations.contains_key(&place_of(write));
        let mut secret_writes = secret_writes(specs, &reply.plan.warnings, is_rotated);
        // The digest covers their order.
        secret_writes.sort_by_cached_key(place_of);
        let changeset = Changeset { secret_writes, ..survey.changeset(input, &reply.plan) };
        let changes = (
            &subject.export.environment_id,
            Vec::from_iter(changes(&reply.plan)),
            Vec::from_iter(&survey.rotations),
        );
        let plain_intent = IntentHash(Digest::of_json(&changes));
        let intent = if reply.plan.clone().for_display() == reply.plan {
            plain_intent.clone()
        } else {
            IntentHash(Digest::of_json(&input.seen.hash_key.hash(&plain_intent)))
        };
        Self { input, survey, reply, is_foreseen, changeset, intent, plain_intent }
    }

    /// Format 1 stored the plain hash of any changes, and a rejection from then still stands.
    pub fn has_intent(&self, stored: &IntentHash) -> bool {
        [&self.intent, &self.plain_intent].contains(&stored)
    }

    /// Whether it would have that plan's digest under that plan's name.
    pub fn is_content_of(&self, plan: &PlanHead) -> bool {
        self.record(plan.name()).digest() == plan.digest
    }

    fn record(&self, name: &str) -> Record {
        Record {
            name: name.into(),
            config_uid: self.input.config_uid().into(),
            environment_id: self.survey.subject.export.environment_id.clone(),
            prune: self.input.seen.config.spec.prune,
            changeset: self.changeset.clone(),
        }
    }

    /// A plan with no id yet. If publishing this very one broke off, that is taken up again, so that
    /// retries keep one plan.
    pub fn publish(&self, plans: &Plans, is_repeat: bool) -> Draft {
        let origin = match plans.own_unfinished(self.input) {
            Some(plan) if self.is_content_of(&plan.head) => {
                Origin::Unfinished(plan.clone(), stored::pack(&self.record(plan.head.name())).parts)
            }
            _ => self.new_plan(&format!("{}-{}", self.input.key.name, plans.count + 1)),
        };
        let mut plan = Draft::new(origin);
        plan.basis_mut().secrets = self.survey.slots.pins(&self.changeset.secret_writes);
        plan.basis_mut().repeat = is_repeat;
        plan
    }

    fn new_plan(&self, name: &str) -> Origin {
        let config = &self.input.seen.config;
        let subject = &self.survey.subject;
        let written =
            self.changeset.steps.iter().filter(|step| step.action != Action::Delete).count();
        let unchanged = subject.document.resources().len().saturating_sub(written);
        let stored::Packed { digest, stored, parts } = stored::pack(&self.record(name));
        let spec = KeenauthPlanSpec {
            config: config.name_any(),
            environment: ObjectKey::of(subject.environment).to_string(),
            revision: subject.revision.map(Into::into),
            undoes_drift: self.undone_drift(),
            digest,
            stored,
            ..preview::of(&self.changeset, &self.reply.plan.warnings, unchanged as u32)
        };
        let renames = kept_renames(&self.reply.plan, &self.survey.left_behind);
        let mut plan = KeenauthPlan::new(name, preview::with_kept_renames(spec, &renames));
        plan.metadata.namespace = config.namespace();
        plan.labels_mut().insert(names::CONFIG_LABEL.into(), config.name_any());
        plan.owner_references_mut().extend(config.controller_owner_ref(&()));
        Origin::New(Box::new(plan), parts)
    }

    /// The first of the drifted claims that it touches.
    fn undone_drift(&self) -> Vec<Claim> {
        let steps = &self.changeset.steps;
        let resources: BTreeSet<_> =
            steps.iter().map(|step| Claim::resource(&step.kind, &step.key)).collect();
        let kinds: BTreeSet<_> = steps.iter().map(|step| &step.kind).collect();
        let undone = self.survey.comparison.drift.iter().filter(|claim| match claim.claimed() {
            Claimed::Resource { .. } => resources.contains(claim),
            Claimed::Field { kind, .. } => kinds.contains(&kind),
        });
        undone.take(preview::PLAN_ENTRIES).cloned().collect()
    }

    /// Gives a plan of this content the reply's id.
    pub fn renew(&self, mut plan: Draft) -> Draft {
        plan.status.id = self.reply.id.clone();
        plan.status.expires_at = Some(self.reply.expires_at);
        let basis = plan.basis_mut();
        basis.source = self.survey.subject.source.clone();
        basis.inputs = self.survey.inputs.clone();
        basis.intent = self.intent.clone();
        basis.foreseen = self.is_foreseen;
        plan
    }
}
