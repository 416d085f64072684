//! Prometheus answers and tables with gaps and uneven times.

use proptest::prelude::*;
use serde_json::{Value, json};
use wattpack::io::traces::TraceUnit;

use crate::support::command::Desk;
use crate::trace_tables::load_text;

/// Monday 2 June 2025, 00:00 UTC.
pub const START_SECONDS: usize = 1_748_822_400;

/// A `query_range` answer with the labels and the samples of each series, `step` seconds apart.
pub fn format_answer(step: usize, series: &[(Value, Vec<Option<f64>>)]) -> String {
    let format_series = |(labels, samples): &(Value, Vec<Option<f64>>)| {
        let values = samples.iter().enumerate().filter_map(|(tick, sample)| {
            Some(json!([START_SECONDS + tick * step, sample.as_ref()?.to_string()]))
        });
        json!({"metric": labels, "values": Vec::from_iter(values)})
    };
    let result = Vec::from_iter(series.iter().map(format_series));
    json!({"status": "success", "data": {"resultType": "matrix", "result": result}}).to_string()
}

fn read_percentages(text: &str, vm: usize) -> Vec<f64> {
    load_text(text).unwrap().traces.of(vm).iter().map(|share| (share * 100.0).round()).collect()
}

#[test]
fn a_short_gap_takes_the_higher_neighbour() {
    let text = "seconds,web,db\n0,,5\n60,20,5\n120,n/a,5\n180,70,5\n300,10,5\n360,NaN,5\n";
    assert_eq!(read_percentages(text, 0), [20.0, 20.0, 70.0, 70.0, 70.0, 10.0, 10.0]);
    let notes = load_text(text).unwrap().notes;
    assert!(notes[0].contains("5 of 14 samples, for up to 60 s, in web, db"), "{notes:?}");
}

#[test]
fn a_long_gap_between_idle_samples_takes_the_95th_percentile() {
    let text = "seconds,web\n0,80\n60,80\n120,0\n420,0\n480,0\n";
    assert_eq!(read_percentages(text, 0), [80.0, 80.0, 0.0, 80.0, 80.0, 80.0, 80.0, 0.0, 0.0]);
}

#[test]
fn uneven_times_move_to_the_nearest_tick_and_keep_the_peak() {
    let text = "seconds,web\n240,30\n0,10\n60,20\n120,25\n140,90\n180,15\n";
    assert_eq!(read_percentages(text, 0), [10.0, 20.0, 90.0, 15.0, 30.0]);
    let notes = load_text(text).unwrap().notes.join("\n");
    assert!(notes.contains("1 sample moved") && notes.contains("1 sample fell"), "{notes}");
}

#[test]
fn an_hour_that_is_no_daylight_saving_change_is_a_gap() {
    let text = "time,web\n2025-06-03 01:50,10\n2025-06-03 01:55,20\n2025-06-03 03:00,30\n";
    assert_eq!(load_text(text).unwrap().traces.samples(), 15);
}

#[test]
fn names_that_differ_only_in_case_are_noted() {
    let notes = load_text("seconds,vm,cpu\n0,web,10\n60,web,20\n120,Web,30\n").unwrap().notes;
    assert!(notes[0].contains("`web` and `Web`"), "{notes:?}");
}

#[test]
fn columns_of_other_metrics_are_not_read_as_cpu_use() {
    for titles in ["cpus,value", "cpu_ready,usage"] {
        let loaded = load_text(&format!("seconds,vm,{titles}\n0,web,4,10\n60,web,4,20\n")).unwrap();
        assert_eq!(loaded.traces.of(0), [0.1, 0.2], "{titles}");
    }
    let error = load_text("seconds,vm,cpu_idle\n0,web,90\n60,web,80\n").unwrap_err();
    assert!(error.contains("`cpu_idle` does not hold CPU use"), "{error}");
}

#[test]
fn a_large_long_table_is_read_in_chunks_with_its_row_numbers() {
    let mut text = "CPU export\r\ntime,vm,value,comment\r\n".to_owned();
    for vm in 0..150 {
        for tick in 0..300 {
            let time = START_SECONDS + 300 * tick;
            text += &format!("{time},\"vm,{vm}\",{},\"two\r\nlines\"\r\n", (vm + tick) % 100);
        }
    }
    assert!(text.len() > 1 << 20);
    let traces = load_text(&text).unwrap().traces;
    assert_eq!(traces.names().len(), 150);
    for vm in 0..150 {
        let expected = (0..300).map(|tick| ((vm + tick) % 100) as f64 / 100.0);
        assert_eq!(traces.of(vm), Vec::from_iter(expected));
    }
    let error = load_text(&format!("{text}{START_SECONDS},web,busy\r\n")).unwrap_err();
    assert!(error.contains("cell C90003"), "{error}");
}

