//! Lays the document beside the export, and stops a pass that has no right or no means to plan.

use jiff::SignedDuration;
use kube::ResourceExt;

use super::{
    Flow, Outcome, Pass, Snapshot,
    claims::{Comparison, Pruning},
    secrets::Slots,
};
use crate::{
    cluster::{Loaded, ObjectKey, assemble::Unusable},
    crd::{KeenauthConfig, KeenauthEnvironment, Reason, Unchecked},
    document::{Document, secrets},
    operator::{claims::index as ledger, conditions::listed, runtime::LONGEST_WAIT},
    plan::{self, Action, Digest, Plan},
    policy::scope::Scope,
};

/// A difference that is found later than this after an apply is taken for drift.
const PROMPT_CHECK: SignedDuration = SignedDuration::from_mins(1);
/// etcd takes 1.5 MiB. The rest is room for conditions, the plan's mirror and annotations.
const OBJECT_BYTES: usize = 1400 << 10;
/// What is left of that beside a plan's preview and its stored form.
const PLAN_STATUS_BYTES: usize = 900 << 10;

pub(super) struct Survey<'a> {
    pub environment: &'a KeenauthEnvironment,
    pub document: &'a Document,
    pub revision: Option<&'a str>,
    pub export: &'a Snapshot,
    /// A hash of the document, `prune` and the environment. Any change to it ends a plan.
    pub source: Digest,
    /// A hash of `source` and all else that a plan depends on. A change to it needs a new request.
    pub inputs: Digest,
    /// The plan by our own engine.
    pub estimate: Plan,
    pub pruning: Pruning<'a>,
    pub slots: Slots<'a>,
    pub claims: Comparison,
}

impl Survey<'_> {
    /// Whether there is nothing to do, on no assumption of ours.
    pub fn matches_export(&self) -> bool {
        self.estimates_nothing() && plan::matches_export(self.document, &self.export.state)
    }

    fn estimates_nothing(&self) -> bool {
        self.estimate.summary.changed() == 0 && self.slots.rotations().next().is_none()
    }
}

