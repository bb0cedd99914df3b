//! A config's own claims: what it holds, what has drifted, and what prune may delete.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use super::{Flow, Outcome, Pass, Snapshot, Survey};
use crate::operator::conditions::listed;
use crate::{
    crd::{Claims, Reason, names},
    document::{Document, Kind, Resource, Value, limits, pointer, with_defaults},
    operator::claims::index::{claims_of, kind_of, value_of},
    plan::{Action, Digest, FieldChange, Plan, Risk, State, doomed},
    policy::scope::Scope,
};

/// What the document leaves out of the kinds that it prunes.
#[derive(Default)]
pub(super) struct Pruning<'a> {
    pub deleted: BTreeMap<(&'a Kind, &'a str), &'a Value>,
    /// Another config's, or outside the namespace's scope.
    pub spared: Vec<(&'a Kind, &'a str, &'a Value)>,
}

impl Pruning<'_> {
    pub fn deletes(&self, kind: &Kind, key: &str) -> bool {
        self.deleted.contains_key(&(kind, key))
    }

    /// The document and `prune` to send. The API's prune knows no exceptions, so what is spared is
    /// sent along as it was exported.
    pub fn request(&self, document: &Document, prune: bool) -> (Value, bool) {
        let written = document.written();
        let (Some(fields), true) = (written.as_object(), self.sends_spared()) else {
            return (written.clone(), prune && self.spared.is_empty());
        };
        let own = fields.get("resources").map_or(&[][..], Value::items).iter().cloned();
        let spared =
            self.spared.iter().map(|(kind, key, spec)| Resource::entry(kind, key, (*spec).clone()));
        (fields.with("resources", Some(Value::array(own.chain(spared)))).into(), true)
    }

    pub fn sends_spared(&self) -> bool {
        !self.deleted.is_empty() && !self.spared.is_empty()
    }
}

/// How the environment stands to the claims.
pub(super) struct Comparison {
    /// A hash of all that it has under the claims and under what would be deleted.
    pub exported: Digest,
    /// The claims whose value was changed outside Git.
    pub drift: Vec<String>,
    /// What the config would delete, or change in more than looks, without ever having held it.
    /// After a restore, that is what drift and another team's resources look like.
    pub takeovers: Vec<String>,
}

/// In place of a hash, for a resource that was there before pruning began.
const FOUND: &str = "found";

/// Whether a change overwrites something that someone chose, and that matters.
fn overwrites(kind: &Kind, change: &FieldChange, field: Option<&str>) -> bool {
    let defaults = || with_defaults(kind, &Value::object::<&str>([]));
    change.assess(kind).risk > Risk::Low
        && field.is_none_or(|field| defaults().get(field) != Some(&change.before))
}

/// What a status keeps of a value.
fn brief(digest: &Digest) -> String {
    digest.hex()[..16].into()
}

impl<'a> Pass<'a> {
    fn claims(&mut self) -> &mut Claims {
        self.status.claims.get_or_insert_default()
    }

    /// Makes the claims those of the document.
    pub(super) fn list_claims(&mut self, document: &Document, export: &Snapshot, scope: &Scope) {
        let (seen, since) = (self.seen, self.now);
        if self.claims().environment_id != export.environment_id {
            *self.claims() = Claims {
                environment_id: export.environment_id.clone(),
                since,
                ..Claims::default()
            };
            self.status.secrets.clear();
        }
        let claims = self.claims();
        let mut earlier = mem::take(&mut claims.held);
        claims.listed.clear();
        claims.lapsed.clear();
        for resource in document.resources() {
            for (claim, _) in claims_of(resource) {
                claims.dropped.remove(&claim);
                match (earlier.remove(&claim), scope.allows(&resource.id.kind, &resource.id.key)) {
                    (Some(hash), true) => drop(claims.held.insert(claim, hash)),
                    (None, true) => claims.listed.push(claim),
                    (_, false) => claims.lapsed.push(claim),
                }
            }
        }
        claims.dropped.append(&mut earlier);
        claims.dropped.retain(|claim, _| {
            let exists = !kind_of(claim).is_singleton() && value_of(claim, &export.state).is_some();
            exists && seen.peers.free.contains(claim)
        });
        let kinds = claims.dropped.keys().map(|claim| kind_of(claim));
        let unmanaged: BTreeSet<_> =
            kinds.filter(|kind| !document.kinds().contains(kind)).collect();
        let warning = (!unmanaged.is_empty()).then(|| {
            let message = format!(
                "The document no longer has the kind {}, so that is no longer managed and prune \
                 leaves what remains of it. To delete that, list the kind in the document's kinds.",
                listed(unmanaged, ", ")
            );
            ("KindNotListed", message)
        });
        self.conditions.flag(names::KIND_UNMANAGED, warning);
    }

    /// The namespace may no longer use the environment.
    pub(super) fn let_claims_lapse(&mut self) {
        if let Some(Claims { held, listed, lapsed, .. }) = &mut self.status.claims {
            lapsed.extend(mem::take(held).into_keys().chain(listed.drain(..)));
        }
    }

    /// Holds every claim at the value that it has now.
    pub(super) fn hold_all(&mut self, state: &State) {
        self.hold_unseen();
        for (claim, hash) in &mut self.claims().held {
            *hash = brief(&Digest::of_json(&value_of(claim, state)));
        }
    }

    /// Holds every claim. Those that are new count as drifted until they match the document.
    pub(super) fn hold_unseen(&mut self) {
        let Claims { held, listed, .. } = self.claims();
        held.extend(listed.drain(..).map(|claim| (claim, String::new())));
    }

