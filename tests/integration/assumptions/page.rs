//! Writes the tables of `docs/assumptions.md` from the doctor's own.

use std::fs;

use keenauth::cli::doctor::{ASSUMPTIONS, Assumption, Check, READING_PLANS, WRITING_PLANS};

use crate::support::{assert_generated, repository};

const PAGE: &str = "docs/assumptions.md";
const START: &str = "<!-- Generated from src/cli/doctor/assumptions.rs by `make generate`. -->\n";
const END: &str = "<!-- End of the generated part. -->\n";

#[test]
fn generated_tables_of_assumptions() {
    let (mut reading, mut writing, mut impossible) = (String::new(), String::new(), String::new());
    for Assumption { name, statement, if_it_differs, check, .. } in ASSUMPTIONS {
        let (rows, words) = match check {
            Check::ExportIsReadable(how) | Check::Reading(how, _) => (&mut reading, how),
            Check::Writing(how, _) => (&mut writing, how),
            Check::Impossible(why) => (&mut impossible, why),
        };
        *rows += &format!("| `{name}` | {statement} | {if_it_differs} | {words} |\n");
    }
    let tables = [
        table(
            &format!("Checked by every run, in at most {READING_PLANS} plans"),
            "check",
            &reading,
        ),
        table(
            &format!("Checked with `--write`, in at most {WRITING_PLANS} in all"),
            "check",
            &writing,
        ),
        table("Not checked", "why not", &impossible),
    ];
    let page = fs::read_to_string(repository(PAGE)).unwrap();
    let (before, rest) = page.split_once(START).unwrap();
    let (_, after) = rest.split_once(END).unwrap();
    assert_generated(PAGE, &format!("{before}{START}{}\n{END}{after}", tables.concat()));
}

fn table(title: &str, last_column: &str, rows: &str) -> String {
    let head = format!("| name | assumption | if the environment differs | {last_column} |");
    format!("\n### {title}\n\n{head}\n|---|---|---|---|\n{rows}")
}
