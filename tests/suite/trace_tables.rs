//! Times, summaries, indices and units in tables of traces.

use wattpack::io::traces::{LoadedTraces, TraceOptions, TraceUnit};
use wattpack::simulation::replay::Traces;

use crate::support::command::Desk;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/cases/traces");

fn load_case(name: &str) -> LoadedTraces {
    let path = format!("{CASES}/{name}/traces.csv");
    Traces::open_with(path.as_ref(), TraceOptions::default(), None).unwrap()
}

pub fn load_text(text: &str) -> Result<LoadedTraces, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("traces.csv");
    std::fs::write(&path, text).unwrap();
    Traces::open_with(&path, TraceOptions::default(), None).map_err(|error| error.to_string())
}

/// The tick of a table whose column `title` holds the `|`-separated `times`.
fn read_tick(title: &str, times: &str) -> Result<f64, String> {
    let rows: String = times.split('|').map(|time| format!("{time};50;20\n")).collect();
    let traces = load_text(&format!("{title};web;db\n{rows}"))?.traces;
    assert_eq!(traces.names(), ["web", "db"], "{title}");
    Ok(traces.tick_seconds())
}

fn create_cores_directory() -> Desk {
    let directory = Desk::new();
    for name in ["fleet.json", "traces.csv"] {
        directory.write(name, std::fs::read(format!("{CASES}/cores/{name}")).unwrap());
    }
    directory
}

#[test]
fn case_time_unit_is_read_as_milliseconds() {
    let LoadedTraces { traces, notes, .. } = load_case("time-unit");
    assert_eq!(traces.tick_seconds(), 300.0);
    assert!(notes[0].contains("read as milliseconds"), "{notes:?}");
}

#[test]
fn case_summary_column_is_skipped_and_named() {
    let LoadedTraces { traces, notes, .. } = load_case("summary-column");
    assert_eq!(traces.names(), ["web", "db"]);
    assert!(notes[0].contains("`Average`"), "{notes:?}");
}

#[test]
fn case_date_offset_is_read() {
    let traces = load_case("date-offset").traces;
    assert_eq!(traces.tick_seconds(), 300.0);
    assert_eq!(traces.of(1), [0.55, 0.61]);
}

#[test]
fn case_cores_is_scaled_by_the_cpu_demand() {
    let directory = create_cores_directory();
    let command = "replay traces.csv --fleet fleet.json --policy none";
    directory.run(&format!("{command} --unit cores")).says(0, &["read as cores"]);
    let result = directory.run(&format!("{command} --unit cores --json")).json();
    let expected_kwh = 24.0 * (200.0 + 200.0 * (6.5 + 7.2) / 8.0) / 1000.0;
    assert!((result["kwh"].as_f64().unwrap() - expected_kwh).abs() < 1e-6, "{result}");
    assert_eq!(result["sample_unit"], "cores");
    let output = directory.run(command);
    assert!(output.out.contains("read as percent") && output.err.contains("--unit cores"));
}

#[test]
fn cores_are_read_from_titles_and_checked_against_the_fleet() {
    let directory = create_cores_directory();
    let command = "replay traces.csv --policy none";
    directory.run(&format!("{command} --unit cores")).says(2, &["--fleet"]);
    directory.edit("traces.csv", "db1,db2", "db1 (cores),db2 [cores]");
    directory.run(&format!("{command} --fleet fleet.json")).says(0, &["read as cores"]);
    directory.edit("traces.csv", "7.2", "9");
    directory.run(&format!("{command} --fleet fleet.json")).says(2, &["`db2` is 9", "most is 8"]);
}

#[test]
fn percent_in_a_title_prevents_reading_fractions() {
    let loaded = load_text("seconds,web (%)\n0,0.5\n60,0.25\n").unwrap();
    assert_eq!(loaded.unit, TraceUnit::Percent);
    assert_eq!(loaded.traces.of(0), [0.005, 0.0025]);
}

