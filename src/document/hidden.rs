//! Decides which values look like secrets. Those are in no plan, rendering, record or log.

use aho_corasick::{AhoCorasick, MatchKind};
use url::Url;

use super::{
    Value, limits,
    pointer::{self, Path},
    secrets::placeholder_name,
};

/// The last words of a secret's name, run together, as they are in `clientsecret`.
const SECRET_ENDINGS: [&str; 8] = [
    "secret",
    "password",
    "credential",
    "apikey",
    "privatekey",
    "secretkey",
    "secretaccesskey",
    "token",
];
/// It counts only as a word of its own, because of `bypass` and `compass`.
const PASS: &str = "pass";
/// A shorter value would be found in ordinary words.
const SHORTEST_REDACTED: usize = 4;

/// What stands for a hidden value wherever one is shown.
pub const HIDDEN: &str = "(hidden)";

/// What may still be shown of a hidden value: the text around a private key. Otherwise a key at
/// the end of a redirect URI would keep the URI from its reviewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Surroundings<'v> {
    pub before: &'v str,
    pub after: &'v str,
}

/// `Some` if a scalar is hidden. Numbers count, since YAML makes one of a password of digits.
fn hidden(scalar: &Value, is_under_secret_name: bool) -> Option<Surroundings<'_>> {
    match scalar {
        Value::String(_) | Value::Number(_) if is_under_secret_name => {
            Some(Surroundings::default())
        }
        Value::String(text) => around_private_key(text),
        _ => None,
    }
}

/// Case, separators, a plural and a number at the end make no difference.
pub fn is_secret_name(name: &str) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let name = &name[..name.as_bytes().iter().rposition(is_letter).map_or(0, |last| last + 1)];
    let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
    // Nearly all names are told by two letters, and a large plan has a million names.
    let last_two =
        singular.as_bytes().last_chunk::<2>().map(|two| two.map(|it| it.to_ascii_lowercase()));
    if !matches!(last_two.as_ref(), Some(b"et" | b"rd" | b"al" | b"ey" | b"en" | b"as")) {
        return false;
    }
    let ends_with = |ending: &&str| {
        let mut letters = singular.bytes().rev().filter(u8::is_ascii_alphanumeric);
        ending.bytes().rev().all(|wanted| letters.next().is_some_and(|it| it | 0x20 == wanted))
    };
    SECRET_ENDINGS.iter().any(ends_with) || ends_in_pass(name)
}

fn ends_in_pass(name: &str) -> bool {
    let Some((start, word)) = name.split_at_checked(name.len().saturating_sub(PASS.len())) else {
        return false;
    };
    // `smtpPass`, `SMTPPass` and `smtpPASS`, but not `BYPASS`.
    let starts_at_capital =
        word.starts_with('P') && (word.ends_with('s') || start.ends_with(char::is_lowercase));
    word.eq_ignore_ascii_case(PASS) && (starts_at_capital || !start.ends_with(char::is_alphabetic))
}

/// From the first key's `BEGIN` to the last one's `END`, or to the end of a text that is cut short.
fn around_private_key(text: &str) -> Option<Surroundings<'_>> {
    const LABEL: &str = "PRIVATE KEY";
    // Looking for one rare letter first is several times quicker on short texts.
    if memchr::memchr(b'K', text.as_bytes()).is_none() || !text.contains(LABEL) {
        return None;
    }
    let boundaries = |word: &'static str| {
        text.match_indices(word).filter_map(move |(start, _)| {
            let (label, rest) = text[start + word.len()..].split_once("--")?;
            label.contains(LABEL).then_some((start, rest))
        })
    };
    let (first, _) = boundaries("--BEGIN ").next()?;
    let (last, _) = boundaries("--BEGIN ").last()?;
    let end = boundaries("--END ").last().filter(|(start, _)| *start > last);
    let mut after = end.map_or("", |(_, rest)| rest);
    // In a URL, whatever is no part of a key could be the real host.
    if Url::parse(text).is_ok_and(|url| url.has_host()) {
        let is_in_key = |it: char| {
            it.is_ascii_alphanumeric() || it.is_ascii_whitespace() || "+/=-\\".contains(it)
        };
        let rest = text[first..].trim_start_matches(is_in_key);
        after = if rest.len() > after.len() { rest } else { after };
    }
    Some(Surroundings {
        before: text[..first].trim_end_matches('-').trim(),
        after: after.trim_start_matches('-').trim(),
    })
}

