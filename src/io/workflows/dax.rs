//! Pegasus DAX, versions 2 and 3: `<job>`s that `<uses>` files, and `<child>`ren with `<parent>`s.

use super::builder::WorkflowBuilder;
use crate::io::xml::{Element, Text, Xml};
use crate::io::{ReadError, Source};
use crate::problems::Invalid;
use crate::problems::mapping::Workload;

pub(crate) fn read(source: &Source) -> Result<(Workload, Vec<String>), ReadError> {
    let no_workflow = || {
        let remedy = "give a Pegasus DAX file: an <adag> with a <job> for each task";
        Invalid::new("this holds no workflow", remedy)
    };
    let (mut xml, mut builder) = (Xml::new(source), WorkflowBuilder::default());
    let root = xml.child(None)?.ok_or_else(|| source.invalid(no_workflow()))?;
    // A child may come before the jobs that it names.
    let mut children = Vec::new();
    while let Some(element) = xml.child(Some(&root))? {
        match (root.name, element.name) {
            ("adag", "job" | "dax" | "dag") => job(&element, &mut xml, &mut builder)?,
            ("adag", "file") => read_catalog_entry(&element, &mut xml, &mut builder)?,
            ("adag", "child") => {
                let (child, mut parents) = (element.require(&["ref"])?, Vec::new());
                while let Some(parent) = xml.child(Some(&element))? {
                    if parent.name == "parent" {
                        parents.push(parent.require(&["ref"])?);
                    }
                }
                children.push((child, parents));
            }
            _ => {}
        }
    }
    if builder.is_empty() {
        return Err(root.tag.fault(no_workflow()));
    }
    if let Some(second) = xml.child(None)? {
        let invalid = Invalid::new("this comes after the workflow", "keep one <adag> in the file");
        return Err(second.tag.fault(invalid));
    }
    for (child, parents) in children {
        let child = child.read(|id| builder.find(&id))?;
        for parent in parents {
            builder.link(parent.read(|id| builder.find(&id))?, child);
        }
    }
    // Pegasus does so by default. Files of version 2 predate that, and declare every edge.
    let is_version_2 = |version: Text| version.read(|text| Ok(text.starts_with(['1', '2'])));
    if !root.get(&["version"]).map_or(Ok(false), is_version_2)? {
        builder.link_data_dependencies();
    }
    Ok(builder.finish())
}

fn job<'a>(
    job: &Element<'a>,
    xml: &mut Xml<'a>,
    builder: &mut WorkflowBuilder<'a>,
) -> Result<(), ReadError> {
    let stated =
        job.get(&["runtime"]).map(|time| time.read(|text| builder.seconds(number(&text)?)));
    let mut seconds = stated.transpose()?;
    let task = job.require(&["id"])?.read(|id| builder.add(id, 0.0))?;
    while let Some(part) = xml.child(Some(job))? {
        match part.name {
            "uses" => read_file_use(task, &part, xml, builder)?,
            // Version 3 has a profile in place of the attribute.
            "profile" if seconds.is_none() && has_key(&part, &["runtime", "job.runtime"]) => {
                let time = number(&xml.content(&part)?).and_then(|time| builder.seconds(time));
                seconds = Some(time.map_err(|invalid| part.tag.fault(invalid))?);
            }
            _ => {}
        }
    }
    builder.set_seconds(task, seconds.ok_or_else(|| job.lacks("runtime"))?);
    Ok(())
}

fn has_key(element: &Element, keys: &[&str]) -> bool {
    element.get(&["key"]).is_some_and(|key| key.read(Ok).is_ok_and(|key| keys.contains(&&*key)))
}

fn read_file_use<'a>(
    task: usize,
    file: &Element<'a>,
    xml: &mut Xml<'a>,
    builder: &mut WorkflowBuilder<'a>,
) -> Result<(), ReadError> {
    let name = file.require(&["file", "name"])?.read(Ok)?;
    let link = file.get(&["link"]);
    let is_output = |link: Text| link.read(|link| Ok(link.eq_ignore_ascii_case("output")));
    let bytes = match file.get(&["size"]) {
        Some(size) => Some(size.read(|text| builder.bytes(number(&text)?))?),
        None => read_metadata_size(file, link.map_or(Ok(false), is_output)?, xml, builder)?,
    };
    link.map_or(Ok(()), |link| link.read(|link| builder.uses(task, name, &link, bytes)))
}

/// Reads a `<file>` of the replica catalog, which may give the size.
fn read_catalog_entry<'a>(
    file: &Element<'a>,
    xml: &mut Xml<'a>,
    builder: &mut WorkflowBuilder<'a>,
) -> Result<(), ReadError> {
    let Some(name) = file.get(&["name"]) else { return Ok(()) };
    let bytes = read_metadata_size(file, false, xml, builder)?;
    builder.set_default_size(name.read(Ok)?, bytes);
    Ok(())
}

/// The bytes in the `<metadata key="size">` of `file`. Metadata is free text, so a value that is
/// not a number is an error only if `is_output`, where an edge depends on it.
fn read_metadata_size(
    file: &Element,
    is_output: bool,
    xml: &mut Xml,
    builder: &mut WorkflowBuilder,
) -> Result<Option<f64>, ReadError> {
    while let Some(part) = xml.child(Some(file))? {
        if part.name == "metadata" && has_key(&part, &["size"]) {
            return match number(&xml.content(&part)?).and_then(|size| builder.bytes(size)) {
                Err(invalid) if is_output => Err(part.tag.fault(invalid)),
                bytes => Ok(bytes.ok()),
            };
        }
    }
    Ok(None)
}

fn number(text: &str) -> Result<f64, Invalid> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| {
        let remedy = "give seconds or bytes in digits, with a decimal point and no unit";
        Invalid::new(format!("`{text}` is not a number"), remedy)
    })
}
