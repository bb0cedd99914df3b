//! A review for a pull request.
//!
//! Users' text, plain words apart, appears only inside code, where Markdown, HTML, mentions and
//! links are inert. No line of a diff can close its fence, because none starts with a backtick.

use super::{
    Review,
    line::{Line, Mark},
    outline::{Entry, Outline, Section},
    words,
};
use crate::plan::Risk;

/// GitHub takes 65,536 characters. The rest is for our closing lines and the caller's own.
const BYTES: usize = 60_000;
/// So that one large resource does not crowd out the others.
const ENTRY_BYTES: usize = 8_000;
/// Bytes of one line, fact or warning.
const LINE_BYTES: usize = 1_000;
/// Bytes of the facts, and of the warnings.
const PREFACE_BYTES: usize = 4_000;
/// A longer section is folded.
const OPEN_LINES: usize = 40;
/// What may follow a word and means nothing in Markdown.
const PUNCTUATION: [char; 6] = [',', '.', ':', ';', '?', ')'];

impl Review<'_> {
    /// Short enough for a GitHub comment. It says so if that leaves something out.
    pub fn markdown(&self) -> String {
        render(self)
    }
}

fn render(review: &Review) -> String {
    let outline = Outline::of(review);
    let title = review
        .name
        .map_or("Plan".into(), |name| format!("Plan {}", code(&super::escape::name(name))));
    let mut page = format!("### {title}: {}\n", outline.totals);
    let risk = outline.risk.map(|risk| format!("- Risk: **{risk}** ({})\n", outline.breakdown));
    let facts = outline.facts.iter().map(|(label, text)| format!("- {label}: {}\n", prose(text)));
    let facts = preface(risk.into_iter().chain(facts), "- ");
    if !facts.is_empty() {
        page += &format!("\n{facts}");
    }
    if !outline.warnings.is_empty() {
        let warnings = outline.warnings.iter().map(|text| format!("> - {}\n", prose(text)));
        page += &format!("\n> [!WARNING]\n{}", preface(warnings, "> - "));
    }
    let mut cut = false;
    for (index, section) in outline.sections.iter().enumerate() {
        // A quarter is kept back, so that what follows a huge section still shows.
        let left = BYTES.saturating_sub(page.len());
        let room = if index + 1 < outline.sections.len() { left - left / 4 } else { left };
        cut |= write_section(&mut page, section, room);
    }
    if cut {
        page += "\n**This is cut to fit a comment.** The totals are exact; `-o text` shows everything.\n";
    }
    for (purpose, command) in &outline.next {
        page += &format!("\n{purpose}: {}\n", code(command));
    }
    page
}

fn preface(mut items: impl Iterator<Item = String>, bullet: &str) -> String {
    let mut text = String::new();
    while let Some(item) = items.next() {
        if text.len() + item.len() > PREFACE_BYTES {
            return text + &format!("{bullet}and {} more\n", 1 + items.count());
        }
        text += &item;
    }
    text
}

/// Returns whether anything was left out.
fn write_section(page: &mut String, section: &Section, room: usize) -> bool {
    let count = section.entries.len();
    *page += &format!("\n#### {} ({count})\n", section.title);
    // What is destroyed is never only behind a fold.
    let named = if section.risk == Risk::Destructive { room / 2 } else { 0 };
    let names = section.entries.iter().take(OPEN_LINES).map(|entry| (row(&entry.heading), false));
    let names = if named > 0 { fenced(names, count, named).0 } else { String::new() };
    let (diff, cut) =
        fenced(section.entries.iter().map(entry), count, room.saturating_sub(names.len()));
    if diff.lines().count() <= OPEN_LINES && !cut {
        *page += &diff;
    } else {
        let summary = format!("<summary>Show {}</summary>", words::count(count, "change"));
        *page += &format!("{names}\n<details>{summary}\n{diff}\n</details>\n");
    }
    cut
}

/// A block with as many of `count` entries as fit `room`, and whether it leaves anything out.
fn fenced(
    entries: impl Iterator<Item = (String, bool)>,
    count: usize,
    room: usize,
) -> (String, bool) {
    let (mut text, mut shown, mut cut) = (String::new(), 0, false);
    for (entry, is_cut) in entries {
        if text.len() + entry.len() > room {
            break;
        }
        text += &entry;
        (shown, cut) = (shown + 1, cut || is_cut);
    }
    if shown < count {
        text += &format!("  … and {} more\n", count - shown);
    }
    (format!("\n```diff\n{text}```\n"), cut || shown < count)
}

fn entry(entry: &Entry) -> (String, bool) {
    let (mut text, body) = (row(&entry.heading), entry.body());
    let mut cut = false;
    for (index, line) in body.iter().enumerate() {
        if text.len() > ENTRY_BYTES {
            let rest = words::count(body.len() - index, "more line");
            return (text + &format!("    … and {rest}\n"), true);
        }
        text += &row(line);
        if line.text.len() > LINE_BYTES {
            cut = true;
        } else {
            text.extend(line.pointer().as_ref().map(row));
        }
    }
    (text, cut)
}

/// GitHub colours a line of a diff by its first character.
fn row(line: &Line) -> String {
    let sign = match line.mark {
        Mark::Added => '+',
        Mark::Removed => '-',
        Mark::Changed => '!',
        Mark::Remark => ' ',
    };
    let gap = match line.depth {
        _ if line.note.is_empty() => "",
        0 => "  ",
        _ => "  # ",
    };
    let indent = "  ".repeat(line.depth);
    format!("{sign} {indent}{}{gap}{}\n", shortened(&line.text), shortened(&line.note))
}

fn shortened(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(LINE_BYTES)) {
        (all, "") => all.into(),
        (start, rest) => format!("{start}… ({} more bytes)", rest.len()),
    }
}

/// A sentence in which every word that is more than letters and digits is code, and so is what a
/// message puts between backticks, such as a command to copy.
fn prose(text: &str) -> String {
    let text = shortened(text);
    let (mut words, mut rest) = (Vec::new(), Some(text.as_str()));
    while let Some(text) = rest {
        let shown;
        (shown, rest) = backticked(text).unwrap_or_else(|| {
            let (first, rest) = first_word(text);
            (word(first), rest)
        });
        words.push(shown);
    }
    words.join(" ")
}

fn first_word(text: &str) -> (&str, Option<&str>) {
    text.split_once(' ').map_or((text, None), |(first, rest)| (first, Some(rest)))
}

/// The span that `text` starts with, and what follows it. A space must come before any other span,
/// since two backticks in a row would open one of another kind.
fn backticked(text: &str) -> Option<(String, Option<&str>)> {
    let (inside, after) = text.strip_prefix('`')?.split_once('`')?;
    let (marks, rest) = first_word(after);
    let stands_alone = !inside.is_empty() && marks.chars().all(|c| PUNCTUATION.contains(&c));
    stands_alone.then(|| (code(inside) + marks, rest))
}

fn word(word: &str) -> String {
    let start = word.trim_start_matches('(');
    let core = start.trim_end_matches(PUNCTUATION);
    if core.chars().all(char::is_alphanumeric) {
        return word.into();
    }
    format!("{}{}{}", &word[..word.len() - start.len()], code(core), &start[core.len()..])
}

/// A code span. A backtick in the text is spelt out, so that it cannot end the span.
fn code(text: &str) -> String {
    format!("`{}`", shortened(&text.replace('`', "\\u{60}")))
}
