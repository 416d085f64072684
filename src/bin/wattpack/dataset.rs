use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wattpack::dataset::{Catalog, Dataset, prepare_part};
use wattpack::problems::Invalid;

use super::failure::{Exit, Failure};
use super::output::{OutputFile, print_text};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the public sets, with their credits, licences and pinned commits
    List,
    /// Fetch a set with git, convert it, and verify the hash of each file
    Prepare {
        /// Names that `dataset list` shows, or `all`
        #[arg(value_name = "NAME", required = true)]
        names: Vec<String>,
        /// A clone or mirror to read instead of the original; repeat it for several repositories
        #[arg(long = "source", value_name = "GIT_URL_OR_PATH")]
        sources: Vec<OsString>,
        /// The data directory, as `bench --data` takes it
        #[arg(long = "out", value_name = "DATA")]
        data_directory: PathBuf,
    },
}

pub fn run(arguments: &Arguments) -> Exit {
    let catalog = Catalog::read_public()?;
    match &arguments.action {
        Action::List => {
            print_text(&catalog.datasets.iter().map(describe_dataset).collect::<String>())?
        }
        Action::Prepare { names, sources, data_directory } => {
            let datasets = select_datasets(&catalog, names)?;
            create_directory(data_directory)?;
            for dataset in datasets {
                prepare_dataset(dataset, sources, data_directory)?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn describe_dataset(dataset: &Dataset) -> String {
    let Dataset { name, problem, credit, licence, parts } = dataset;
    let mut origins: Vec<_> =
        parts.iter().map(|part| format!("  {} at {}\n", part.repository, part.commit)).collect();
    origins.dedup();
    format!("{name} ({problem})\n  {credit}. Licence: {licence}.\n{}", origins.concat())
}

fn select_datasets<'a>(
    catalog: &'a Catalog,
    names: &[String],
) -> Result<Vec<&'a Dataset>, Failure> {
    let known_names: Vec<_> = catalog.datasets.iter().map(|dataset| &*dataset.name).collect();
    if let Some(name) = names.iter().find(|&name| name != "all" && !known_names.contains(&&**name))
    {
        let remedy = format!("choose `all` or one of {}", known_names.join(", "));
        return Err(Failure::Request(Invalid::new(
            format!("no data set is named `{name}`"),
            remedy,
        )));
    }
    let is_selected =
        |dataset: &&Dataset| names.iter().any(|name| name == "all" || *name == dataset.name);
    Ok(catalog.datasets.iter().filter(is_selected).collect())
}

fn prepare_dataset(
    dataset: &Dataset,
    sources: &[OsString],
    data_directory: &Path,
) -> Result<(), Failure> {
    let mut file_count = 0;
    for part in &dataset.parts {
        for (name, content) in prepare_part(part, sources, data_directory)? {
            let path = data_directory.join(name);
            create_directory(path.parent().unwrap_or(data_directory))?;
            OutputFile::new(&path, &[])?.write(|out| std::io::Write::write_all(out, &content))?;
            file_count += 1;
        }
    }
    let Dataset { name, credit, licence, .. } = dataset;
    print_text(&format!(
        "{name}: verified, files written: {file_count}. {credit}. Licence: {licence}.\n"
    ))
}

fn create_directory(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|error| Failure::Write {
        file: path.display().to_string(),
        cause: error.to_string(),
        remedy: "give --out a writable directory",
    })
}
