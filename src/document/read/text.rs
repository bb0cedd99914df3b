//! Decodes a file, and hands it to the JSON or the YAML reader.

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use super::{ALTERED_NUMBER, Parsed, Position, ReadBudget, TextError, json, yaml};
use crate::document::{Value, limits};

const NOT_UTF_8: &str = "this is not UTF-8; save it as UTF-8";

/// Reads a file that holds one document.
pub fn read_text(bytes: Vec<u8>, budget: &mut ReadBudget) -> Result<Value, TextError> {
    let text = decode(bytes, budget)?;
    match <[Parsed; 1]>::try_from(read_stream(&text, budget)?) {
        Ok([Parsed { altered_number: Some(at), .. }]) => Err(TextError::at(at, ALTERED_NUMBER)),
        Ok([only]) => Ok(only.value),
        Err(all) => Err(TextError::whole(format!(
            "it holds {} YAML documents, divided by `---`, and must hold one",
            all.len()
        ))),
    }
}

/// Reads what [`decode`] gave: one document or, as manifests do, several divided by `---`.
pub fn read_stream(text: &str, budget: &mut ReadBudget) -> Result<Vec<Parsed>, TextError> {
    budget.spend_long_file(text).map_err(TextError::whole)?;
    let documents = if is_json(text) {
        json::read(text, limits::DEPTH, budget).map(|only| vec![only]).map_err(json_error)
    } else {
        yaml::read_documents(text, budget)
    };
    match (documents, budget.excess()) {
        // Taken as a document with no resources, it would turn into deletes.
        (Ok(documents), _) if documents.is_empty() => Err(TextError::whole("it is empty")),
        (Ok(documents), _) => Ok(documents),
        (Err(error), Some(excess)) => Err(TextError { cause: excess.to_string(), ..error }),
        (Err(error), None) => Err(error.with_hint(text)),
    }
}

/// The text of a file, which is charged to the budget. It takes the bytes, so that a large file
/// is in memory only once while it is parsed.
pub fn decode(mut bytes: Vec<u8>, budget: &mut ReadBudget) -> Result<String, TextError> {
    budget.spend_text(bytes.len()).map_err(TextError::whole)?;
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let text = if encoding == UTF_8 {
        bytes.drain(..mark);
        String::from_utf8(bytes).map_err(|error| {
            let valid = error.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid());
            TextError::after(valid, NOT_UTF_8)
        })?
    } else {
        from_utf_16(encoding, &bytes[mark..], budget)?
    };
    match memchr::memchr(0, text.as_bytes()) {
        Some(offset) => Err(TextError::after(&text[..offset], NOT_UTF_8)),
        None => Ok(text),
    }
}

/// Some scripts take more bytes in UTF-8, and that growth is charged too.
fn from_utf_16(
    encoding: &'static Encoding,
    bytes: &[u8],
    budget: &mut ReadBudget,
) -> Result<String, TextError> {
    let growth = (bytes.len() / 2).min(budget.text_bytes_left());
    // The decoder stops unless it has room for the longest character.
    let mut text = String::with_capacity(bytes.len() + growth + 8);
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    budget.spend_text(text.len().saturating_sub(bytes.len())).map_err(TextError::whole)?;
    match result {
        DecoderResult::InputEmpty => Ok(text),
        _ => Err(TextError::after(&text, NOT_UTF_8)),
    }
}

/// JSON has its own parser, which is many times faster and refuses what YAML would misread: to
/// YAML, a `//` comment is part of the next key.
fn is_json(text: &str) -> bool {
    let opening = |c: char| c.is_ascii_whitespace() || matches!(c, '{' | '[');
    text.trim_start().starts_with(['{', '[', '/'])
        && text.trim_start_matches(opening).starts_with(['"', '/'])
}

fn json_error(error: serde_json::Error) -> TextError {
    let (line, column) = (error.line() as u64, error.column() as u64);
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let position = (line > 0).then_some(Position { line, column: column.max(1) });
    TextError { position, cause: format!("invalid JSON: {cause}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{MAX_TEXT_BYTES, ReadLimits};

    const CLEAN: &str = "a:\n  name: Zoë\n  list: [1, no]\nb:\n  name: Zoë\n  list: []\n";

    fn read_text(bytes: &[u8]) -> Result<Value, TextError> {
        super::read_text(bytes.into(), &mut ReadBudget::new(ReadLimits::FULL))
    }

    fn refusal(text: impl AsRef<[u8]>) -> String {
        read_text(text.as_ref()).unwrap_err().to_string()
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let json = r#"{"a":{"list":[1,"no"],"name":"Zoë"},"b":{"list":[],"name":"Zoë"}}"#;
        let merged = "a: &a {name: Zoë, list: [1, no]}\nb: {<<: *a, list: []}";
        let commented = format!("# about\n---\n{CLEAN}# end\n---\n");
        for text in [CLEAN, json, merged, &commented] {
            let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            let little = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.into(), windows.into_bytes(), little, big] {
                assert_eq!(read_text(&bytes).unwrap().to_json(), json);
            }
        }
    }

    #[test]
    fn text_that_older_yaml_takes_for_something_else_stays_text() {
        let value = read_text(b"{no: [NO, on, 0123, 1_0, 12:30, 2026-10-12], 404: null}").unwrap();
        let expected = r#"{"404":null,"no":["NO","on","0123","1_0","12:30","2026-10-12"]}"#;
        assert_eq!(value.to_json(), expected);
    }

    #[test]
    fn an_error_gives_the_place_and_the_cause() {
        assert_eq!(refusal("a: 1\na: 2"), "line 2, column 1: the key \"a\" is repeated");
        assert!(refusal("{\"a\": 1,\n\"a\": 2}").ends_with("the key \"a\" is repeated"));
        assert!(refusal("a:\n\tb: 1").ends_with("a tab is used to indent; use spaces"));
        assert!(refusal("- a: x\n\tb: 1").ends_with("a tab is used to indent; use spaces"));
        assert_eq!(refusal("{\"a\": 1,\n}"), "line 2, column 1: invalid JSON: trailing comma");
        assert!(refusal(b"a: 1\nb: Zo\xeb").starts_with("line 2, column 6: this is not UTF-8"));
        assert!(refusal("// about\n{\"a\": 1}").contains("JSON has no comments"));
        assert!(refusal("```yaml\na: 1\n```").ends_with("remove the Markdown fence"));
        assert!(refusal("a:\u{a0}1\nb: 2").contains("no-break space"));
        assert!(refusal("a: 1\n---\nb: 2").contains("2 YAML documents"));
        assert_eq!(refusal("# nothing\n"), "it is empty");
    }

    #[test]
    fn no_error_quotes_a_value() {
        for value in ["*MARKER", "!MARKER x", "\"MARKER", "MARKER: x", "!!int MARKER", "@MARKER"] {
            let message = refusal(format!("client_secret: {value}\n"));
            assert!(message.starts_with("line ") && !message.contains("MARKER"), "{message}");
        }
    }

    #[test]
    fn input_past_a_limit_is_refused() {
        let levels =
            (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
        let bomb = format!("a0: &a0 x\n{}", levels.collect::<String>());
        assert!(refusal(bomb).contains("aliases expand"));
        assert!(refusal("- ".repeat(10_000)).contains("deeper than 100 levels"));
        assert_eq!(refusal(vec![b' '; MAX_TEXT_BYTES + 1]), "it is larger than 64 MiB");
    }
}
