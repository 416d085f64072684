//! A table with a row for each sample, and a column that names the VM.

use std::collections::HashSet;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::grid::resample;
use super::layout::{TableLayout, format_summary_row_note, has_summary_label};
use super::sample::read_sample;
use super::series::{RawTraces, Series};
use super::time_column::TimeSource;
use super::timeline::TimeEntry;
use super::{TraceOptions, TraceUnit};
use crate::io::ReadError;
use crate::io::table::{Chunks, Column, Table, key};
use crate::problems::normalize_unicode;

const REMEDY: &str = "give a row for each VM and tick, as in `time,vm,cpu`, or a column for each \
    VM, as in `time,web,db`";
/// Words in the titles of columns that hold no share of a CPU.
const OTHER_METRICS: [&str; 7] = ["idle", "ready", "steal", "wait", "mhz", "mem", "count"];
/// The chunks that are read in parallel before their rows are merged.
const BATCH_SIZE: usize = 32;

/// The columns of a long table, by index.
pub(super) struct LongTable {
    /// The first identifies the VM, and the others give its aliases.
    id_indices: Vec<usize>,
    sample_index: usize,
    time_source: Option<TimeSource>,
    title_unit: Option<TraceUnit>,
}

/// The rows of one chunk.
#[derive(Default)]
struct ChunkRows {
    times: Vec<TimeEntry>,
    /// The id and the aliases of each VM.
    vms: Vec<Vec<String>>,
    /// An index of `vms`, an index of `times`, and the value.
    samples: Vec<(u32, u32, f64)>,
    unit: Option<TraceUnit>,
    notes: Vec<String>,
}

/// The rows of all chunks so far.
#[derive(Default)]
struct MergedRows {
    times: Vec<TimeEntry>,
    time_indices: FxHashMap<String, usize>,
    /// Each sample has an index of `times`.
    series: IndexMap<String, Series<(usize, f64)>, FxBuildHasher>,
    unit: Option<TraceUnit>,
    notes: Vec<String>,
}

impl LongTable {
    /// The columns of `layout`. `None` if they are the VMs.
    pub fn detect(layout: &mut TableLayout) -> Result<Option<Self>, ReadError> {
        let mut id_columns = std::mem::take(&mut layout.vm_id_columns);
        // Beside a column such as `vm`, one such as `server` may name the host.
        let is_explicit = |column: &&Column| key(column.title()).starts_with("vm");
        if id_columns.iter().any(is_explicit) {
            layout.sample_columns.extend(id_columns.extract_if(.., |it| !is_explicit(it)));
        }
        let Some(&id_column) = id_columns.first() else { return Ok(None) };
        let ids: HashSet<_> = layout.rows.iter().map(|&row| id_column.text(row)).collect();
        let has_distinct_times = layout.has_distinct_times();
        let is_long = ids.len() < layout.rows.len() || !layout.time_columns.is_empty();
        let Some(sample_column) = select_cpu_column(&layout.sample_columns).filter(|_| is_long)
        else {
            if !has_distinct_times {
                let cause = "the rows are named after VMs, but no one column holds their samples";
                return Err(id_column.at(layout.rows[0]).error(cause, REMEDY));
            }
            for column in id_columns {
                layout.note_skipped_column(column, "holds ids");
            }
            return Ok(None);
        };
        if has_other_metric(sample_column) {
            let cause = format!("the column `{}` does not hold CPU use", sample_column.title());
            let remedy = "give CPU use in percent or cores, in a column titled `cpu`";
            return Err(sample_column.at(layout.rows[0]).error(&cause, remedy));
        }
        for column in layout.sample_columns.clone() {
            if !std::ptr::eq(column, sample_column) {
                layout.note_skipped_column(column, "holds no CPU samples");
            }
        }
        Ok(Some(Self {
            id_indices: id_columns.iter().filter_map(|column| column.get_index()).collect(),
            sample_index: sample_column.get_index().unwrap_or(0),
            time_source: TimeSource::select(
                &layout.time_columns,
                layout.rows[0],
                &mut layout.notes,
            ),
            title_unit: TraceUnit::split_title(sample_column.title()).1,
        }))
    }

