//! Says on a plan which secrets it needs, and which of them are missing.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::draft::Draft;
use crate::{
    crd::names,
    operator::{
        conditions::{Flag, listed},
        secrets::{Pins, Slot, Slots},
    },
    plan::SecretReason,
};

/// Pins each value when it is first seen, so that another one ends the plan.
pub(super) fn pin_secrets(mut plan: Draft, slots: &Slots, now: Timestamp) -> Draft {
    for (place, pin) in &mut plan.basis_mut().secrets {
        if pin.fingerprint.is_none() {
            pin.fingerprint = slots.get(place).and_then(|slot| slot.fingerprint.clone());
        }
    }
    let pins = &plan.basis().secrets;
    let sent = pins.len();
    let lacking =
        pins.keys().filter_map(|place| slots.get(place)).filter(|it| it.value.is_err()).count();
    let flag = secret_required(pins, slots);
    plan.status.secrets_needed =
        if lacking == 0 { sent.to_string() } else { format!("{sent} ({lacking} missing)") };
    plan.with_conditions(now, |conditions| conditions.flag(names::SECRET_REQUIRED, flag))
}

/// What is missing and what to do about it, if anything is.
pub(super) fn missing(pins: &Pins, slots: &Slots) -> Option<String> {
    let mut by_fault: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for slot in pins.keys().filter_map(|place| slots.get(place)) {
        if let Err(fault) = &slot.value {
            by_fault.entry(fault).or_default().push(need(slot));
        }
    }
    if by_fault.is_empty() {
        return None;
    }
    let each =
        by_fault.iter().map(|(fault, needs)| format!("{}, but {fault}", listed(needs, ", ")));
    Some(listed(each, ". ") + ".")
}

fn need(slot: &Slot) -> String {
    format!("{} needs the key {}", slot.id, slot.name)
}

/// The condition stands only for secrets that the environment lacks, and not for rotations.
fn secret_required(pins: &Pins, slots: &Slots) -> Option<Flag> {
    let required = pins.iter().filter(|(_, pin)| pin.reason == SecretReason::Required);
    let required = Vec::from_iter(required.filter_map(|(place, _)| slots.get(place)));
    if required.is_empty() {
        return None;
    }
    let present = required.iter().filter(|slot| slot.value.is_ok());
    let present = listed(present.map(|slot| format!("{}, which is there", need(slot))), ". ");
    Some(match missing(pins, slots) {
        Some(missing) if present.is_empty() => ("SecretMissing", missing),
        Some(missing) => ("SecretMissing", format!("{present}. {missing}")),
        None => ("SecretAvailable", format!("{present}. Approve the plan to send it.")),
    })
}
