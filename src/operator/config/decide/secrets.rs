//! Which secrets a plan sends. A value is remembered only as a fingerprint.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use kube::ResourceExt;
use secrecy::{ExposeSecret, SecretString};

use super::Pass;
use crate::operator::conditions::listed;
use crate::{
    api::{ApplyRequest, SecretValue},
    crd::{KnownSecret, PinnedSecret, names},
    document::{Document, ResourceId, secrets},
    plan::{SECRET_REQUIRED, SecretReason, SecretWrite, State, Warning},
};

/// One placeholder of the document.
pub(super) struct Slot<'a> {
    id: &'a ResourceId,
    pointer: String,
    name: &'a str,
    /// Or why there is none.
    value: Result<&'a SecretString, String>,
    fingerprint: Option<String>,
    /// Whether the value that the environment has is to be replaced.
    rotates: bool,
}

/// By `kind/key/pointer`, as statuses name them.
pub(super) struct Slots<'a>(BTreeMap<String, Slot<'a>>);

type Pins = BTreeMap<String, PinnedSecret>;

impl Slots<'_> {
    /// Each slot to rotate, with the fingerprint of its new value.
    pub fn rotations(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let rotating = self.0.iter().filter(|(_, slot)| slot.rotates);
        rotating.map(|(place, slot)| (place.as_str(), slot.fingerprint.as_deref()))
    }

    /// What a plan with these warnings sends: what the environment lacks, and the rotations.
    pub fn writes(&self, warnings: &[Warning]) -> (Vec<SecretWrite>, Pins) {
        let lacking = warnings.iter().filter(|warning| warning.code == SECRET_REQUIRED);
        let lacking = lacking
            .map(|it| (format!("{}/{}{}", it.kind, it.key, it.pointer), SecretReason::Required));
        let rotating =
            self.rotations().map(|(place, _)| (place.to_owned(), SecretReason::Rotation));
        let reasons: BTreeMap<_, _> = rotating.chain(lacking).collect();
        let each = reasons.into_iter().filter_map(|(place, reason)| {
            let Slot { id, pointer, name, fingerprint, .. } = self.0.get(&place)?;
            let (kind, key) = (id.kind.clone(), id.key.clone());
            let write =
                SecretWrite { kind, key, pointer: pointer.clone(), name: (*name).into(), reason };
            Some((write, (place, PinnedSecret { reason, fingerprint: fingerprint.clone() })))
        });
        each.unzip()
    }

    /// The apply's body. A slot without a value is left out, which the gates have ruled out.
    pub fn request(&self, pins: &Pins) -> ApplyRequest {
        let values = pins.keys().filter_map(|place| {
            let Slot { id, pointer, value, .. } = self.0.get(place)?;
            let (kind, key) = (id.kind.clone(), id.key.clone());
            Some(SecretValue {
                kind,
                key,
                pointer: pointer.clone(),
                value: (*value.as_ref().ok()?).clone(),
            })
        });
        ApplyRequest { secrets: values.collect() }
    }
}

impl<'a> Pass<'a> {
    /// Finds each placeholder's value, and brings what the status knows of them up to date.
    pub(super) fn slots(&mut self, document: &'a Document, state: &State) -> Slots<'a> {
        let (seen, requested) = (self.seen, self.take_rotation_request());
        let uid = seen.config.uid().unwrap_or_default();
        let (mut earlier, mut slots) = (mem::take(&mut self.status.secrets), BTreeMap::new());
        for resource in document.resources() {
            let (id, stored) = (&resource.id, state.get(&resource.id.kind, &resource.id.key));
            for (pointer, name) in secrets::placeholders(&id.kind, &resource.spec) {
                let (place, value) = (format!("{id}{pointer}"), seen.secrets.value(name));
                let fingerprint = value
                    .as_ref()
                    .ok()
                    .map(|it| seen.hash_key.fingerprint((&uid, &place), it.expose_secret()));
                let mut rotates = false;
                let was_sent = earlier.get(&place).is_some_and(|known| known.verified);
                if stored
                    .is_some_and(|stored| was_sent || secrets::holds_secret(&stored.spec, &pointer))
                {
                    let mut known = earlier.remove(&place).unwrap_or_default();
                    // A value that the environment had first is adopted, never overwritten.
                    if !known.fingerprint.as_ref().is_some_and(|it| seen.hash_key.made(it)) {
                        (known.fingerprint, known.verified) = (fingerprint.clone(), false);
                    }
                    known.rotation_requested |= requested.as_ref().is_some_and(|named| {
                        named.is_empty() || named.contains(id.to_string().as_str())
                    });
                    rotates = known.rotation_requested
                        || fingerprint.is_some() && fingerprint != known.fingerprint;
                    self.status.secrets.insert(place.clone(), known);
                }
                slots.insert(place, Slot { id, pointer, name, value, fingerprint, rotates });
            }
        }
        let slots = Slots(slots);
        self.flag_unverified(&slots);
        self.supersede_if_a_value_changed(&slots);
        slots
    }

    /// A config that is created with the annotation, as by a restore, has not asked for anything.
    pub(super) fn ignore_inherited_rotation_request(&mut self) {
        if self.status.observed_generation <= 0 {
            let request = self.seen.config.annotation(names::ROTATE_ANNOTATION);
            self.status.last_handled_rotate = request.map(Into::into);
        }
    }

    /// The resources that a new request names. None means all.
    fn take_rotation_request(&mut self) -> Option<BTreeSet<&'a str>> {
        let request = self.seen.config.annotation(names::ROTATE_ANNOTATION)?;
        if self.status.last_handled_rotate.as_deref() == Some(request) {
            return None;
        }
        self.status.last_handled_rotate = Some(request.into());
        self.forget_refusals();
        Some(request.split_whitespace().skip(1).collect())
    }