    /// Reads `table`, which is the first of the `chunks` if there are any, and then the others.
    pub fn read(
        &self,
        table: &Table,
        chunks: Option<&Chunks>,
        options: TraceOptions,
        notes: Vec<String>,
    ) -> Result<RawTraces, ReadError> {
        let unit = options.unit.or(self.title_unit);
        let mut merged = MergedRows { notes, ..MergedRows::default() };
        merged.add_chunk(self.read_chunk(table, unit)?);
        if let Some(chunks) = chunks {
            let read_chunk =
                |&index: &usize| self.read_chunk(&chunks.read_table(index, table.header())?, unit);
            for batch in Vec::from_iter(1..chunks.get_count()).chunks(BATCH_SIZE) {
                for rows in batch.par_iter().map(read_chunk).collect::<Vec<_>>() {
                    merged.add_chunk(rows?);
                }
            }
        }
        let MergedRows { times, series, unit, mut notes, .. } = merged;
        let series: Vec<_> = series.into_values().collect();
        let longest = series.iter().max_by_key(|series| series.samples.len());
        let sequence: Vec<_> = longest.iter().flat_map(|it| &it.samples).map(|it| it.0).collect();
        let has_same_times =
            |series: &Series<(usize, f64)>| series.samples.iter().map(|it| &it.0).eq(&sequence);
        let needs_times = !sequence.is_empty()
            && (options.tick_seconds.is_none() && times.len() > 1
                || !series.iter().all(has_same_times));
        let Some(time_source) = self.time_source.as_ref().filter(|_| needs_times) else {
            let drop_times = |samples: Vec<(usize, f64)>| samples.iter().map(|it| it.1).collect();
            let series = series.into_iter().map(|it| it.map_samples(drop_times)).collect();
            return Ok(RawTraces { series, grid: None, unit, notes });
        };
        let sheet = table.sheet();
        let timeline = time_source.parse_entries(sheet, &times, Some(&sequence), &mut notes)?;
        let convert_times = |samples: Vec<(usize, f64)>| {
            samples.into_iter().map(|(time, value)| (timeline.seconds[time], value)).collect()
        };
        let series = series.into_iter().map(|it| it.map_samples(convert_times)).collect();
        resample(series, timeline.clock, TraceOptions { unit, ..options }, notes)
            .map_err(|invalid| sheet.error(invalid.cause, invalid.remedy))
    }

    fn read_chunk(&self, table: &Table, unit: Option<TraceUnit>) -> Result<ChunkRows, ReadError> {
        let id_column = table.get_column_at(self.id_indices[0]);
        let sample_column = table.get_column_at(self.sample_index);
        let time_reader = self.time_source.as_ref().map(|source| source.bind(table));
        let mut rows = ChunkRows { unit, ..ChunkRows::default() };
        let mut vm_indices = FxHashMap::default();
        let mut time_indices = FxHashMap::default();
        for row in table.rows() {
            let time_text = time_reader.as_ref().map(|it| it.get_text(row)).unwrap_or_default();
            let known_time = time_indices.get(&time_text).copied();
            let known_vm = vm_indices.get(id_column.text(row)).copied();
            if (known_time.is_none() || known_vm.is_none())
                && !time_text.starts_with(|c: char| c.is_ascii_digit())
                && has_summary_label(row)
            {
                rows.notes.push(format_summary_row_note(row));
                continue;
            }
            let id = id_column.at(row).name()?;
            let vm = known_vm.unwrap_or_else(|| {
                vm_indices.insert(id, rows.vms.len() as u32);
                rows.vms.push(self.id_indices.iter().map(|&it| row.text(it).to_owned()).collect());
                rows.vms.len() as u32 - 1
            });
            let time = known_time.unwrap_or_else(|| {
                time_indices.insert(time_text, rows.times.len() as u32);
                rows.times
                    .push(time_reader.as_ref().map(|it| it.read_entry(row)).unwrap_or_default());
                rows.times.len() as u32 - 1
            });
            rows.samples.push((vm, time, read_sample(sample_column.at(row), &mut rows.unit)?));
        }
        Ok(rows)
    }
}

impl MergedRows {
    fn add_chunk(&mut self, rows: ChunkRows) {
        let mut time_indices = Vec::new();
        for entry in rows.times {
            time_indices.push(self.time_indices.get(&entry.text).copied().unwrap_or_else(|| {
                self.time_indices.insert(entry.text.clone(), self.times.len());
                self.times.push(entry);
                self.times.len() - 1
            }));
        }
        let mut vm_indices = Vec::new();
        for mut aliases in rows.vms {
            let name = aliases.remove(0);
            let entry = self.series.entry(normalize_unicode(&name).into_owned());
            vm_indices.push(entry.index());
            entry.or_insert(Series { name, aliases, samples: Vec::new() });
        }
        for (vm, time, value) in rows.samples {
            self.series[vm_indices[vm as usize]].samples.push((time_indices[time as usize], value));
        }
        self.unit = self.unit.or(rows.unit);
        for note in rows.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }
}

/// The only one of `columns`, or else the only one whose title mentions the CPU, a value or usage.
/// A column that measures something else counts only if there is no other.
fn select_cpu_column<'a>(columns: &[&'a Column<'a>]) -> Option<&'a Column<'a>> {
    let mut columns = columns.to_vec();
    if !columns.iter().all(|column| has_other_metric(column)) {
        columns.retain(|column| !has_other_metric(column));
    }
    ["", "cpu", "value", "usage"].into_iter().find_map(|word| {
        let mut candidates = columns.iter().filter(|column| key(column.title()).contains(word));
        candidates.next().copied().filter(|_| candidates.next().is_none())
    })
}

fn has_other_metric(column: &Column) -> bool {
    let title = key(column.title());
    title.ends_with("cpus") && TraceUnit::split_title(column.title()).1.is_none()
        || OTHER_METRICS.iter().any(|word| title.contains(word))
}