#[test]
fn every_time_notation_gives_the_tick() {
    for (title, times) in [
        ("time", "0|300|600"),
        ("time", "0|300000000|600000000"),
        ("time", "0|300000000000"),
        ("Time (µs)", "0|300000000"),
        ("elapsed_ms", "0|300000"),
        ("Elapsed time [min]", "0|5|10"),
        ("epoch", "1748772000|1748772300"),
        ("ts", "1748772000000000|1748772300000000"),
        ("timestamp", "1748772000000000000|1748772300000000000"),
        ("time", "133932456000000000|133932459000000000"),
        ("time", "638843688000000000|638843691000000000"),
        ("date", "45809.416667|45809.420139|45809.423611"),
        ("time", "20250601105500|20250601110000"),
        ("time", "20250601T105500Z|20250601T110000Z"),
        ("time", "2025-06-01T10:00:00.250+02:00|2025-06-01T08:05:00.250Z"),
        ("time", "2025-06-01 10:00:00 +0200 CEST|2025-06-01 10:05:00 +0200 CEST"),
        ("time", "2025-10-26T02:55+02|2025-10-26T02:00+01"),
        ("time", "2025-10-26 02:50|2025-10-26 02:55|2025-10-26 02:00|2025-10-26 02:05"),
        ("time", "3/9/2025 1:50 AM|3/9/2025 1:55 AM|3/9/2025 3:00 AM"),
        ("time", "01/02/2025 23:50|01/02/2025 23:55|02/02/2025 00:00"),
        ("time", "01/02/25 23:50|01/02/25 23:55|01/03/25 00:00"),
        ("Zeitpunkt", "30.06.2025 23:55:00|01.07.2025 00:00:00"),
        ("", "2025-06-01 10:00:00|2025-06-01 10:05:00"),
        ("Unnamed: 0", "1 Jun 2025 10:00|1 Jun 2025 10:05"),
        ("time", "Sun, 01 Jun 2025 10:00:00 GMT|Sun, 01 Jun 2025 10:05:00 GMT"),
        ("time", "11:55:00 PM|12:00:00 AM"),
        ("day;time", "30/06/2025;23:55|01/07/2025;00:00"),
    ] {
        let tick = read_tick(title, times);
        assert!(tick.as_ref().is_ok_and(|tick| (tick - 300.0).abs() < 1e-3), "{times}: {tick:?}");
    }
    assert_eq!(read_tick("time", "1748772000|1748772010"), Ok(10.0));
    assert_eq!(read_tick("time", "0|86400"), Ok(86_400.0));
}

#[test]
fn ambiguous_or_irregular_times_are_rejected() {
    for (title, times, expected) in [
        ("time", "0|15000|30000", "any unit of time"),
        ("time", "1200000000|1200300000", "any unit of time"),
        ("time", "0|450000", "any unit of time"),
        ("seconds", "1748772000000|1748772300000", "a date in milliseconds"),
        ("date", "01/03/2025|01/04/2025", "order of day and month"),
        ("time", "10:10|10:05|10:00", "not later"),
        ("time", "2025-06-01 10:00+02:00|2025-06-01 10:05", "no UTC offset"),
        (
            "date;time",
            "2025-06-01;10:00|2025-06-01;10:05|2025-06-02;10:10",
            "only 3 of the 291 ticks",
        ),
        ("time", "2025-06-01 10:00|soon", "not a time"),
    ] {
        let error = read_tick(title, times).unwrap_err();
        assert!(error.contains(expected), "{times}: {error}");
    }
}