    pub(super) fn withdraw_rotation_requests(&mut self) {
        self.status.secrets.values_mut().for_each(|known| known.rotation_requested = false);
    }

    pub(super) fn remember_sent(&mut self, pins: Pins) {
        self.status.secrets.extend(pins.into_iter().map(|(place, pin)| {
            (
                place,
                KnownSecret {
                    fingerprint: pin.fingerprint,
                    verified: true,
                    rotation_requested: false,
                },
            )
        }));
    }

    fn flag_unverified(&mut self, slots: &Slots) {
        let unverified = self.status.secrets.iter().filter(|(_, known)| !known.verified);
        let ids: Vec<_> = unverified.map(|(place, _)| slots.0[place].id).collect();
        let raised = (!ids.is_empty()).then(|| {
            let message = format!(
                "The environment already had a secret for {}, which may not be the one in the \
                 Secret. Send that with `{}`.",
                listed(ids, ", "),
                self.command("rotate", &self.seen.config.name_any())
            );
            ("Adopted", message)
        });
        self.conditions.flag(names::SECRETS_UNVERIFIED, raised);
    }

    fn supersede_if_a_value_changed(&mut self, slots: &Slots) {
        let Some(open) = &mut self.open else { return };
        let changed = open.basis().secrets.iter().find_map(|(place, pin)| {
            let slot = slots.0.get(place)?;
            (pin.fingerprint.as_ref()? != slot.fingerprint.as_ref()?).then_some(slot.id)
        });
        if let Some(id) = changed {
            self.supersede(&format!("The secret for {id} has changed since."));
        }
    }

    /// Pins each value of the open plan when it is first seen, and says on the plan what it needs.
    /// Returns what is missing.
    pub(super) fn pin_secrets(&mut self, slots: &Slots) -> Option<String> {
        let open = self.open.as_mut()?;
        let (mut required, mut missing) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (place, pin) in &mut open.basis().secrets {
            let Some(slot) = slots.0.get(place) else { continue };
            pin.fingerprint = pin.fingerprint.take().or_else(|| slot.fingerprint.clone());
            let need = format!("{} needs the key {}", slot.id, slot.name);
            if let Err(fault) = &slot.value {
                missing.entry(fault).or_default().push(need.clone());
            }
            if pin.reason == SecretReason::Required {
                required.push((need, slot.value.is_ok()));
            }
        }
        open.status.secrets_needed =
            match (open.basis().secrets.len(), missing.values().flatten().count()) {
                (sent, 0) => sent.to_string(),
                (sent, missing) => format!("{sent} ({missing} missing)"),
            };
        let faults =
            missing.iter().map(|(fault, needs)| format!("{}, but {fault}", listed(needs, ", ")));
        let missing = (!missing.is_empty()).then(|| listed(faults, ". ") + ".");
        let present = required
            .iter()
            .filter(|(_, has)| *has)
            .map(|(need, _)| format!("{need}, which is there"));
        let present = listed(present, ". ");
        let raised = match &missing {
            _ if required.is_empty() => None,
            Some(missing) if present.is_empty() => Some(("SecretMissing", missing.clone())),
            Some(missing) => Some(("SecretMissing", format!("{present}. {missing}"))),
            None => Some(("SecretAvailable", format!("{present}. Approve the plan to send it."))),
        };
        open.edit_conditions(self.now, |it| it.flag(names::SECRET_REQUIRED, raised));
        missing
    }
}
