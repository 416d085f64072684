//! The readers and the writer, through the library.

use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};
use wattpack::formats::{Format, Instance, Source};
use wattpack::io::write_json;

const SAMPLES: [(Format, &str); 5] = [
    (Format::Json, include_str!("../../instances/rules.json")),
    (Format::Json, include_str!("../../instances/day-and-night.json")),
    (Format::Json, include_str!("../../instances/packages.json")),
    (Format::Vbp, include_str!("../../instances/tiny.vbp")),
    (Format::Vmp, include_str!("../../instances/tiny.vmp")),
];

fn read(format: Format, text: &str) -> Instance {
    Instance::read(&Source::new("sample", text), format).unwrap()
}

fn native(instance: &Instance) -> String {
    let mut bytes = Vec::new();
    write_json(instance, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn value(format: Format, text: &str) -> Value {
    serde_json::from_str(&native(&read(format, text))).unwrap()
}

#[test]
fn vbp_rows_are_copied_and_each_item_gets_a_bin() {
    let fleet = value(Format::Vbp, "2\n10 20\n2\n1 2 2\n3 4 1\n");
    let vm = |id, a, b| json!({"id": id, "demand": {"r1": a, "r2": b}});
    assert_eq!(fleet["vms"], json!([vm("0", 1, 2), vm("1", 1, 2), vm("2", 3, 4)]));
    let hosts = ["0", "1", "2"].map(|id| json!({"id": id, "capacity": {"r1": 10, "r2": 20}}));
    assert_eq!(fleet["hosts"], json!(hosts));
}

#[test]
fn vmp_hosts_are_numbered_type_by_type() {
    let fleet = value(Format::Vmp, "a name\n2,1\n8,16\n32,64\n1\n3 5 99\n");
    let host = |id, cpu, memory| json!({"id": id, "capacity": {"cpu": cpu, "memory": memory}});
    assert_eq!(fleet["hosts"], json!([host("0", 8, 32), host("1", 8, 32), host("2", 16, 64)]));
    assert_eq!(fleet["vms"], json!([{"id": "0", "demand": {"cpu": 3, "memory": 5}}]));
}

#[test]
fn any_instance_written_as_json_reads_back_the_same() {
    for (format, text) in SAMPLES {
        let instance = read(format, text);
        assert_eq!(read(Format::Json, &native(&instance)), instance);
    }
}

#[test]
fn keys_come_in_any_order_and_counts_may_have_a_point() {
    let usual = r#"{"format": 1, "problem": "placement", "hosts": [], "vms": [{"id": "a", "count": 2, "demand": {}}]}"#;
    let other = r#"{"vms": [{"demand": {}, "count": 2.0, "id": "a"}], "problem": "placement", "$schema": "s.json", "hosts": [], "format": 1.0}"#;
    assert_eq!(read(Format::Json, other), read(Format::Json, usual));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (format, text) in SAMPLES {
        let lines: Vec<_> = text.lines().collect();
        let marked = format!("\u{feff}{}", lines.join("\r\n"));
        for bytes in [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
            lines.join("\r").into_bytes(),
            lines.join(" \n\n").replace(' ', "\t").into_bytes(),
        ] {
            std::fs::write(file.path(), bytes).unwrap();
            let saved = Instance::read(&Source::open(file.path()).unwrap(), format);
            assert_eq!(saved, Ok(read(format, text)));
        }
    }
}

#[test]
fn the_extension_names_the_format_in_any_letter_case() {
    assert_eq!(Format::of(Path::new("a.b/FLEET.Json")), Ok(Format::Json));
    assert_eq!(Format::of(Path::new("x.VMP")), Ok(Format::Vmp));
    assert!(Format::of(Path::new("vbp")).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(3000)
    })]

    #[test]
    fn damage_anywhere_gives_a_model_or_an_error_within_the_text(
        (format, text) in proptest::sample::select(&SAMPLES[..]),
        at: proptest::sample::Index,
        lost in prop_oneof![0..4usize, Just(usize::MAX)],
        noise in r#"["\[\]{},:\\0-9é語 \r\n.-]{0,3}"#,
    ) {
        let (head, tail) = text.split_at(at.index(text.len()));
        let source = Source::new("sample", [head, &noise, &tail[lost.min(tail.len())..]].concat());
        let model = Instance::read(&source, format)
            .and_then(|instance| instance.model().map_err(|invalid| source.invalid(invalid)));
        if let Some(at) = model.err().and_then(|error| error.position) {
            prop_assert!(at.excerpt.get(at.mark).is_some());
            prop_assert!(at.line <= source.text().split(['\r', '\n']).count());
        }
    }
}
