//! Edges and file sizes that a recorded workflow gives indirectly.

use wattpack::formats::{Format, Instance, Source};

use crate::support::command::Desk;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/cases/workflows");
const WRITES: &str = r#"<uses name="f" link="output"/>"#;
const READS: &str = r#"<uses name="f" link="input"/>"#;
const SIZE: &str = r#"<metadata key="size">1073741824</metadata>"#;

fn solve_case(path: &str) -> f64 {
    let directory = Desk::new();
    let name = path.rsplit('/').next().unwrap();
    directory.write(name, std::fs::read(format!("{CASES}/{path}")).unwrap());
    let output = directory.run(&format!("solve {name} --json --threads 1 --evaluations 2000"));
    output.json()["objective"].as_f64().unwrap()
}

/// The edges, as `from>to:GiB`, and the notes of a DAX whose jobs `0`, `1`, ... have `job_bodies`.
fn read_dax(version: &str, catalog: &str, job_bodies: &[&str]) -> Result<(String, String), String> {
    let format_job = |(id, body)| format!(r#"<job id="{id}" runtime="1">{body}</job>"#);
    let jobs: String = job_bodies.iter().enumerate().map(format_job).collect();
    let text = format!(r#"<adag version="{version}">{catalog}{jobs}</adag>"#);
    let result = Instance::read_with_notes(&Source::new("file", text), Format::Dax);
    let (Instance::Workflow(workload), notes) = result.map_err(|error| error.to_string())? else {
        panic!("a DAX is a workflow")
    };
    let edges = workload.edges.iter().map(|it| format!("{}>{}:{} ", it.from, it.to, it.data));
    Ok((edges.collect::<String>().trim_end().to_owned(), notes.join("; ")))
}

#[test]
fn case_file_dependency_orders_the_reader_after_the_writer() {
    assert_eq!(solve_case("file-dependency/workflow.dax"), 10.0);
}

#[test]
fn case_metadata_size_prevents_the_transfer() {
    assert_eq!(solve_case("metadata-size/workflow.dax"), 15.0);
}

#[test]
fn case_wfformat_1_6_is_read() {
    assert_eq!(solve_case("wfformat-1.6/workflow.json"), 15.0);
}

#[test]
fn only_a_single_writer_in_dax_3_implies_an_edge() {
    let (edges, notes) = read_dax("3.6", "", &[READS, WRITES, READS]).unwrap();
    assert_eq!(edges, "1>0:0 1>2:0");
    assert!(notes.contains("2 edges added"), "{notes}");
    assert_eq!(read_dax("2.1", "", &[WRITES, READS]).unwrap().0, "");
    assert_eq!(read_dax("3.6", "", &[READS, r#"<uses name="f" link="inout"/>"#]).unwrap().0, "");
    let (edges, notes) = read_dax("3.6", "", &[WRITES, WRITES, READS]).unwrap();
    assert_eq!(edges, "");
    assert!(notes.contains("1 input with several writers"), "{notes}");
}

#[test]
fn a_size_comes_from_the_writer_or_else_the_catalog_or_a_reader() {
    let format_use = |link, body| format!(r#"<uses name="f" link="{link}">{body}</uses>"#);
    let catalog = format!(r#"<file name="f">{SIZE}</file>"#);
    for (catalog, writer, reader) in [
        ("", &*format_use("output", SIZE), r#"<uses name="f" link="input" size="5"/>"#),
        ("", WRITES, &format_use("input", SIZE)),
        (&catalog, WRITES, READS),
    ] {
        let (edges, notes) = read_dax("3.6", catalog, &[writer, reader]).unwrap();
        assert_eq!(edges, "0>1:1");
        assert!(!notes.contains("missing"), "{notes}");
    }
    let writer = format_use("output", r#"<metadata key="size">2 GB</metadata>"#);
    assert!(read_dax("3.6", "", &[&writer, READS]).unwrap_err().contains("`2 GB` is not a number"));
}
