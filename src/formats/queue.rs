//! Queueing models in files.

use schemars::{Schema, SchemaGenerator, json_schema};

use super::Instance;
use super::instance::schema_with_header;
use crate::io::json::{Body, Header, parse};
use crate::io::{ReadError, Source};
use crate::simulation::queue::{Pool, QueueModel, Station};

/// Reads the text of a model file. [`QueueModel::study`] validates what it says.
pub fn read_queue_model(source: &Source) -> Result<QueueModel, ReadError> {
    let header = Header::read(source)?;
    let instances = Instance::list_kinds().iter().map(|kind| kind.name);
    let problem = (header.refuse(instances, "a problem to solve", "solve"))
        .and_then(|()| header.problem_among(&QueueModel::PROBLEMS));
    match problem.map_err(|invalid| source.invalid(invalid))? {
        0 => parse(source).map(|Body(body)| QueueModel::Station(body)),
        _ => parse(source).map(|Body(body)| QueueModel::Pool(body)),
    }
}

/// The JSON Schema of model files.
pub fn queue_model_schema() -> Schema {
    let mut generator = SchemaGenerator::default();
    let [station, pool] = QueueModel::PROBLEMS;
    let kinds = [
        schema_with_header::<Station>(station, &mut generator),
        schema_with_header::<Pool>(pool, &mut generator),
    ];
    json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "Queueing model",
        "oneOf": kinds,
        "$defs": generator.definitions(),
    })
}
