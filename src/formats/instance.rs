use schemars::{JsonSchema, Schema, json_schema};
use serde::Serialize;
use serde_json::Value;

use super::{Documented, Listing, Model};
use crate::io::benchmarks::{etc, vbp, vmp};
use crate::io::json::{Body, Header, parse};
use crate::io::workflows::{dax, platform, wfformat};
use crate::io::{Format, ReadError, Source, VERSION};
use crate::problems::Invalid;
use crate::problems::mapping::{Mapping, Workload};
use crate::problems::placement::{Fleet, Placement};
use crate::problems::redistribution::Redistribution;
use crate::problems::timed_mapping::TimedMapping;
use crate::problems::workflow::Workflow;
use crate::simulation::queue::QueueModel;
use crate::solvers::{SetupError, Solvable};

type Parameters = [(String, String)];

/// Declares [`Instance`] and all that goes by its variants, from the [`Documented`] problems.
macro_rules! instances {
    ($($(#[$doc:meta])* $problem:ident,)+) => {
        /// What an instance file says, not yet validated. It serialises as native JSON.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Instance {
            $($(#[$doc])* $problem(<$problem as Documented>::Description),)+
        }

        impl Instance {
            /// Every problem that a file can state. As a constant, or inlined, it would make each
            /// crate that uses it compile every solver again.
            #[doc(hidden)]
            #[inline(never)]
            pub fn list_kinds() -> &'static [Kind] {
                static KINDS: &[Kind] = &[$(Kind {
                    name: $problem::NAME,
                    solvers: Listing::all_of::<$problem>,
                    accepts: |name, parameters| $problem::solver(name, parameters).map(drop),
                    schema: schema_of::<$problem>,
                    read: |source| parse(source).map(|Body(body)| Instance::$problem(body)),
                },)+];
                KINDS
            }

            /// The name of its problem.
            pub fn problem(&self) -> &'static str {
                match self {
                    $(Self::$problem(_) => $problem::NAME,)+
                }
            }

            /// Validates the instance.
            pub fn model(&self) -> Result<Box<dyn Model>, Invalid> {
                match self {
                    $(Self::$problem(body) => Ok(Box::new($problem::build(body)?)),)+
                }
            }
        }

        impl Serialize for Instance {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$problem(body) => {
                        Document { format: VERSION, problem: $problem::NAME, body }.serialize(out)
                    })+
                }
            }
        }
    };
}

instances! {
    /// VMs to place on hosts.
    Placement,
    /// Running VMs to move between hosts.
    Redistribution,
    /// Tasks to map to VMs.
    Mapping,
    /// Tasks that wait for each other, to schedule on VMs.
    Workflow,
    /// Tasks that arrive over time, to share the VMs of linked clusters.
    TimedMapping,
}

/// One of the problems that a file can state.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// The value of `problem` in its files.
    pub name: &'static str,
    /// Lists its solvers.
    pub solvers: fn() -> Vec<Listing>,
    /// Refuses a solver, or keys and values for it, that the problem does not have.
    pub(crate) accepts: fn(&str, &Parameters) -> Result<(), SetupError>,
    schema: fn(&mut schemars::SchemaGenerator) -> Schema,
    read: fn(&Source) -> Result<Instance, ReadError>,
}

#[derive(Serialize)]
struct Document<'a, T> {
    format: u64,
    problem: &'static str,
    #[serde(flatten)]
    body: &'a T,
}

impl Instance {
    /// Reads the text of an instance file.
    pub fn read(source: &Source, format: Format) -> Result<Self, ReadError> {
        Ok(Self::read_with_notes(source, format)?.0)
    }

    /// As [`read`](Self::read), with a note on each kind of value that had to be put right.
    pub fn read_with_notes(
        source: &Source,
        format: Format,
    ) -> Result<(Self, Vec<String>), ReadError> {
        let instance = match format {
            Format::Json => match Header::read(source)? {
                Header { schema_version: Some(version), .. } => {
                    return add_default_platform(wfformat::read(source, &version)?);
                }
                header => (kind(&header).map_err(|invalid| source.invalid(invalid))?.read)(source)?,
            },
            Format::Dax => return add_default_platform(dax::read(source)?),
            Format::Vbp => Self::Placement(vbp::read(source)?),
            Format::Etc => Self::Mapping(etc::read(source)?),
            Format::Vmp => Self::Placement(vmp::read(source)?),
        };
        Ok((instance, Vec::new()))
    }

    /// The hosts and VMs of a placement or a redistribution.
    pub fn fleet(&self) -> Option<&Fleet> {
        match self {
            Self::Placement(fleet) | Self::Redistribution(fleet) => Some(fleet),
            _ => None,
        }
    }

    /// The JSON Schema of native instance files.
    pub fn schema() -> Schema {
        let mut generator = schemars::SchemaGenerator::default();
        let kinds: Vec<_> =
            Self::list_kinds().iter().map(|kind| (kind.schema)(&mut generator)).collect();
        json_schema!({
            "$schema": generator.settings().meta_schema,
            "title": "Instance",
            "oneOf": kinds,
            "$defs": generator.definitions(),
        })
    }
}

fn add_default_platform(
    (workload, notes): (Workload, Vec<String>),
) -> Result<(Instance, Vec<String>), ReadError> {
    Ok((Instance::Workflow(Workload { vms: platform::read_default_vms()?, ..workload }), notes))
}

fn kind(header: &Header) -> Result<&'static Kind, Invalid> {
    header.refuse(QueueModel::PROBLEMS, "a queueing model", "queue")?;
    let names: Vec<_> = Instance::list_kinds().iter().map(|kind| kind.name).collect();
    Ok(&Instance::list_kinds()[header.problem_among(&names)?])
}

fn schema_of<P: Documented>(generator: &mut schemars::SchemaGenerator) -> Schema {
    schema_with_header::<P::Description>(P::NAME, generator)
}

/// The schema of a file that holds a `T` under the header of `problem`.
pub(super) fn schema_with_header<T: JsonSchema>(
    problem: &str,
    generator: &mut schemars::SchemaGenerator,
) -> Schema {
    let mut schema = T::json_schema(generator);
    if let Some(Value::Object(keys)) = schema.get_mut("properties") {
        let values = [
            json_schema!({"const": VERSION}),
            json_schema!({"const": problem}),
            json_schema!({"type": "string"}),
        ];
        keys.extend(Header::KEYS.map(String::from).into_iter().zip(values.map(Value::from)));
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.extend(["format", "problem"].map(Value::from));
    }
    schema
}