impl<'a> Pass<'a> {
    pub(super) fn survey(&mut self, asked_to_replan: bool) -> Flow<Survey<'a>> {
        let (seen, config) = (self.seen, &self.seen.config);
        let access = self.access()?;
        if asked_to_replan && access.is_some() && !self.memory.holds_reply() {
            self.with_fresh_export()?;
        }
        let source = match (&seen.document, &seen.export) {
            (Some(Ok(loaded)), Ok(export)) => {
                let target = (config.environment(), &export.environment_id, config.spec.prune);
                Some(Digest::of_json(&(target, loaded.document.written())))
            }
            _ => None,
        };
        let just_applied = self.check_last_apply(source.as_ref())?;
        let Some((environment, scope)) = access else {
            return Err(seen.export.clone().expect_err("an export comes from an environment"));
        };
        let Loaded { document, revision, .. } =
            self.document().inspect_err(|_| self.has_read = true)?;
        let export = seen.export.as_deref().map_err(Clone::clone)?;
        let source = source.expect("there is a document and an export");
        if self.open.as_mut().is_some_and(|open| open.basis().source != source) {
            self.supersede(
                "The document, prune or the environment is no longer the one it was for.",
            );
        }
        self.list_claims(document, export, &scope);
        self.has_read = true;
        self.may_manage(document, export, &scope)?;
        let pruning = self.pruning(document, &export.state, &scope);
        let estimate = estimate(document, export, &pruning);
        let slots = self.slots(document, &export.state);
        let claims = self.compare_claims(document, &export.state, &estimate, &pruning);
        let inputs =
            Digest::of_json(&(&source, &claims.exported, Vec::from_iter(slots.rotations())));
        // A state that was confirmed once may come back as drift, if that export lagged.
        self.status.confirmed.take_if(|confirmed| *confirmed != inputs);
        let revision = revision.as_deref();
        let survey = Survey {
            environment,
            document,
            revision,
            export,
            source,
            inputs,
            estimate,
            pruning,
            slots,
            claims,
        };
        self.finish_check(just_applied, &survey);
        if let Some(applied) = &mut self.status.last_applied {
            applied.unchecked.take_if(|it| it.inputs.as_ref() != Some(&survey.inputs));
        }
        Ok(survey)
    }

    /// The KeenauthEnvironment if it exists, and what it lets this namespace manage.
    fn access(&mut self) -> Flow<Option<(&'a KeenauthEnvironment, Scope)>> {
        let Some(environment) = self.seen.environment.as_deref() else { return Ok(None) };
        let namespace = self.seen.config.namespace().unwrap_or_default();
        let scope = Scope::of(environment, &namespace).ok_or_else(|| {
            let message = format!(
                "The KeenauthEnvironment {} does not serve this namespace. Ask its owner to add \
                 {namespace} to spec.allowedNamespaces.",
                ObjectKey::of(environment)
            );
            self.let_claims_lapse();
            self.refuse(Reason::OutOfScope, message)
        })?;
        Ok(Some((environment, scope)))
    }

    fn document(&mut self) -> Flow<&'a Loaded> {
        let cause = match self.seen.document.as_ref().expect("the namespace is served") {
            Ok(loaded) if fits(&self.seen.config, &loaded.document) => return Ok(loaded),
            Ok(_) => {
                "it leaves no room for the config's status; move it to documentFrom with `keenauth \
                 config manifest`, or split it between configs"
            }
            Err(Unusable::Invalid(cause) | Unusable::TooLarge(cause)) => cause,
            Err(Unusable::Unavailable(cause)) => {
                let message = format!("{cause}. It is read again within {LONGEST_WAIT}.");
                return Err(Outcome::new(Reason::SourceUnavailable, message));
            }
        };
        let message = format!("The document is invalid: {cause}. Correct it.");
        Err(self.refuse(Reason::InvalidDocument, message))
    }

    /// It is stored by itself, since `Ready` may have something else to say, such as `Suspended`.
    pub(super) fn note_whether_claims_are_complete(&mut self) {
        if let (Some(claims), Some(document)) = (&mut self.status.claims, &self.seen.document) {
            claims.incomplete =
                !document.as_ref().is_ok_and(|it| fits(&self.seen.config, &it.document));
        }
    }

    fn may_manage(&mut self, document: &Document, export: &Snapshot, scope: &Scope) -> Flow {
        let violations = scope.violations(document);
        if !violations.is_empty() {
            let message = format!(
                "This namespace may not manage {}, only {}. Take that out of the document, or ask \
                 the owner of the KeenauthEnvironment to widen spec.allowedNamespaces. Meanwhile the prune of other configs spares it.",
                listed(violations, ", "),
                listed(scope.describe(), " or ")
            );
            return Err(self.refuse(Reason::OutOfScope, message));
        }
        let conflicts = &self.seen.peers.conflicts;
        if !conflicts.is_empty() {
            let each = conflicts
                .iter()
                .map(|(claim, by)| format!("{claim} belongs to the KeenauthConfig {by}"));
            let message = format!(
                "{}. Remove it from this document, or from that one to hand it over.",
                listed(each, "; ")
            );
            return Err(self.refuse(Reason::Conflict, message));
        }
        let needed = plan::kinds_read(document.kinds(), self.seen.config.spec.prune);
        let hidden = |kind: &_| export.readable.as_ref().is_some_and(|kinds| !kinds.contains(kind));
        let lacking: Vec<_> =
            needed.into_iter().filter(hidden).map(|kind| format!("{kind}:read")).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        let next = "Put a key that has them in the KeenauthEnvironment's Secret.";
        let message = format!("The key lacks the permissions {}. {next}", listed(lacking, ", "));
        Err(Outcome::new(Reason::Unauthorized, message))
    }

    /// Ends the pass, and with it any open plan.
    pub(super) fn refuse(&mut self, reason: Reason, message: String) -> Outcome {
        self.supersede(&format!("Its config has become {reason}."));
        Outcome::new(reason, message)
    }

    /// Reads the environment after an apply. Returns what was applied, if that was just now.
    fn check_last_apply(&mut self, source: Option<&Digest>) -> Flow<Option<Unchecked>> {
        let (Some(applied), Ok(export)) = (&self.status.last_applied, &self.seen.export) else {
            return Ok(None);
        };
        let Some(unchecked) = applied.unchecked.clone().filter(|it| it.inputs.is_none()) else {
            return Ok(None);
        };
        let is_prompt = self.now.duration_since(applied.applied_at) < PROMPT_CHECK;
        self.with_fresh_export()?;
        self.forget_unchecked();
        // With the same document, whatever still differs from it was not the apply's doing.
        match is_prompt && source != Some(&unchecked.source) {
            true => self.hold_all(&export.state),
            false => self.hold_unseen(),
        }
        Ok(is_prompt.then_some(unchecked))
    }

    fn finish_check(&mut self, just_applied: Option<Unchecked>, survey: &Survey) {
        let Some(unchecked) = just_applied.filter(|it| it.source == survey.source) else { return };
        if unchecked.foreseen && survey.estimates_nothing() {
            // The environment filled in the same defaults as we did, and now exports the result.
            // Asking it again would spend a plan of its quota on every change.
            self.status.confirmed = Some(survey.inputs.clone());
        } else if let Some(applied) = &mut self.status.last_applied {
            applied.unchecked =
                Some(Unchecked { inputs: Some(survey.inputs.clone()), ..unchecked });
        }
    }

    pub(super) fn forget_unchecked(&mut self) -> Option<Unchecked> {
        self.status.last_applied.as_mut()?.unchecked.take()
    }
}

/// Whether the config's object, and its plan's, can hold what their statuses keep of the document.
fn fits(config: &KeenauthConfig, document: &Document) -> bool {
    let inline = config.spec.document.as_ref().map_or(0, |it| it.size());
    let overrides =
        config.spec.overrides.iter().map(|it| it.kind.len() + it.key.len() + it.spec.size() + 30);
    let spec = inline + overrides.sum::<usize>();
    // Client-side `kubectl apply` keeps a copy, in an annotation of at most this size.
    let last_applied = if spec <= 256 << 10 { spec } else { 0 };
    let claims = document.resources().iter().flat_map(ledger::claims_of);
    let claims: usize = claims.map(|(claim, _)| claim.len() + 22).sum();
    let kinds: usize = document.kinds().iter().map(|kind| kind.as_str().len() + 3).sum();
    let mut secrets = 0;
    for resource in document.resources() {
        for (pointer, _) in secrets::placeholders(&resource.id.kind, &resource.spec) {
            secrets += resource.id.to_string().len() + pointer.len() + 80;
        }
    }
    spec + last_applied + claims + kinds + secrets <= OBJECT_BYTES && secrets <= PLAN_STATUS_BYTES
}

fn estimate(document: &Document, export: &Snapshot, pruning: &Pruning) -> Plan {
    let mut plan = plan::compute(document, &export.state, !pruning.deleted.is_empty());
    plan.changes.retain(|it| it.action != Action::Delete || pruning.deletes(&it.kind, &it.key));
    plan.summary = plan.changes.iter().map(|change| change.action).collect();
    plan
}
