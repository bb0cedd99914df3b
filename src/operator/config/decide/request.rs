//! Asks the environment for a plan, once that is allowed.

use super::{
    PlanRequest,
    input::{Input, held_by},
    memory::Asked,
    refusals::failed,
    stop::Stop,
    survey::Survey,
};
use crate::{
    crd::Reason,
    document::{Value, limits},
};

pub(super) fn request(input: &Input, survey: &Survey) -> Stop {
    match allowed_request(input, survey) {
        Ok(request) => Stop::NeedsPlan(request),
        Err(stop) => stop,
    }
}

fn allowed_request(input: &Input, survey: &Survey) -> Result<PlanRequest, Stop> {
    let Survey { subject, pruning, inputs, .. } = survey;
    let document = pruning.document_to_send(subject.document);
    if pruning.sends_spared() && is_oversize(&document) {
        let message = "To spare what other configs manage, prune must send it along, and that passes \
                       5,000 resources or 10 MiB. Delete by other means, or turn prune off.";
        return Err(failed(input, survey, Reason::PruneRefused, message));
    }
    input.key_is_accepted()?;
    held_by(input.memory.hold_on_repeat(inputs, input.now))?;
    held_by(input.seen.holds.pace.clone())?;
    if let Some(hold) = &input.seen.holds.plan {
        return Err(Stop::WaitsToPlan(hold.clone()));
    }
    if pruning.sends_spared() {
        input.fresh_export()?;
    }
    let asked = Asked {
        source: subject.source.clone(),
        inputs: inputs.clone(),
        export_version: subject.export.version.clone(),
    };
    Ok(PlanRequest { document, prune: pruning.flag_to_send(), asked })
}

fn is_oversize(document: &Value) -> bool {
    let resources = document.get("resources").map_or(0, |list| list.items().len());
    resources > limits::RESOURCES || document.size() > limits::BYTES
}