    pub(super) fn pruning(
        &mut self,
        document: &'a Document,
        state: &'a State,
        scope: &Scope,
    ) -> Pruning<'a> {
        let (seen, mut pruning) = (self.seen, Pruning::default());
        let prune = seen.config.spec.prune;
        let kinds = document.kinds().iter().filter(|kind| prune && !kind.is_singleton());
        let claims = self.claims();
        let pruned_before = mem::replace(&mut claims.prunes, kinds.map(Kind::to_string).collect());
        let (pruned_before, mut withheld) = (BTreeSet::from_iter(pruned_before), Vec::new());
        for (kind, key, stored) in prune.then(|| doomed(document, state)).into_iter().flatten() {
            let claim = format!("{kind}/{key}");
            if !seen.peers.free.contains(&claim) || !scope.allows(kind, key) {
                let by =
                    seen.peers.listed_elsewhere.get(&claim).filter(|_| scope.allows(kind, key));
                withheld
                    .extend(by.map(|by| format!("{claim} is listed by the KeenauthConfig {by}")));
                pruning.spared.push((kind, key, &stored.spec));
                continue;
            }
            pruning.deleted.insert((kind, key), &stored.spec);
            let was_there_first = !pruned_before.contains(kind.as_str());
            if was_there_first && claims.dropped.len() < limits::RESOURCES {
                claims.dropped.entry(claim).or_insert_with(|| FOUND.into());
            }
        }
        let raised = (!withheld.is_empty()).then(|| {
            let message = format!(
                "{}, whose namespace may not manage that, so prune spares it. Widen \
                 spec.allowedNamespaces of the KeenauthEnvironment to hand it over, or remove it \
                 there to delete it.",
                listed(withheld, "; ")
            );
            ("ListedElsewhere", message)
        });
        self.conditions.flag(names::PRUNE_WITHHELD, raised);
        pruning
    }

    /// Holds each claim that matches the document.
    pub(super) fn compare_claims(
        &mut self,
        document: &Document,
        state: &State,
        estimate: &Plan,
        pruning: &Pruning,
    ) -> Comparison {
        let claims = self.claims();
        let (mut exported, mut drift, mut takeovers) = (Vec::new(), Vec::new(), Vec::new());
        let changes = estimate.changes.iter().filter(|change| change.action != Action::Delete);
        for (resource, change) in document.resources().iter().zip(changes) {
            let mut by_field = BTreeMap::<_, Vec<_>>::new();
            for it in &change.fields {
                let field =
                    pointer::segments(&it.pointer).nth(1).filter(|_| change.kind.is_singleton());
                by_field.entry(field).or_default().push(it);
            }
            for (claim, field) in claims_of(resource) {
                let hash = Digest::of_json(&value_of(&claim, state));
                let changed = by_field.remove(&field.map(String::from)).unwrap_or_default();
                let mut changed = changed.into_iter().peekable();
                let differs =
                    changed.peek().is_some() || field.is_none() && change.action != Action::NoOp;
                match claims.held.get(&claim) {
                    _ if !differs => drop(claims.held.insert(claim, brief(&hash))),
                    Some(held) if *held != brief(&hash) => drift.push(claim),
                    None if change.action == Action::Update
                        && changed.any(|it| overwrites(&change.kind, it, field)) =>
                    {
                        takeovers.push(claim)
                    }
                    _ => {}
                }
                exported.push(hash);
            }
        }
        claims.listed.retain(|claim| !claims.held.contains_key(claim));
        for ((kind, key), spec) in &pruning.deleted {
            let (claim, hash) = (format!("{kind}/{key}"), Digest::of_json(spec));
            exported.push(Digest::of_json(&(&claim, &hash)));
            match claims.dropped.get(&claim) {
                Some(dropped) if dropped == FOUND => takeovers.push(claim),
                Some(dropped) if *dropped == brief(&hash) => {}
                _ => drift.push(claim),
            }
        }
        self.drift = Some(drift.clone());
        Comparison { exported: Digest::of_json(&exported), drift, takeovers }
    }

    pub(super) fn flag_drift(&mut self) {
        let Some(mut drift) = self.drift.take() else { return };
        // Just after an apply, a difference may be only our guess at a default. The plan will tell.
        if self.status.last_applied.as_ref().is_some_and(|it| it.unchecked.is_some()) {
            drift.clear();
        }
        let raised = (!drift.is_empty()).then(|| {
            let message = format!(
                "Changed outside Git: {}. Approve the plan to undo that, or copy the change into \
                 the document to keep it.",
                listed(drift, ", ")
            );
            ("ChangedOutsideGit", message)
        });
        self.conditions.flag(names::DRIFTED, raised);
    }

    /// Prune needs to see every config that could want a resource.
    pub(super) fn may_prune(&mut self, survey: &Survey) -> Flow {
        let unwatched = self.seen.peers.unwatched.as_ref();
        let Some(namespace) = unwatched.filter(|_| !survey.pruning.deleted.is_empty()) else {
            return Ok(());
        };
        let message = format!(
            "The namespace {namespace} may use this environment and the operator does not watch \
             it, so prune could delete what its configs manage. Add it to the operator's \
             namespaces, or turn prune off."
        );
        Err(self.refuse(Reason::PruneRefused, message))
    }

    /// No delete is planned or applied until it is certain that nobody else wants the resource.
    pub(super) fn unless_claims_are_unknown(&self, survey: &Survey) -> Flow {
        let unknown = self.seen.peers.unknown.as_ref();
        let Some(config) = unknown.filter(|_| !survey.pruning.deleted.is_empty()) else {
            return Ok(());
        };
        let message = format!(
            "Prune waits to learn what the KeenauthConfig {config} manages. If this lasts, fix or \
             delete that config."
        );
        Err(Outcome::new(Reason::WaitingForClaims, message))
    }
}
