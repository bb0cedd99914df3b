//! Finds what would reach the environment as something other than what its author wrote.

use anyhow::{Result, bail};

use super::files::{File, Written, place};
use crate::document::{ALTERED_NUMBER, may_be_misread};

/// Places that get a warning each.
const LISTED: usize = 100;

pub(super) fn refuse_altered_number(written: &Written, files: &[File]) -> Result<()> {
    if written.altered_number.is_some() {
        bail!("{}: {ALTERED_NUMBER}", place(&files[written.file].name, written.altered_number));
    }
    Ok(())
}

/// Warnings for what is written inside a KeenauthConfig, which kubectl reads before the operator.
pub(super) fn by_kubectl(inline: &[Written], files: &[File]) -> Vec<String> {
    // Finding the quotes means parsing the file again, which most files are spared.
    let doubtful = inline.iter().filter(|written| may_be_misread(&written.value));
    let places: Vec<String> = doubtful.flat_map(|it| it.misread_by_kubectl(files)).collect();
    let warning = |place| {
        format!(
            "{place}: this is text here, but kubectl reads a boolean or a number, and the cluster \
             would apply that; quote it, or write true, false or plain digits"
        )
    };
    let mut warnings = Vec::from_iter(places.iter().take(LISTED).map(warning));
    if places.len() > LISTED {
        warnings.push(format!("kubectl reads {} more that way", places.len() - LISTED));
    }
    warnings
}
