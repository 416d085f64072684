use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::{Shell, generate};

use super::Command;
use super::failure::Exit;
use super::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Exit {
    // Into memory first, because the generators panic when a write fails.
    let mut script = Vec::new();
    generate(arguments.shell, &mut Command::command(), "wattpack", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
