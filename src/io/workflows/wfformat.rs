//! WfCommons WfFormat. Version 1.4 says all of a task in one place, and 1.5 spreads it over three
//! lists. Version 1.6 adds only metrics. Keys that do not bear on a schedule are skipped.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::builder::WorkflowBuilder;
use crate::io::json::parse;
use crate::io::{ReadError, Source};
use crate::problems::Invalid;
use crate::problems::mapping::Workload;

#[derive(Deserialize)]
struct Document<W> {
    workflow: W,
}

#[derive(Deserialize)]
struct Tasks<T> {
    tasks: Vec<T>,
}

/// A task with the links that both versions have. A flattened field would lose the positions of
/// errors, and buffer every key that is skipped.
macro_rules! linked_task {
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct $name {
            #[serde(default)]
            parents: Vec<String>,
            #[serde(default)]
            children: Vec<String>,
            $($fields)*
        }
    };
}

// A task of version 1.4, which others know by its name.
linked_task!(WholeTask {
    name: String,
    runtime_in_seconds: f64,
    #[serde(default)]
    files: Vec<UsedFile>,
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UsedFile {
    name: String,
    link: String,
    size_in_bytes: Option<f64>,
}

/// A workflow of version 1.5 or 1.6.
#[derive(Deserialize)]
struct Parts {
    specification: Specification,
    execution: Option<Tasks<Run>>,
}

#[derive(Deserialize)]
struct Specification {
    tasks: Vec<SpecifiedTask>,
    #[serde(default)]
    files: Vec<File>,
}

linked_task!(SpecifiedTask {
    id: String,
    #[serde(default)]
    input_files: Vec<String>,
    #[serde(default)]
    output_files: Vec<String>,
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    id: String,
    size_in_bytes: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    id: String,
    runtime_in_seconds: f64,
}

pub(crate) fn read(source: &Source, version: &Value) -> Result<(Workload, Vec<String>), ReadError> {
    let fault = |invalid: Invalid| source.invalid(invalid.at("workflow"));
    match version.to_string().trim_matches('"') {
        "1.4" => Ok(whole(&parse::<Document<_>>(source)?.workflow).map_err(fault)?.finish()),
        "1.5" | "1.6" => {
            Ok(in_parts(&parse::<Document<_>>(source)?.workflow).map_err(fault)?.finish())
        }
        other => {
            let cause = format!("this is WfFormat {other}, and only 1.4 to 1.6 can be read");
            let invalid = Invalid::new(cause, "convert it, or export it again as 1.6");
            Err(source.invalid(invalid.at("schemaVersion")))
        }
    }
}

fn whole(Tasks { tasks }: &Tasks<WholeTask>) -> Result<WorkflowBuilder<'_>, Invalid> {
    let mut builder = WorkflowBuilder::default();
    each(tasks, "tasks", |number, task| {
        let seconds =
            builder.seconds(task.runtime_in_seconds).map_err(|e| e.at("runtimeInSeconds"))?;
        builder.add((&task.name).into(), seconds).map_err(|e| e.at("name"))?;
        each(&task.files, "files", |_, file| {
            let bytes = bytes(file.size_in_bytes, &mut builder)?;
            builder.uses(number, (&file.name).into(), &file.link, bytes).map_err(|e| e.at("link"))
        })
    })?;
    each(tasks, "tasks", |number, task| link(number, &task.parents, &task.children, &mut builder))?;
    Ok(builder)
}

fn in_parts(Parts { specification, execution }: &Parts) -> Result<WorkflowBuilder<'_>, Invalid> {
    let mut builder = WorkflowBuilder::default();
    let mut times = FxHashMap::default();
    let runs = execution.as_ref().map_or(&[][..], |execution| &execution.tasks);
    let timed = each(runs, "tasks", |_, Run { id, runtime_in_seconds }| {
        let seconds = builder.seconds(*runtime_in_seconds).map_err(|e| e.at("runtimeInSeconds"))?;
        match times.insert(id.as_str(), seconds) {
            Some(_) => Err(Invalid::new(format!("task `{id}` has two run times"), "keep one")),
            None => Ok(()),
        }
    });
    timed.map_err(|e| e.at("execution"))?;
    specified(specification, &times, builder).map_err(|e| e.at("specification"))
}

fn specified<'a>(
    Specification { tasks, files }: &'a Specification,
    times: &FxHashMap<&str, f64>,
    mut builder: WorkflowBuilder<'a>,
) -> Result<WorkflowBuilder<'a>, Invalid> {
    let mut sizes = FxHashMap::default();
    each(files, "files", |_, file| {
        sizes.insert(&file.id, bytes(file.size_in_bytes, &mut builder)?);
        Ok(())
    })?;
    each(tasks, "tasks", |number, SpecifiedTask { id, input_files, output_files, .. }| {
        let seconds = times.get(id.as_str()).ok_or_else(|| {
            let remedy = "list it in `workflow.execution.tasks`, with its `runtimeInSeconds`";
            Invalid::new(format!("task `{id}` has no run time"), remedy).at("id")
        })?;
        builder.add(id.into(), *seconds).map_err(|e| e.at("id"))?;
        for file in input_files {
            builder.reads(number, file.into());
        }
        for file in output_files {
            builder.writes(number, file.into(), sizes.get(file).copied().flatten());
        }
        Ok(())
    })?;
    each(tasks, "tasks", |number, task| link(number, &task.parents, &task.children, &mut builder))?;
    Ok(builder)
}

fn bytes(size: Option<f64>, builder: &mut WorkflowBuilder) -> Result<Option<f64>, Invalid> {
    size.map(|size| builder.bytes(size)).transpose().map_err(|e| e.at("sizeInBytes"))
}

/// An edge counts if either of its ends lists it.
fn link(
    task: usize,
    parents: &[String],
    children: &[String],
    builder: &mut WorkflowBuilder,
) -> Result<(), Invalid> {
    each(parents, "parents", |_, id| builder.find(id).map(|parent| builder.link(parent, task)))?;
    each(children, "children", |_, id| builder.find(id).map(|child| builder.link(task, child)))
}

/// Visits the entries of the list `key`, and places a fault at its entry.
fn each<'a, T>(
    entries: &'a [T],
    key: &str,
    mut visit: impl FnMut(usize, &'a T) -> Result<(), Invalid>,
) -> Result<(), Invalid> {
    let mut entries = entries.iter().enumerate();
    entries.try_for_each(|(index, entry)| visit(index, entry).map_err(|e| e.at_entry(key, index)))
}