#[test]
fn series_of_one_vm_are_merged_and_the_metric_names_the_unit() {
    let labels =
        |node| json!({"__name__": "pve_cpu_usage_ratio", "id": "qemu/100", "instance": node});
    let series =
        [(labels("a"), vec![Some(0.5), Some(1.02)]), (labels("b"), vec![None, None, Some(0.25)])];
    let loaded = load_text(&format_answer(60, &series)).unwrap();
    assert_eq!(loaded.unit, TraceUnit::Fraction);
    assert_eq!(loaded.traces.names(), ["qemu/100"]);
    assert_eq!(loaded.traces.of(0), [0.5, 1.0, 0.25]);
}

#[test]
fn unusable_prometheus_answers_are_refused_with_the_cause() {
    let format_one = |labels, value| format_answer(60, &[(labels, vec![Some(value); 2])]);
    let per_core = [0, 1]
        .map(|cpu| (json!({"vm": "a", "cpu": cpu.to_string()}), vec![Some(f64::from(cpu)); 2]));
    for (text, expected) in [
        (r#"{"status":"error","error":"parse error"}"#.to_owned(), "the query failed: parse error"),
        (r#"{"data":{"resultType":"vector","result":[]}}"#.to_owned(), "query_range"),
        (r#"{"format":1}"#.to_owned(), "no `data`"),
        (r#"{"data":{"resultType":"matrix","result":[{"metr"#.to_owned(), "ends too soon"),
        (format_answer(60, &[]), "no series"),
        (format_one(json!({"__name__": "cpu_seconds_total", "vm": "a"}), 5.0), "is a counter"),
        (format_one(json!({}), 5.0), "names a VM"),
        (format_one(json!({"vm": "a"}), -5.0), "-5"),
        (format_one(json!({"vm": "a"}), 2500.0), "the most is 100"),
        (format_answer(60, &per_core), "sum by"),
    ] {
        let error = load_text(&text).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn replay_reads_an_answer_with_a_missing_sample() {
    let directory = Desk::new();
    let series = [(json!({"vm": "web"}), vec![Some(10.0), Some(30.0), None, Some(20.0)])];
    directory.write("cpu.json", format_answer(900, &series));
    let output = directory.run("replay cpu.json --policy none --json");
    assert_eq!(output.json()["hours"], 1.0);
    assert!(output.err.contains("gaps are filled: 1 of 4 samples"), "{output:?}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn all_layouts_agree_and_no_gap_is_below_its_neighbours(
        percentages in prop::collection::vec(prop::option::weighted(0.8, 3..100u8), 40),
    ) {
        let mut web: Vec<_> = percentages.iter().map(|it| it.map(f64::from)).collect();
        web[..2].fill(Some(50.0));
        let mut wide = "time,web,db\n".to_owned();
        let mut long = "time,vm,value\n".to_owned();
        for (tick, sample) in web.iter().enumerate() {
            let time = START_SECONDS + 300 * tick;
            wide += &format!("{time},{},7\n", sample.map_or(String::new(), |it| it.to_string()));
            long.extend(sample.map(|value| format!("{time},web,{value}\n")));
            long += &format!("{time},db,7\n");
        }
        let series = [(json!({"vm": "web"}), web.clone()), (json!({"vm": "db"}), vec![Some(7.0); 40])];
        let traces = load_text(&wide).unwrap().traces;
        prop_assert_eq!(&load_text(&long).unwrap().traces, &traces);
        prop_assert_eq!(&load_text(&format_answer(300, &series)).unwrap().traces, &traces);
        for (tick, &share) in traces.of(0).iter().enumerate() {
            let before = web[..=tick].iter().flatten().next_back();
            let neighbours = before.into_iter().chain(web[tick..].iter().flatten().next());
            prop_assert!(neighbours.into_iter().all(|value| share >= value / 100.0));
            prop_assert!(web[tick].is_none_or(|value| share == value / 100.0));
        }
    }
}
