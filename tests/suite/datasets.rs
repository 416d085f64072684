//! `dataset`, on local repositories of invented data.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{Cursor, Write};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use wattpack::dataset::{Catalog, Files, prepare_part};
use wattpack::formats::ReadError;
use xxhash_rust::xxh3::xxh3_128;

use crate::support::command::Desk;

struct TestRepository {
    directory: Desk,
    commit: String,
}

impl TestRepository {
    /// Commits `files`, and then replaces them, so that the pinned commit is no branch's tip.
    fn new(files: &[(&str, &[u8])]) -> Self {
        let mut repository = Self { directory: Desk::new(), commit: String::new() };
        std::fs::create_dir_all(repository.directory.path("origin/day")).unwrap();
        repository.run_git("init -q");
        repository.commit_files(files.iter().copied());
        repository.commit = repository.run_git("rev-parse HEAD");
        repository.commit_files(files.iter().map(|&(path, _)| (path, &b"replaced"[..])));
        repository
    }

    fn commit_files<'a>(&self, files: impl Iterator<Item = (&'a str, &'a [u8])>) {
        for (path, content) in files {
            self.directory.write(&format!("origin/{path}"), content);
        }
        self.run_git("add .");
        self.run_git("-c user.name=test -c user.email=test@example.org commit -qm data");
    }

    fn run_git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let output = git.current_dir(self.directory.path("origin")).args(arguments.split(' '));
        let output = output.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn get_url(&self) -> String {
        format!("file://{}", self.directory.path("origin").display())
    }

    /// Prepares a part with these TOML `keys`, whose default repository is this one's URL.
    fn prepare(&self, keys: &str, sources: &[OsString]) -> Result<Files, ReadError> {
        let catalog = Catalog::parse(&format!(
            "[[datasets]]\nname = 'test'\nproblem = ''\ncredit = ''\nlicence = ''\n\
             [[datasets.parts]]\nrepository = '{}'\ncommit = '{}'\n{keys}",
            self.get_url(),
            self.commit,
        ))?;
        prepare_part(&catalog.datasets[0].parts[0], sources, &self.directory.path(""))
    }
}

fn format_keys(converter: &str, path: &str, expected: &str, inputs: &[&str]) -> String {
    let hash = format!("{:032x}", xxh3_128(expected.as_bytes()));
    format!(
        "converter = '{converter}'\noutputs = [{{path = '{path}', hash = '{hash}', inputs = {inputs:?}}}]"
    )
}

#[track_caller]
fn assert_converts_to(converter: &str, contents: &[&str], mut expected: Value) {
    let inputs = &["first", "second"][..contents.len()];
    let files: Vec<_> = inputs.iter().copied().zip(contents.iter().map(|c| c.as_bytes())).collect();
    let repository = TestRepository::new(&files);
    expected["format"] = 1.into();
    let expected = format!("{expected}\n");
    let files = repository.prepare(&format_keys(converter, "out", &expected, inputs), &[]).unwrap();
    assert_eq!(files["out"], expected.as_bytes());
    repository.directory.write("out.json", expected);
    assert_eq!(repository.directory.run("solve out.json --evaluations 100 --threads 1").code, 0);
}

#[test]
fn prepare_reads_pinned_commit_from_url_and_path() {
    let repository = TestRepository::new(&[("a b*.txt", b"pinned"), ("a bc.txt", b"other")]);
    let keys = format_keys("copy", "set/a", "pinned", &["a b*.txt"]);
    let expected = Files::from([("set/a".into(), b"pinned".to_vec())]);
    for allows_filter in [false, true] {
        repository.run_git(&format!("config uploadpack.allowFilter {allows_filter}"));
        assert_eq!(repository.prepare(&keys, &[]).unwrap(), expected);
    }
    let unrelated = TestRepository::new(&[("c", b"unrelated")]);
    let sources = [unrelated.get_url().into(), repository.directory.path("origin").into()];
    assert_eq!(repository.prepare(&keys, &sources).unwrap(), expected);
}

#[test]
fn prepare_fetches_only_required_blobs() {
    let repository = TestRepository::new(&[("a", b"required"), ("b", b"not required")]);
    repository.run_git("config uploadpack.allowFilter true");
    // A request for the deleted blob would fail.
    let blob = repository.run_git(&format!("rev-parse {}:b", repository.commit));
    let object = format!("origin/.git/objects/{}/{}", &blob[..2], &blob[2..]);
    std::fs::remove_file(repository.directory.path(&object)).unwrap();
    assert_eq!(
        repository.prepare(&format_keys("copy", "a", "required", &["a"]), &[]).unwrap().len(),
        1
    );
    let sources = [repository.directory.path("origin").into()];
    let error = repository.prepare(&format_keys("copy", "b", "", &["b"]), &sources).unwrap_err();
    assert!(error.cause.contains("the content of b is absent"), "{error}");
}

