//! A review for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{
    Review,
    line::{Line, Mark},
    outline::Outline,
};
use crate::plan::Risk;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// After this many lines the summary has scrolled away, so it is printed again at the end.
const SCREEN_LINES: usize = 40;
/// Starts the rest of a line that was too long.
const CONTINUED: &str = "      ┆ ";

impl Review<'_> {
    /// With colours. Given the terminal's `width`, it breaks long lines itself, so that a value
    /// cannot pose as the start of a line.
    pub fn text(&self, width: Option<usize>) -> String {
        render(self, width, true)
    }

    /// The same without colours.
    pub fn plain_text(&self, width: Option<usize>) -> String {
        render(self, width, false)
    }
}

fn render(review: &Review, width: Option<usize>, coloured: bool) -> String {
    let outline = Outline::of(review);
    let mut page = Page { text: String::new(), lines: 0, width, coloured };
    let risk = outline.risk.map(|risk| (colour(risk).bold(), risk.to_string()));
    let breakdown = format!(" ({})", outline.breakdown);
    let labels = outline.facts.iter().map(|(label, _)| label.len());
    let padded = labels.chain(["Risk".len()]).max().unwrap_or(0) + 2;
    let label = |label: &str| format!("{label:padded$}");
    let summary = |page: &mut Page| {
        page.line(&[(BOLD, &outline.title), (BOLD, ": "), (BOLD, &outline.totals)]);
        if let Some((style, risk)) = &risk {
            page.line(&[(DIM, &label("Risk")), (*style, risk), (PLAIN, &breakdown)]);
        }
    };
    summary(&mut page);
    for (name, text) in &outline.facts {
        page.line(&[(DIM, &label(name)), (PLAIN, text)]);
    }
    for warning in &outline.warnings {
        page.line(&[]);
        page.line(&[(YELLOW.bold(), "Warning: "), (PLAIN, warning)]);
    }
    for section in &outline.sections {
        let title = format!("{} ({})", section.title, section.entries.len());
        page.line(&[]);
        page.line(&[(colour(section.risk).bold().underline(), &title)]);
        for entry in &section.entries {
            page.diff(&entry.heading);
            entry.body().iter().for_each(|line| page.diff(line));
        }
    }
    if page.lines > SCREEN_LINES {
        page.line(&[]);
        summary(&mut page);
    }
    for (index, (purpose, command)) in outline.next.iter().enumerate() {
        // Left unbroken, so that it can be copied.
        let gap = if index == 0 { "\n" } else { "" };
        page.text.extend([gap, purpose, ": "]);
        page.write(BOLD, command);
        page.text.push('\n');
    }
    page.text
}

fn colour(risk: Risk) -> Style {
    match risk {
        Risk::Destructive => RED,
        Risk::Sensitive => YELLOW,
        Risk::Low => GREEN,
    }
}

struct Page {
    text: String,
    lines: usize,
    width: Option<usize>,
    coloured: bool,
}

impl Page {
    fn diff(&mut self, line: &Line) {
        let (sign, style) = match line.mark {
            Mark::Added => ("+ ", GREEN),
            Mark::Removed => ("- ", RED),
            Mark::Changed => ("~ ", YELLOW),
            Mark::Remark => ("  ", DIM),
        };
        let style = if line.depth == 0 { style.bold() } else { style };
        let (text, stress) = (&line.text, &line.stress);
        let (gap, note) = match line.depth {
            _ if line.note.is_empty() => ("", PLAIN),
            0 => ("  ", PLAIN),
            _ => ("  # ", BOLD),
        };
        self.line(&[
            (PLAIN, &"  ".repeat(line.depth + usize::from(line.depth > 0))),
            (style, &[sign, &text[..stress.start]].concat()),
            (style.bold().underline(), &text[stress.clone()]),
            (style, &text[stress.end..]),
            (note, gap),
            (note, &line.note),
        ]);
        // Under a line that was broken, carets would point at the wrong place.
        let fits = |width| 2 * line.depth + 4 + text.width() + gap.len() + line.note.len() <= width;
        if let Some(pointer) = line.pointer().filter(|_| self.width.is_none_or(fits)) {
            self.diff(&pointer);
        }
    }

    fn line(&mut self, spans: &[(Style, &str)]) {
        let width = self.width.map(|width| width.max(2 * CONTINUED.len()));
        let mut room = width.unwrap_or(0);
        for &(style, mut rest) in spans {
            while !rest.is_empty() {
                let end = width.map_or(rest.len(), |_| fitting(rest, &mut room));
                self.write(style, &rest[..end]);
                rest = &rest[end..];
                if let Some(width) = width.filter(|_| !rest.is_empty()) {
                    self.text.push('\n');
                    self.write(DIM, CONTINUED);
                    (room, self.lines) = (width - CONTINUED.width(), self.lines + 1);
                }
            }
        }
        self.text.push('\n');
        self.lines += 1;
    }

    fn write(&mut self, style: Style, text: &str) {
        if self.coloured && style != PLAIN {
            let _ = write!(self.text, "{style}{text}{style:#}");
        } else {
            self.text += text;
        }
    }
}

/// How many bytes of `text` to put in the columns that are left: all of it, or else up to a space
/// near the edge, or else up to the edge.
fn fitting(text: &str, room: &mut usize) -> usize {
    for (index, c) in text.char_indices() {
        match room.checked_sub(c.width().unwrap_or(1)) {
            Some(left) => *room = left,
            None => {
                let space = text[..index].rfind(' ').filter(|space| index - space < 20);
                return space.map_or(index, |space| space + 1);
            }
        }
    }
    text.len()
}
