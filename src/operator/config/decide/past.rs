//! What a config's status remembers of earlier plans.

use jiff::Timestamp;

use crate::{
    crd::{
        self, Basis, Decision, Failure, InputsHash, KeenauthConfig, KeenauthConfigStatus,
        KeenauthPlanStatus, LastApplied, Phase, Reason, Rejected, Unchecked, names,
    },
    operator::{cache::PlanHead, secrets::rotation},
};

const REJECTIONS_KEPT: usize = 10;

/// The fields are those of [`KeenauthConfigStatus`].
pub(super) struct Past {
    pub last_applied: Option<LastApplied>,
    pub secrets: rotation::Known,
    pub confirmed: Option<InputsHash>,
    pub rejections: Vec<Rejected>,
    pub failure: Option<Failure>,
}

/// What the export shows just after an apply of the same document.
pub(super) enum CheckOutcome {
    /// These inputs need no plan to be in sync.
    Confirmed(InputsHash),
    /// The next plan has to tell.
    Undecided(Unchecked),
}

impl Past {
    pub fn stored(status: &KeenauthConfigStatus) -> Self {
        Self {
            last_applied: status.last_applied.clone(),
            secrets: status.secrets.clone(),
            confirmed: status.confirmed.clone(),
            rejections: status.rejections.clone(),
            failure: status.failure.clone(),
        }
    }

    /// Takes over what must outlast a plan that has ended.
    pub fn note_ended(&mut self, plan: &PlanHead, status: &KeenauthPlanStatus, now: Timestamp) {
        let Some(basis) = &status.basis else { return };
        match status.phase {
            Some(Phase::Applied) => self.note_applied(plan, status, basis, now),
            Some(Phase::Rejected) => self.note_rejected(plan, status, basis),
            Some(Phase::Failed) => {
                let ready = crd::condition(&status.conditions, names::READY);
                self.failure = Some(Failure {
                    reason: Reason::ApplyFailed.to_string(),
                    message: ready.map(|ready| ready.message.clone()).unwrap_or_default(),
                    inputs: basis.inputs.clone(),
                });
            }
            _ => {}
        }
    }

    fn note_applied(
        &mut self,
        plan: &PlanHead,
        status: &KeenauthPlanStatus,
        basis: &Basis,
        now: Timestamp,
    ) {
        self.secrets.extend(rotation::sent(&basis.secrets));
        self.last_applied = Some(LastApplied {
            plan: plan.name().into(),
            id: status.id.clone(),
            digest: plan.digest.clone(),
            applied_at: status.applied_at.unwrap_or(now),
            revision: plan.revision.clone(),
            unchecked: Some(Unchecked {
                source: basis.source.clone(),
                intent: basis.intent.clone(),
                foreseen: basis.foreseen,
                repeat: basis.repeat,
                inputs: None,
            }),
        });
    }

    fn note_rejected(&mut self, plan: &PlanHead, status: &KeenauthPlanStatus, basis: &Basis) {
        for secret in self.secrets.values_mut() {
            secret.rotation_requested = false;
        }
        let rejection =
            status.approvals.iter().find(|counted| counted.decision == Decision::Reject);
        let rejected = Rejected {
            plan: plan.name().into(),
            by: rejection.map(|rejection| rejection.approver.clone()).unwrap_or_default(),
            comment: rejection.map(|rejection| rejection.comment.clone()).unwrap_or_default(),
            inputs: basis.inputs.clone(),
            intent: basis.intent.clone(),
        };
        self.rejections.retain(|earlier| earlier.intent != basis.intent);
        self.rejections.insert(0, rejected);
        self.rejections.truncate(REJECTIONS_KEPT);
    }

    /// The same changes have come again, maybe from other inputs.
    pub fn note_rejected_again(&mut self, rejected: Rejected) {
        if let Some(earlier) = self.rejections.iter_mut().find(|it| it.intent == rejected.intent) {
            *earlier = rejected;
        }
    }

    /// For a person's request to try again. A rejection that `config` does not show yet may have come
    /// after the request, and stands.
    pub fn forget_refusals(&mut self, config: &KeenauthConfig) {
        let shown = config.status.as_ref().map_or(&[][..], |status| &status.rejections);
        self.rejections.retain(|rejected| shown.iter().all(|it| it.plan != rejected.plan));
        self.failure = None;
    }

    /// The last apply, until the environment is seen to match it.
    pub fn unchecked(&self) -> Option<&Unchecked> {
        self.last_applied.as_ref()?.unchecked.as_ref()
    }

    pub fn set_unchecked(&mut self, unchecked: Option<Unchecked>) {
        if let Some(applied) = &mut self.last_applied {
            applied.unchecked = unchecked;
        }
    }

    pub fn note_check(&mut self, outcome: CheckOutcome) {
        match outcome {
            CheckOutcome::Confirmed(inputs) => self.confirmed = Some(inputs),
            CheckOutcome::Undecided(unchecked) => self.set_unchecked(Some(unchecked)),
        }
    }

    /// A state that was confirmed once may come back as drift, if that export lagged.
    pub fn forget_other_inputs(&mut self, inputs: &InputsHash) {
        if self.confirmed.as_ref() != Some(inputs) {
            self.confirmed = None;
        }
        if self.unchecked().is_some_and(|unchecked| unchecked.inputs.as_ref() != Some(inputs)) {
            self.set_unchecked(None);
        }
    }
}