#[test]
fn prepare_rejects_wrong_hash_missing_input_and_malformed_input() {
    let repository = TestRepository::new(&[("a", b"2 2 1")]);
    for (converter, input, expected) in [
        ("copy", "a", "its hash is"),
        ("copy", "absent", "has no absent"),
        ("gap", "a", "does not match the header"),
    ] {
        let error =
            repository.prepare(&format_keys(converter, "out", "", &[input]), &[]).unwrap_err();
        assert!(error.cause.contains(expected), "{error}");
    }
}

#[test]
fn prepare_replaces_only_files_with_another_hash() {
    let repository = TestRepository::new(&[("a", b"pinned")]);
    let keys = format_keys("copy", "out", "pinned", &["a"]);
    for (stored, expected_count) in [("pinned", 0), ("edited", 1)] {
        repository.directory.write("out", stored);
        assert_eq!(repository.prepare(&keys, &[]).unwrap().len(), expected_count);
    }
}

#[test]
fn prepare_copies_directory() {
    let repository = TestRepository::new(&[("day/a", b"1"), ("day/b", b"2")]);
    let files = repository.prepare(&format_keys("copy", "out/", "a1b2", &["day/"]), &[]).unwrap();
    assert_eq!(files, [("out/a".into(), b"1".to_vec()), ("out/b".into(), b"2".to_vec())].into());
}

#[test]
fn prepare_ignores_hidden_file_and_rejects_extra_file_in_directory() {
    let repository = TestRepository::new(&[("day/a", b"1")]);
    let keys = format_keys("copy", "out/", "a1", &["day/"]);
    std::fs::create_dir(repository.directory.path("out")).unwrap();
    repository.directory.write("out/a", "1");
    repository.directory.write("out/.hidden", "");
    assert!(repository.prepare(&keys, &[]).unwrap().is_empty());
    repository.directory.write("out/notes", "");
    let message = repository.prepare(&keys, &[]).unwrap_err().to_string();
    assert!(message.contains("notes") && message.contains("not part of"), "{message}");
}

#[test]
fn prepare_extracts_zip_and_tar_members() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("day/b", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(b"member").unwrap();
    let tree = TestRepository::new(&[("day/a", &[b'x'; 513]), ("day/b", b"member")]);
    tree.run_git(&format!("archive -o ../set.tar.gz {}", tree.commit));
    let tar = std::fs::read(tree.directory.path("set.tar.gz")).unwrap();
    for (name, content) in [("set.zip", zip.finish().unwrap().into_inner()), ("set.tar.gz", tar)] {
        let keys =
            format!("archive = '{name}'\n{}", format_keys("copy", "b", "member", &["day/b"]));
        let files = TestRepository::new(&[(name, &content)]).prepare(&keys, &[]).unwrap();
        assert_eq!(files["b"], b"member");
    }
}

#[test]
fn gap_agent_limits_only_its_own_resource() {
    let hosts = json!([
        {"id": "h0", "power": [0, 0], "joules_per": {"a0": 1}, "capacity": {"cpu": 1, "r0": 8.0, "r1": 6.0}},
        {"id": "h1", "power": [0, 0], "joules_per": {"a1": 1}, "capacity": {"cpu": 1, "r0": 5.0, "r1": 2.0}},
    ]);
    let demand = json!({"cpu": 1, "r0": 5.0, "r1": 6.0});
    let vms = json!([{"id": "v0", "demand": demand, "activity": {"a0": 4.0, "a1": 3.0}}]);
    let expected = json!({"problem": "placement", "hosts": hosts, "vms": vms});
    assert_converts_to("gap", &["2 1\n4 3\n5 6\n8 2"], expected);
}

#[test]
fn conflicts_drop_repeated_edges_and_loops() {
    let expected = json!({
        "problem": "placement",
        "hosts": [{"id": "h", "count": 2, "capacity": {"cpu": 2}}],
        "vms": [{"id": "v0", "demand": {"cpu": 1}}, {"id": "v1", "demand": {"cpu": 1}}],
        "rules": [{"kind": "apart", "vms": ["v0", "v1"]}],
    });
    assert_converts_to("conflicts", &["c text\np edge 2 3\ne 1 2\ne 2 1\ne 2 2\n"], expected);
}

