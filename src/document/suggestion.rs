//! "Did you mean", in time that is linear in the names that it is given.

use super::limits;

/// With more candidates than a valid document has, there is no suggestion.
const CANDIDATES: usize = limits::RESOURCES;
/// Edit distance is quadratic, so it is measured only for this many of the likeliest candidates,
const SHORTLIST: usize = 16;
/// and only if they differ within this many bytes.
const DIFFERING_BYTES: usize = 64;

/// "; did you mean `x`?" for the known name nearest to a misspelt one, or nothing. The order of
/// the names does not matter.
pub fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    if written.len() > limits::NAME {
        return String::new();
    }
    let known = Vec::from_iter(known.into_iter().take(CANDIDATES + 1));
    if known.len() > CANDIDATES {
        return String::new();
    }
    let (near, lower_case) = (1 + written.len() / 4, written.to_lowercase());
    let mut shortlist = Vec::new();
    for name in known.into_iter().filter(|name| name.len().abs_diff(written.len()) <= near) {
        let (ours, theirs) = differing(&lower_case, name);
        let length = ours.len().max(theirs.len());
        if length <= DIFFERING_BYTES {
            shortlist.push((length, name, ours, theirs));
        }
    }
    if shortlist.len() > SHORTLIST {
        shortlist.select_nth_unstable(SHORTLIST);
        shortlist.truncate(SHORTLIST);
    }
    let distances =
        shortlist.iter().map(|(_, name, ours, theirs)| (strsim::osa_distance(ours, theirs), name));
    match distances.min() {
        Some((distance, name)) if distance <= near => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}

/// Both names without the start and the end that they share, which leaves their distance as it is.
fn differing<'a, 'b>(a: &'a str, b: &'b str) -> (&'a str, &'b str) {
    let same_start = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let start = a.floor_char_boundary(same_start);
    let (a, b) = (&a[start..], &b[start..]);
    let same_end = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    let end = a.len() - a.ceil_char_boundary(a.len() - same_end);
    (&a[..a.len() - end], &b[..b.len() - end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_of_many_long_names_is_found_in_any_order() {
        let name = |n: usize| format!("{}é{n:04}ë{}", "read:".repeat(20), ":own".repeat(20));
        let names = Vec::from_iter((0..5_000).map(name));
        let misspelt = name(1234).replace('ë', "è");
        let expected = format!("; did you mean `{}`?", name(1234));
        assert_eq!(suggestion(&misspelt, names.iter().map(String::as_str)), expected);
        assert_eq!(suggestion(&misspelt, names.iter().rev().map(String::as_str)), expected);
    }

    #[test]
    fn a_name_that_is_far_from_all_gets_none() {
        assert_eq!(suggestion("colour", ["name", "type"]), "");
        assert_eq!(suggestion("Tpye", ["name", "type"]), "; did you mean `type`?");
    }
}