#[test]
fn index_and_summary_columns_are_skipped_and_named() {
    for (title, values) in [
        ("Unnamed: 0", [0, 1, 2]),
        ("#", [1, 2, 3]),
        ("ID", [7, 8, 9]),
        ("vm_id", [101, 101, 101]),
        ("Grand Total", [68, 74, 70]),
        ("Avg. CPU (%)", [30, 30, 30]),
        ("Mittelwert", [34, 37, 35]),
        ("max", [56, 60, 50]),
        ("Everything", [68, 74, 70]),
    ] {
        let [a, b, c] = values;
        let text = format!("seconds,web,db,{title}\n0,12,56,{a}\n60,14,60,{b}\n120,20,50,{c}\n");
        let LoadedTraces { traces, notes, .. } = load_text(&text).unwrap();
        assert_eq!(traces.names(), ["web", "db"], "{title}");
        assert!(notes[0].contains(&format!("`{title}`")), "{notes:?}");
    }
}

#[test]
fn a_text_column_is_skipped_only_if_it_cannot_name_the_vms() {
    let loaded = load_text("seconds,web,comment\n0,12,backup\n60,14,\n").unwrap();
    assert_eq!(loaded.traces.names(), ["web"]);
    assert!(loaded.notes[0].contains("`comment`"));
    assert!(load_text("node,cpu\nweb,12\ndb,14\n").unwrap_err().contains("not a number"));
    let loaded = load_text("seconds,web,db\n0,12,NaN\n60,14,NaN\n").unwrap();
    assert_eq!(loaded.notes, ["traces without a sample are left out: db"]);
}

#[test]
fn vms_with_names_like_other_columns_are_kept() {
    for title in ["max", "total-db", "timescale", "ts", "vm", "id", "d"] {
        let text = format!("seconds,web,db,{title}\n0,12,56,9\n60,14,60,3\n120,20,50,7\n");
        assert_eq!(load_text(&text).unwrap().traces.names(), ["web", "db", title]);
    }
    let directory = create_cores_directory();
    directory.edit("fleet.json", "db2", "total");
    directory.edit("traces.csv", "db2", "total");
    directory.run("replay traces.csv --fleet fleet.json --policy none --unit cores").says(0, &[]);
}

#[test]
fn summary_rows_are_skipped_and_named() {
    let timed = "seconds,web,db\n0,12,56\n60,14,60\n120,19,49\n";
    let untimed = "web,db\n12,56\n14,60\n19,49\n";
    for (samples, summary) in [
        (timed, "Average,15,55\nMax,19,60"),
        (timed, "Total (3 rows),45,165"),
        (timed, "Typical,15,55"),
        (timed, ",45,165"),
        (untimed, "45,165"),
    ] {
        let loaded = load_text(&format!("{samples}{summary}\n")).unwrap();
        assert_eq!(loaded.traces.of(0), [0.12, 0.14, 0.19], "{summary}");
        assert!(loaded.notes[0].contains("row 5 summarises"), "{:?}", loaded.notes);
    }
}

#[test]
fn a_long_table_is_grouped_by_vm() {
    let text = "seconds,vm_id,cpu,memory\n0,7,10,1\n0,8,30,2\n60,7,20,3\n60,8,40,4\n";
    let loaded = load_text(text).unwrap();
    let vms = vec![("7".to_owned(), vec![0.1, 0.2]), ("8".to_owned(), vec![0.3, 0.4])];
    assert_eq!(loaded.traces, Traces::new(vms, 60.0).unwrap());
    assert!(loaded.notes[0].contains("`memory`"));
    assert_eq!(load_text(&text.replace("60,8", "80,8")).unwrap().traces, loaded.traces);
    assert!(load_text("vm_id,t0,t1\n1,5,6\n2,7,8\n").unwrap_err().contains("named after VMs"));
}

#[test]
fn trace_names_match_vms_in_any_unicode_form() {
    let directory = create_cores_directory();
    directory.edit("fleet.json", "db2", "z\u{fc}rich");
    directory.edit("traces.csv", "db2", "zu\u{308}rich");
    directory.run("replay traces.csv --fleet fleet.json --policy none --unit cores").says(0, &[]);
}