#[test]
fn etc_energy_divides_work_by_speed_per_core() {
    let expected = json!({
        "problem": "mapping",
        "objective": "energy",
        "vms": [{"id": "vm0", "power": [10.0, 20.5], "always_on": true}],
        "tasks": [{"id": "t0", "times": [33.33333]}, {"id": "t1", "times": [2.0]}],
    });
    assert_converts_to("etc-energy", &["4 12000 10 20.5\n", "100\n6\n"], expected);
}

#[test]
fn command_lists_documented_sets_with_full_commit_ids() {
    let listing = Desk::new().run("dataset list");
    for dataset in Catalog::read_public().unwrap().datasets {
        let documentation = include_str!("../../docs/datasets.md");
        assert!(documentation.contains(&format!("| `{}` |", dataset.name)), "{}", dataset.name);
        for part in dataset.parts {
            assert_eq!(part.commit.len(), 40);
            assert!(documentation.contains(&part.commit[..7]), "{}", part.commit);
            listing.says(0, &[&dataset.name, &dataset.credit, &part.commit]);
        }
    }
}

#[test]
fn command_rejects_unknown_name_and_source_without_commit() {
    let repository = TestRepository::new(&[("a", b"unrelated")]);
    let directory = &repository.directory;
    directory.run("dataset prepare gab --out data").says(2, &["`gab`", "gap, conflicts"]);
    for source in [&repository.get_url(), "origin"] {
        (directory.run(&format!("dataset prepare gap --source {source} --out data")))
            .says(2, &["cannot get commit 1d25a76", source, "--source"]);
    }
    assert_eq!(std::fs::read_dir(directory.path("data")).unwrap().count(), 0);
}

#[test]
fn command_does_not_pass_source_as_git_option() {
    let output = Desk::new().run("dataset prepare gap --source=--version --out data");
    output.says(2, &["from --version", "blocked"]);
}

#[test]
fn public_suite_names_only_files_of_the_catalog() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("instances/suites/public.toml");
    let suite: Value = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let sets = suite["sets"].as_array().unwrap();
    let files = sets.iter().filter_map(|set| set["data"].as_array()).flatten();
    let entries: BTreeSet<_> = files.map(|file| format!("path = {file}")).collect();
    assert!(!entries.is_empty());
    for entry in entries {
        assert!(include_str!("../../src/dataset/catalog.toml").contains(&entry), "{entry}");
    }
}

/// Returns the log lines of a suite with these TOML `tables`.
fn run_suite(directory: &Desk, tables: &str) -> Vec<Value> {
    directory.write("suite.toml", tables);
    let output = directory.run("bench suite.toml --out results");
    assert_eq!(output.code, 0, "{output:?}");
    let log = directory.read("results/runs.jsonl");
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn suite_generates_planted_instances() {
    let runs = run_suite(
        &Desk::new(),
        "evaluations = 2000
         sets = [
           {name = 'tight', generate = {problem = 'mapping', planted = true, sizes = [7], vms = 3}},
           {name = 'rules', generate = {problem = 'placement', planted = true, fill = 0.5, sizes = [20]}},
         ]
         solvers = [{solver = 'auto'}]",
    );
    assert_eq!(runs.len(), 2);
    for run in runs {
        let objective = run["objective"].as_f64().unwrap();
        assert!(run["set"] == "rules" || (objective - 1000.0).abs() < 1e-6, "{run}");
    }
}

#[cfg(unix)]
#[test]
fn bench_plans_waves_only_where_outside_answer_has_none() {
    let directory = Desk::new();
    let instance = json!({
        "format": 1, "problem": "redistribution", "horizon": 3600,
        "hosts": [{"id": "h", "count": 2, "capacity": {"cpu": 8}, "power": [100, 100]}],
        "vms": [
            {"id": "a", "demand": {"cpu": 2}, "host": "h-1"},
            {"id": "b", "demand": {"cpu": 2}, "host": "h-2"},
        ],
    });
    directory.write("two.json", instance.to_string());
    let runs = run_suite(
        &directory,
        r#"time_limit = "60s"
           sets = [{name = "two", files = ["two.json"]}]
           solvers = [
             {name = "planned", command = ["printf", '%s%.0s', '{"assignment": {"a": "h-1", "b": "h-1"}}', "{instance}"]},
             {name = "own", command = ["printf", '%s%.0s', '{"assignment": {"a": "h-1", "b": "h-1"}, "waves": []}', "{instance}"]},
           ]"#,
    );
    let get_run = |name: &str| runs.iter().find(|run| run["entrant"] == name).unwrap();
    // One host for an hour, and the overhead of one move.
    assert_eq!(get_run("planned")["objective"], 120.0);
    assert_eq!(get_run("own")["end"], "infeasible");
}
