use std::path::PathBuf;
use std::process::ExitCode;

use wattpack::formats::{Answer, Source, WhatIf};
use wattpack::report::audit_summary;

use super::export::Export;
use super::failure::Exit;
use super::input::Input;
use super::output::{note, print_json, print_text, refuse_repeats};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The solution file, from any program; it needs only its `assignment`, and any `schedule`
    solution: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    export: Export,
}

pub fn run(arguments: &Arguments) -> Exit {
    let source = Source::open(&arguments.solution)?;
    let recorded = WhatIf::recorded_in(&source)?;
    let session = arguments.input.load_under(&recorded)?;
    let asked = &session.premises.what_if;
    if recorded != WhatIf::default() && recorded != *asked {
        note(&arguments.solution, &format!("made with {recorded}, but checked with {asked}"));
    }
    refuse_repeats(arguments.export.paths())?;
    let inputs = [arguments.input.paths(), vec![&arguments.solution]].concat();
    let exports = arguments.export.prepare(session, &inputs)?;
    let (audit, analysis) = session.audit_file(&source)?;
    let is_wanted = audit.valid && arguments.export.paths().next().is_some();
    let answer = is_wanted.then(|| Answer::read(&source)).transpose()?;
    exports.write(answer.as_ref().zip(analysis.as_ref()))?;
    if arguments.json { print_json(&audit) } else { print_text(&audit_summary(&audit)) }?;
    Ok(if audit.valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
