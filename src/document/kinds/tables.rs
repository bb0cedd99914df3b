//! Finds a kind's table, and what follows from all the tables together.

use std::sync::LazyLock;

use super::{
    Kind, api, application, branding, connection, environment_settings, identity_settings,
};
use crate::document::table::{Record, Shape};

impl Kind {
    /// The fields of a spec of this kind, if we know the kind.
    pub fn table(&self) -> Option<&'static Record> {
        macro_rules! once {
            ($kind:ident) => {{
                static TABLE: LazyLock<Record> = LazyLock::new($kind::table);
                Some(&*TABLE)
            }};
        }
        match self {
            Self::EnvironmentSettings => once!(environment_settings),
            Self::IdentitySettings => once!(identity_settings),
            Self::Branding => once!(branding),
            Self::Connection => once!(connection),
            Self::Api => once!(api),
            Self::Application => once!(application),
            Self::Other(_) => None,
        }
    }

    /// The kinds whose resources can refer to a resource of this kind.
    pub fn referrers(&self) -> impl Iterator<Item = &'static Kind> {
        fn refers(shape: &Shape, target: &Kind) -> bool {
            match shape {
                Shape::Reference(kind) => kind == target,
                Shape::Set { item, .. } => refers(item, target),
                Shape::Record(record) => record.0.iter().any(|f| refers(&f.shape, target)),
                _ => false,
            }
        }
        let fields = |kind: &Kind| kind.table().into_iter().flat_map(|table| &table.0);
        Self::KNOWN.iter().filter(move |kind| fields(kind).any(|f| refers(&f.shape, self)))
    }
}
