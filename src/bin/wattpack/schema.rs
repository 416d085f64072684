use std::process::ExitCode;

use wattpack::formats::{Instance, Solution, queue_model_schema};

use super::failure::Exit;
use super::output::print_text;

#[derive(clap::Args)]
pub struct Arguments {
    /// The kind of file
    #[arg(default_value = "instance")]
    file: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum File {
    Instance,
    Solution,
    Queue,
}

pub fn run(arguments: &Arguments) -> Exit {
    let schema = match arguments.file {
        File::Instance => Instance::schema(),
        File::Solution => schemars::schema_for!(Solution),
        File::Queue => queue_model_schema(),
    };
    print_text(&format!("{:#}\n", schema.as_value()))?;
    Ok(ExitCode::SUCCESS)
}