/// Whether a pointer leads through a secret's name. What a placeholder says is no secret.
pub fn is_under_secret_name(pointer: &str) -> bool {
    let is_in_placeholder =
        ["/secret_ref/name", "/secret_ref/source"].iter().any(|end| pointer.ends_with(end));
    !is_in_placeholder && pointer::segments(pointer).any(|name| is_secret_name(&name))
}

/// A copy with the scalars that `replace` answers for, or `None` if it answers for none. It is told
/// of each scalar whether that is hidden.
pub fn rewrite(
    value: &Value,
    is_under_secret_name: bool,
    replace: &impl Fn(&Value, Option<Surroundings>) -> Option<Value>,
) -> Option<Value> {
    match value {
        Value::Array(items) => {
            let mut copy: Option<Vec<Value>> = None;
            for (index, item) in items.iter().enumerate() {
                if let Some(new) = rewrite(item, is_under_secret_name, replace) {
                    copy.get_or_insert_with(|| items.to_vec())[index] = new;
                }
            }
            copy.map(Value::array)
        }
        Value::Object(object) => {
            let inherited = is_under_secret_name && placeholder_name(value).is_none();
            let mut replaced = Vec::new();
            for (name, member) in object.iter() {
                if let Some(new) = rewrite(member, inherited || is_secret_name(name), replace) {
                    replaced.push((name.into(), new));
                }
            }
            (!replaced.is_empty()).then(|| object.replacing(replaced).into())
        }
        scalar => replace(scalar, hidden(scalar, is_under_secret_name)),
    }
}

/// Each hidden value in a spec, with its pointer (`/spec/settings/password`). A pointer past the
/// limit is that of the object or list around the value.
pub fn find(spec: &Value) -> Vec<(String, &Value)> {
    fn collect<'v>(value: &'v Value, at: &Path, under: bool, found: &mut Vec<(String, &'v Value)>) {
        if hidden(value, under).is_some() {
            found.push((at.to_string(), value));
        }
        let within_limit = |child| if Path::length(&child) > limits::POINTER { *at } else { child };
        for (index, item) in value.items().iter().enumerate() {
            collect(item, &within_limit(at.item(index)), under, found);
        }
        let inherited = under && placeholder_name(value).is_none();
        for (name, member) in value.members() {
            let under = inherited || is_secret_name(name);
            collect(member, &within_limit(at.member(name)), under, found);
        }
    }
    let mut found = Vec::new();
    collect(spec, &pointer::SPEC, false, &mut found);
    found
}

/// Takes a document's hidden values out of texts that may repeat them, such as an environment's
/// errors.
pub fn redact<'t>(document: &Value, texts: impl IntoIterator<Item = &'t mut String>) {
    let mut forms = Vec::new();
    for (_, value) in find(document) {
        forms.push(value.to_json().trim_matches('"').to_owned());
        forms.extend(value.as_str().map(|text| text.trim().to_owned()));
    }
    forms.retain(|form| form.len() >= SHORTEST_REDACTED);
    let mut searcher = AhoCorasick::builder();
    let searcher = searcher.match_kind(MatchKind::LeftmostLongest).build(&forms);
    let searcher = searcher.expect("a document is far smaller than its limits");
    let replacements = vec![HIDDEN; forms.len()];
    for text in texts {
        *text = searcher.replace_all(text, &replacements);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_its_last_words_in_any_spelling() {
        let secret = "secret clientSecret CLIENTSECRET client-secret smtp_pass smtpPass SMTPPass \
            SMTP_PASS pass PASS bindCredential credentials apiKey APIKey x-api-key api_keys \
            private.key privatekey secretAccessKey client_secret_key access_token password2 Password_1";
        let ordinary = "token_endpoint password_policy bypass BYPASS Bypass compass passes key \
            public_key secret_ref tokenizer passwordless é s 1";
        for name in secret.split(' ') {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ordinary.split(' ') {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn only_the_text_around_a_private_key_is_left() {
        let around = |text| around_private_key(text).map(|it| (it.before, it.after));
        let key = "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\n";
        let (twice, cut) = (format!("a {key}{key} b"), format!("{key}{}", &key[..35]));
        assert_eq!(around(key), Some(("", "")));
        assert_eq!(around(&twice), Some(("a", "b")));
        assert_eq!(around(&cut), Some(("", "")));
        assert_eq!(around("-----BEGIN PUBLIC KEY-----\nnot a PRIVATE KEY"), None);
    }
}
