//! Which plans need no person.

use crate::{
    crd::AutoApproval,
    plan::{Risk, SecretReason},
};

/// The approver that a plan names when the environment's `auto` rule approved it.
pub const AUTO_APPROVER: &str = "policy:auto";

/// What the rule goes by. All of it is about the whole plan.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// `None` for a plan that only sends secrets.
    pub riskiest_change: Option<Risk>,
    pub secret_writes: Vec<SecretReason>,
    pub undoes_drift: bool,
    /// Whether it deletes, or changes more than the looks of, something that the config never held.
    pub takes_over: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Automatic {
    Yes,
    No,
    /// Only the takeover speaks against it. After a restore, that is what an emergency fix and
    /// another team's resources look like.
    NotForTakeover,
}

pub fn judge(plan: &Candidate, auto: &AutoApproval) -> Automatic {
    let covers_changes = match plan.riskiest_change {
        Some(risk) => auto.up_to.covers(risk),
        None => !plan.secret_writes.is_empty(),
    };
    let covers_secrets = plan.secret_writes.iter().all(|reason| match reason {
        SecretReason::Required => auto.up_to.covers(Risk::Sensitive),
        SecretReason::Rotation => auto.rotations,
    });
    if !covers_changes || !covers_secrets || (plan.undoes_drift && !auto.drift) {
        Automatic::No
    } else if plan.takes_over && !auto.drift {
        Automatic::NotForTakeover
    } else {
        Automatic::Yes
    }
}

#[cfg(test)]
mod tests {
    use super::{Automatic::*, *};
    use crate::{crd::RiskLimit, plan::SecretReason::*};

    #[test]
    fn each_switch_covers_only_what_it_names() {
        let up_to = |up_to| AutoApproval { up_to, ..AutoApproval::default() };
        let (off, low, all) =
            (up_to(RiskLimit::None), up_to(RiskLimit::Low), up_to(RiskLimit::Destructive));
        let low_with_drift = AutoApproval { drift: true, ..low.clone() };
        let only_rotations = AutoApproval { rotations: true, ..off.clone() };
        let change = |risk| Candidate { riskiest_change: Some(risk), ..Candidate::default() };
        let secret = |reason| Candidate { secret_writes: vec![reason], ..Candidate::default() };
        let drift = Candidate { undoes_drift: true, ..change(Risk::Low) };
        let takeover = Candidate { takes_over: true, ..change(Risk::Low) };
        let change_and_rotation = Candidate { secret_writes: vec![Rotation], ..change(Risk::Low) };
        for (plan, auto, expected) in [
            (change(Risk::Low), &off, No),
            (change(Risk::Low), &low, Yes),
            (change(Risk::Sensitive), &low_with_drift, No),
            (change(Risk::Destructive), &all, Yes),
            (Candidate::default(), &all, No),
            (secret(Required), &low, No),
            (secret(Required), &only_rotations, No),
            (secret(Required), &all, Yes),
            (secret(Rotation), &all, No),
            (secret(Rotation), &only_rotations, Yes),
            (change_and_rotation, &only_rotations, No),
            (drift.clone(), &all, No),
            (drift, &low_with_drift, Yes),
            (takeover.clone(), &off, No),
            (takeover.clone(), &all, NotForTakeover),
            (takeover, &low_with_drift, Yes),
        ] {
            assert_eq!(judge(&plan, auto), expected, "{plan:?} under {auto:?}");
        }
    }
}
