//! Finds a value in a JSON text by its path. Only errors pay for this.

use serde_json::value::RawValue;

use crate::problems::{Named, Place, Step};

/// The text of the value at `place`, or of the nearest one around it that the file spells out.
pub(super) fn locate<'a>(text: &'a str, place: &Place) -> Option<&'a str> {
    let mut found = None;
    for step in &place.0 {
        let Some(value) = child(found.unwrap_or(text), step) else { break };
        found = Some(value.get());
    }
    found
}

fn child<'a>(parent: &'a str, step: &Step) -> Option<&'a RawValue> {
    match step {
        Step::Key(key) => serde_json::from_str::<Named<&RawValue>>(parent).ok()?.get(key).copied(),
        Step::Index(at) => serde_json::from_str::<Vec<&RawValue>>(parent).ok()?.get(*at).copied(),
    }
}
