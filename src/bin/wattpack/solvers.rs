use std::process::ExitCode;

use comfy_table::presets::NOTHING;
use comfy_table::{ContentArrangement, Table};
use serde_json::{Value, json};
use wattpack::formats::{Instance, Listing};
use wattpack::solvers::Parameter;

use super::failure::Exit;
use super::output::{print_json, print_text};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Exit {
    if arguments.json { print_json(&build_document()) } else { print_text(&format_tables()) }?;
    Ok(ExitCode::SUCCESS)
}

fn format_tables() -> String {
    let mut sections = Vec::new();
    for kind in Instance::list_kinds() {
        let mut table = Table::new();
        table.load_style(NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        for solver in (kind.solvers)() {
            table.add_row([solver.name, solver.summary]);
            for parameter in &solver.parameters {
                let meaning = format!("{} Takes {}.", parameter.meaning, parameter.allowed());
                table.add_row([format!("  {}={}", parameter.name, parameter.default), meaning]);
            }
        }
        sections.push(format!("{}\n{}\n", kind.name, table.trim_fmt()));
    }
    sections.join("\n")
}

pub fn build_document() -> Value {
    let mut problems = Vec::new();
    for kind in Instance::list_kinds() {
        let solvers: Vec<_> = (kind.solvers)().iter().map(describe_solver).collect();
        problems.push(json!({"name": kind.name, "solvers": solvers}));
    }
    json!({"version": env!("CARGO_PKG_VERSION"), "problems": problems})
}

fn describe_solver(solver: &Listing) -> Value {
    let parameters: Vec<_> = solver.parameters.iter().map(describe_parameter).collect();
    json!({"name": solver.name, "summary": solver.summary, "parameters": parameters})
}

fn describe_parameter(parameter: &Parameter) -> Value {
    let type_name = match &parameter.default {
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        _ => "string",
    };
    let convert_limit =
        |limit: f64| if type_name == "integer" { json!(limit as u64) } else { json!(limit) };
    json!({
        "name": parameter.name,
        "description": parameter.meaning,
        "type": type_name,
        "default": parameter.default,
        "min": parameter.min.map(convert_limit),
        "max": parameter.max.map(convert_limit),
        "values": (!parameter.values.is_empty()).then_some(&parameter.values),
    })
}
