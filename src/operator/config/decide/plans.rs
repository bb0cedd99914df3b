//! Sorts a config's plans into the open one, those that end, and those to clear away.

use std::sync::Arc;

use super::{
    draft::{Draft, Origin},
    input::Input,
};
use crate::{crd::KeenauthConfigStatus, operator::cache::CachedPlan};

/// Someone could name a plan with the largest number, which would leave none for the next.
const HIGHEST_NUMBER: u64 = 1 << 48;

pub(super) struct Plans {
    /// The one that has not ended.
    pub open: Option<Draft>,
    /// Those that end in this pass.
    pub ended: Vec<Draft>,
    /// Those whose publishing broke off.
    pub unfinished: Vec<Arc<CachedPlan>>,
    /// The highest number that a name has used.
    pub count: u64,
}

/// The config's own plans, and not those of an earlier one of its name, oldest first.
pub(super) fn own_plans<'a>(input: &Input<'a>) -> Vec<&'a Arc<CachedPlan>> {
    let is_owned =
        |plan: &&Arc<CachedPlan>| plan.owners.iter().any(|uid| uid == input.config_uid());
    let mut plans = Vec::from_iter(input.seen.plans.iter().filter(is_owned));
    plans.sort_by_key(|plan| plan.head.number());
    plans
}

fn is_sealed(input: &Input, plan: &CachedPlan) -> bool {
    input.seen.hash_key.has_sealed(&plan.uid, &plan.status)
}

/// The plans that have ended since the config's status was last written, as after a crash.
pub(super) fn ended_unnoticed<'a>(
    input: &Input<'a>,
    stored: &KeenauthConfigStatus,
) -> Vec<&'a Arc<CachedPlan>> {
    let mirrored = stored.plan.as_ref().and_then(|plan| plan.name.as_deref());
    let mut plans = own_plans(input);
    plans.retain(|plan| {
        let is_news = mirrored == Some(plan.head.name()) || plan.head.number() > stored.plan_count;
        plan.has_ended() && is_news && is_sealed(input, plan)
    });
    plans
}

impl Plans {
    pub fn sort(input: &Input, stored: &KeenauthConfigStatus) -> Self {
        // A name that another object has cannot be used either.
        let taken = input.seen.plans.iter().map(|plan| plan.head.number());
        let count =
            taken.filter(|number| *number < HIGHEST_NUMBER).fold(stored.plan_count, u64::max);
        let mut plans = Self { open: None, ended: Vec::new(), unfinished: Vec::new(), count };
        let draft = |plan: &Arc<CachedPlan>| Draft::new(Origin::Stored(plan.clone()));
        for plan in own_plans(input).into_iter().filter(|plan| !plan.has_ended()) {
            if is_sealed(input, plan) {
                if let Some(older) = plans.open.replace(draft(plan)) {
                    plans.ended.push(older.superseded(input, "A newer plan has replaced it."));
                }
            } else if plan.phase().is_none() {
                plans.unfinished.push(plan.clone());
            } else {
                let why = "Someone else wrote it, or the operator has lost its key.";
                plans.ended.push(draft(plan).superseded(input, why));
            }
        }
        for plan in
            input.seen.plans.iter().filter(|plan| plan.owners.is_empty() && !plan.has_ended())
        {
            plans.ended.push(draft(plan).superseded(input, "It has lost its config."));
        }
        plans
    }

    /// The unfinished plan that this process created, and so may finish.
    pub fn own_unfinished(&self, input: &Input) -> Option<&Arc<CachedPlan>> {
        self.unfinished.iter().find(|plan| Some(&plan.uid) == input.memory.created_plan.as_ref())
    }

    /// Makes a plan that is being published the open one.
    pub fn open(&mut self, plan: Draft) {
        self.unfinished.retain(|unfinished| unfinished.head.key != plan.head.key);
        self.count = self.count.max(plan.head.number());
        self.open = Some(plan);
    }
}
