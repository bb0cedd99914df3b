//! Judges the assumptions about applying, by what became of the scratch connection.

use super::{
    trial::{Afterwards, Trial},
    verdict::{Finding, Verdict, answer, differs, holds_if, not_checked},
};
use crate::api::PlanStatus;

fn afterwards(trial: &Trial) -> Result<&Afterwards, Finding> {
    match &trial.afterwards {
        Some(afterwards) => Ok(afterwards),
        None => not_checked("the scratch connection was not created as assumed"),
    }
}

pub fn call(trial: &Trial) -> Verdict {
    match &trial.creation {
        Ok(_) => Ok(()),
        Err(error) => differs(format!("it was answered {}", answer(error))),
    }
}

pub fn status(trial: &Trial) -> Verdict {
    match trial.creation {
        Ok(Some(PlanStatus::Applied)) => Ok(()),
        Ok(Some(_)) => differs("the reply has another status"),
        _ => differs("the reply is not a plan"),
    }
}

pub fn lookup(trial: &Trial) -> Verdict {
    match &trial.creation_lookup {
        Ok(plan) => holds_if(plan.status == PlanStatus::Applied, "it has another status"),
        Err(error) => differs(format!("getting it was answered {}", answer(error))),
    }
}

pub fn once(trial: &Trial) -> Verdict {
    holds_if(afterwards(trial)?.repeated.is_err(), "a second apply of a plan was accepted")
}

pub fn stale(trial: &Trial) -> Verdict {
    holds_if(afterwards(trial)?.stale.is_err(), "a plan from before a change was accepted")
}

pub fn refusals(trial: &Trial) -> Verdict {
    holds_if(trial.without_secret.is_err(), "an apply without its secret was accepted")?;
    let Afterwards { repeated, stale, .. } = afterwards(trial)?;
    let expected = [
        (&trial.without_secret, "secret_required"),
        (repeated, "plan_already_applied"),
        (stale, "plan_stale"),
    ];
    for (reply, code) in expected {
        match reply {
            Err(error) if error.code() != code => {
                return differs(format!("it answered {} in place of {code}", answer(error)));
            }
            _ => {}
        }
    }
    Ok(())
}

pub fn rotation(trial: &Trial) -> Verdict {
    let afterwards = afterwards(trial)?;
    match &afterwards.rotation {
        None => not_checked("a plan of the unchanged scratch connection was no `no_op`"),
        Some(Err(error)) => differs(format!("a new secret was answered {}", answer(error))),
        Some(Ok(_)) if afterwards.has_rotation_changed_version => Ok(()),
        Some(Ok(_)) => not_checked(
            "a new secret was accepted, but no new `object_version` shows that it was stored",
        ),
    }
}
