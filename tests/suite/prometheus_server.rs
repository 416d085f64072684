//! The reader on the answers of a real Prometheus, which scrapes an exporter of this test.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use crate::support::command::Desk;
use crate::trace_tables::load_text;

const TIMEOUT: Duration = Duration::from_secs(60);
const STEP_SECONDS: u64 = 360;
/// The samples of two guests. `None` is a failed measurement.
const RATIOS: [(&str, [Option<f64>; 6]); 2] = [
    ("qemu/100", [Some(0.25), Some(0.5), None, Some(0.125), Some(0.25), Some(0.25)]),
    ("qemu/101", [None, Some(0.75), Some(0.5), Some(f64::NAN), Some(0.25), Some(0.5)]),
];

/// A child process that ends with the test.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Serves [`RATIOS`] with their own timestamps from `start`, and returns its address.
fn start_exporter(start: u64) -> String {
    let mut body = String::new();
    for (id, ratios) in RATIOS {
        for (tick, ratio) in (0..).zip(ratios) {
            let time = 1000 * (start + tick * STEP_SECONDS);
            body.extend(
                ratio.map(|it| format!("pve_cpu_usage_ratio{{id=\"{id}\"}} {it} {time}\n")),
            );
        }
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            let _ = write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n{body}");
        }
    });
    address
}

fn fetch_body(address: &str, path: &str) -> Option<String> {
    let mut stream = TcpStream::connect(address).ok()?;
    stream.set_read_timeout(Some(TIMEOUT)).ok()?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;
    Some(response.split_once("\r\n\r\n")?.1.to_owned())
}

#[test]
#[ignore = "needs prometheus"]
fn answers_of_a_real_server_are_read() {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let start = now - 6 * STEP_SECONDS;
    let directory = Desk::new();
    let job = json!({"job_name": "pve", "static_configs": [{"targets": [start_exporter(start)]}]});
    let configuration = json!({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]});
    directory.write("prometheus.yml", configuration.to_string());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let log_path = directory.path("prometheus.log");
    let mut command = Command::new("prometheus");
    command.current_dir(directory.path("")).arg(format!("--web.listen-address={address}"));
    let _server = Server(command.stderr(File::create(&log_path).unwrap()).spawn().unwrap());

    let range = format!("start={start}&end={}&step={STEP_SECONDS}", start + 5 * STEP_SECONDS);
    let query_range =
        |query| fetch_body(&address, &format!("/api/v1/query_range?{range}&query={query}"));
    let deadline = Instant::now() + TIMEOUT;
    while !query_range("pve_cpu_usage_ratio").is_some_and(|body| body.contains("qemu/101")) {
        assert!(Instant::now() < deadline, "{}", fs::read_to_string(&log_path).unwrap());
        thread::sleep(Duration::from_millis(200));
    }

    for query in ["pve_cpu_usage_ratio", "100*pve_cpu_usage_ratio"] {
        let loaded = load_text(&query_range(query).unwrap()).unwrap();
        assert_eq!(loaded.traces.names(), ["qemu/100", "qemu/101"]);
        assert_eq!(loaded.traces.tick_seconds(), STEP_SECONDS as f64);
        assert_eq!(loaded.traces.of(0), [0.25, 0.5, 0.5, 0.125, 0.25, 0.25]);
        assert_eq!(loaded.traces.of(1), [0.75, 0.75, 0.5, 0.5, 0.25, 0.5]);
        assert!(loaded.notes[0].contains("3 of 12 samples"), "{:?}", loaded.notes);
    }

    directory.write("cpu.json", query_range("pve_cpu_usage_ratio").unwrap());
    directory.write("hosts.csv", "host,cores,memory\nh1,16,64\n");
    directory.write("vms.csv", "vm,vcpus,memory,host\n100,8,8,h1\n101,4,8,h1\n");
    let fleet = directory.run("import table hosts.csv vms.csv --loads cpu.json --slot 1d").json();
    assert_eq!([0, 1].map(|vm| fleet["vms"][vm]["load"][0].as_f64()), [Some(4.0), Some(3.0)]);

    let instant =
        fetch_body(&address, &format!("/api/v1/query?query=pve_cpu_usage_ratio&time={start}"));
    for (answer, expected) in [
        (query_range("absent_metric"), "no series"),
        (query_range("sum("), "query failed"),
        (instant, "query_range"),
    ] {
        let error = load_text(&answer.unwrap()).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
