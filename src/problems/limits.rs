//! The largest input that is accepted. Each limit is well above real use.

/// VMs or tasks, after counts are expanded.
pub const ITEMS: usize = 5_000_000;
/// Hosts, after counts are expanded.
pub const BINS: usize = 5_000_000;
/// Named resources, and named kinds of activity.
pub const RESOURCES: usize = 256;
/// Time slots.
pub const SLOTS: usize = 10_080;
/// Cells of a table: resources and slots, times hosts or times distinct VMs.
pub const CELLS: usize = 100_000_000;
/// Times of a mapping: distinct tasks times VMs.
pub const TIMES: usize = 50_000_000;
/// What one pass over an instance reads: tasks times VMs, or VMs times resources and slots, with
/// every copy counted.
pub const PAIRS: usize = 4_000_000_000;
/// Items times dimensions of a `vbp` file, where each copy is stored.
pub const SIZES: usize = 10_000_000;
/// Edges of a workflow, after counts are expanded.
pub const EDGES: usize = 20_000_000;
/// Frequency levels of a VM.
pub const LEVELS: usize = 100;
/// Virtual clusters of a timed mapping.
pub const CLUSTERS: usize = 256;
/// Steps of a power table.
pub const STEPS: usize = 100;
/// The arrival or the duration of a timed task.
pub const SECONDS: f64 = 1e9;
/// Points of a power curve.
pub const CURVE_POINTS: usize = 1_001;
/// Parts of a package path.
pub const PATH_DEPTH: usize = 32;
/// VMs and hosts named by all rules together, after counts are expanded.
pub const RULE_ENTRIES: usize = 50_000_000;
/// Hosts that may fail together.
pub const HOST_FAILURES: usize = 64;
/// Bytes of an id.
pub const ID_BYTES: usize = 256;
/// Bytes that a workbook unpacks to.
pub const UNPACKED_BYTES: u64 = 2 << 30;
/// Threads of one run.
pub const THREADS: usize = 1_024;
/// Points of a Pareto front.
pub const FRONT_POINTS: usize = 1_000;
/// Runs of a suite, and its instances.
pub const RUNS: usize = 2_000_000;
/// Bytes of a log of runs that is merged.
pub const LOG_BYTES: u64 = 2 << 30;
/// Any quantity.
pub const MAGNITUDE: f64 = 1e18;
