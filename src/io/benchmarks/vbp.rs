//! Vector bin packing: the dimensions, the capacities, then rows of sizes with their copies.

use super::fields::{Fields, numbered};
use crate::io::{ReadError, Source};
use crate::problems::placement::{Fleet, Host, Quantity, Vm};
use crate::problems::{Named, limits};

pub(crate) fn read(source: &Source) -> Result<Fleet, ReadError> {
    let mut fields = Fields::new(source);
    let dimensions = fields.count("the number of dimensions", limits::RESOURCES)?;
    let names: Vec<_> = (1..=dimensions).map(|dimension| format!("r{dimension}")).collect();
    let capacity: Named<f64> = vector(&mut fields, &names, "a capacity")?;
    let most = limits::ITEMS.min(limits::SIZES / dimensions.max(1));
    let (mut rows, mut items) = (Vec::new(), 0);
    for _ in 0..fields.count("the number of rows", most)? {
        let demand: Named<Quantity> = vector(&mut fields, &names, "a size")?;
        let copies = fields.count("the number of copies", most - items)?;
        items += copies;
        rows.push((demand, copies));
    }
    fields.end("correct the number of rows or of dimensions")?;
    let hosts = numbered([(capacity, items)]);
    Ok(Fleet {
        hosts: hosts.map(|(id, capacity)| Host { id, capacity, ..Host::default() }).collect(),
        vms: numbered(rows).map(|(id, demand)| Vm { id, demand, ..Vm::default() }).collect(),
        ..Fleet::default()
    })
}

fn vector<T: From<f64>>(
    fields: &mut Fields,
    names: &[String],
    what: &str,
) -> Result<Named<T>, ReadError> {
    names.iter().map(|name| Ok((name, fields.quantity(what)?))).collect()
}
