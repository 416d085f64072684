use std::path::PathBuf;
use std::process::ExitCode;

use wattpack::formats::{ApplyError, Format, Instance, ReadError, Source, apply_solution};
use wattpack::report::applied::{render_html, render_summary};
use wattpack::report::audit_summary;

use super::failure::{Exit, Failure};
use super::input::get_file_name;
use super::output::{OutputFile, note, print_json, print_text, refuse_repeats};

#[derive(clap::Args)]
pub struct Arguments {
    /// The instance file: a redistribution, or a placement
    instance: PathBuf,
    /// A solution file that passes `check`
    solution: PathBuf,
    /// The instance's format, if its extension does not say: json, vbp or vmp
    #[arg(long)]
    format: Option<Format>,
    /// Write the new instance to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a report to this file, as one web page that needs no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

/// An instance under the `$schema` key of the file that it came from.
#[derive(serde::Serialize)]
struct Document<'a> {
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<serde_json::Value>,
    #[serde(flatten)]
    instance: &'a Instance,
}

#[derive(serde::Deserialize)]
struct SchemaKey {
    #[serde(rename = "$schema")]
    schema: Option<serde_json::Value>,
}

pub fn run(arguments: &Arguments) -> Exit {
    let paths = [&arguments.output, &arguments.report];
    refuse_repeats(paths.into_iter().flatten())?;
    let [output, report] =
        OutputFile::prepare_all(paths, &[&arguments.instance, &arguments.solution])?;
    let source = Source::open(&arguments.instance)?;
    let instance = read_instance(arguments, &source)?;
    let applied = match apply_solution(&instance, &Source::open(&arguments.solution)?) {
        Ok(applied) => applied,
        Err(ApplyError::Check(audit)) => {
            print_text(&audit_summary(&audit))?;
            note(&arguments.solution, "not applied, because it fails the check");
            return Ok(ExitCode::FAILURE);
        }
        Err(ApplyError::Read(error)) => return Err(error.into()),
        Err(ApplyError::Instance(invalid)) => return Err(Failure::Request(invalid)),
    };
    let schema = serde_json::from_str::<SchemaKey>(source.text()).ok().and_then(|key| key.schema);
    let document = Document { schema, instance: &applied.instance };
    match output {
        Some(file) => {
            file.write_json(&document).and_then(|()| print_text(&render_summary(&applied)))?
        }
        None => print_json(&document)?,
    }
    if let Some(file) = report {
        file.write_text(&render_html(&get_file_name(&arguments.instance), &applied))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Validates the instance here, where an error can point into its file.
fn read_instance(arguments: &Arguments, source: &Source) -> Result<Instance, ReadError> {
    let format = arguments.format.map_or_else(|| Format::of(&arguments.instance), Ok)?;
    let instance = Instance::read(source, format)?;
    instance.model().map_err(|invalid| source.invalid(invalid))?;
    Ok(instance)
}
