//! Traces as a table, in CSV or a workbook.

use std::collections::HashSet;
use std::io::{self, Write};

use super::grid::resample;
use super::layout::TableLayout;
use super::long_table::LongTable;
use super::sample::read_sample;
use super::series::{RawTraces, Series};
use super::time_column::TimeSource;
use super::{TraceOptions, TraceUnit};
use crate::io::ReadError;
use crate::io::table::{Book, Chunks, Column, Row, Sheet, Table};
use crate::problems::normalize_unicode;
use crate::simulation::replay::Traces;

pub(super) fn read(
    book: &Book,
    options: TraceOptions,
    vm_names: &HashSet<&str>,
) -> Result<RawTraces, ReadError> {
    // A large long table is laid out by its first chunk, and is never one sheet in memory.
    if let Some(chunks) = book.get_source().and_then(Chunks::split)
        && let Ok(table) = chunks.read_first().and_then(find_table)
        && let columns = Vec::from_iter(table.columns())
        && let Ok(mut layout) = TableLayout::detect(&table, &columns, vm_names)
        && let Ok(Some(long_table)) = LongTable::detect(&mut layout)
    {
        return long_table.read(&table, Some(&chunks), options, layout.notes);
    }
    let first = book.names().into_iter().next().unwrap_or_default();
    let table = find_table(book.sheet(&first)?)?;
    let columns: Vec<_> = table.columns().collect();
    let mut layout = TableLayout::detect(&table, &columns, vm_names)?;
    match LongTable::detect(&mut layout)? {
        Some(long_table) => long_table.read(&table, None, options, layout.notes),
        None => read_wide_table(&table, layout, options),
    }
}

fn read_wide_table<'a>(
    table: &'a Table,
    TableLayout { rows, sample_columns, time_columns, mut notes, .. }: TableLayout<'a>,
    TraceOptions { tick_seconds, mut unit }: TraceOptions,
) -> Result<RawTraces, ReadError> {
    let sheet = table.sheet();
    Traces::within_limits(sample_columns.len(), rows.len())
        .map_err(|invalid| sheet.error(invalid.cause, invalid.remedy))?;
    let source = (tick_seconds.is_none() && rows.len() > 1)
        .then(|| TimeSource::select(&time_columns, rows[0], &mut notes));
    let timeline = source.flatten().map(|source| {
        let columns = source.bind(table);
        let entries: Vec<_> = rows.iter().map(|&row| columns.read_entry(row)).collect();
        source.parse_entries(sheet, &entries, None, &mut notes)
    });
    let timeline = timeline.transpose()?;
    let series = read_columns(table, &sample_columns, &rows, &mut unit)?;
    let Some(timeline) = timeline else { return Ok(RawTraces { series, grid: None, unit, notes }) };
    let add_times = |values| timeline.seconds.iter().copied().zip(values).collect();
    let series = series.into_iter().map(|series| series.map_samples(add_times)).collect();
    resample(series, timeline.clock, TraceOptions { tick_seconds, unit }, notes)
        .map_err(|invalid| sheet.error(invalid.cause, invalid.remedy))
}

fn read_columns<'a>(
    table: &Table,
    columns: &[&'a Column<'a>],
    rows: &[Row<'a>],
    unit: &mut Option<TraceUnit>,
) -> Result<Vec<Series>, ReadError> {
    let mut names = HashSet::new();
    let mut title_unit = None;
    let mut vms = Vec::new();
    for column in columns {
        let title = column.title();
        let (name, column_unit) = TraceUnit::split_title(title);
        if !names.insert(normalize_unicode(name)) {
            let cause = format!("two columns are called `{name}`");
            return Err(table.sheet().error(cause, "rename or remove one"));
        }
        if column_unit.is_some_and(|unit| unit != *title_unit.get_or_insert(unit)) {
            let cause = format!("column `{title}` has another unit than the columns before it");
            return Err(table.sheet().error(cause, "give all samples in one unit"));
        }
        if title.starts_with("Unnamed:") {
            let cause = format!("column `{title}` has no name");
            return Err(table.sheet().error(cause, "name its VM, or remove it"));
        }
        vms.push(Series::new(name.to_owned(), Vec::with_capacity(rows.len())));
    }
    *unit = unit.or(title_unit);
    // Row by row, as the cells lie in memory.
    for &row in rows {
        for (column, series) in columns.iter().zip(&mut vms) {
            series.samples.push(read_sample(column.at(row), unit)?);
        }
    }
    Ok(vms)
}

/// The table under the first row that is as wide as the data.
fn find_table(sheet: Sheet) -> Result<Table, ReadError> {
    let usual = sheet.rows().nth(sheet.rows().len() / 2).map_or(0, Row::width);
    let header = sheet.rows().position(|row| row.width() >= usual).unwrap_or(0);
    let table = sheet.table_at(header)?;
    let header = table.header();
    // Hypervisors number their VMs from 100.
    let is_sample = |text: &str| {
        text.trim_end_matches('%').replace(',', ".").parse().is_ok_and(|value: f64| value < 100.0)
    };
    if header.cells().any(|(_, title)| is_sample(title)) {
        let cause = format!("row {} has samples where the names of VMs belong", header.number());
        return Err(table.sheet().error(cause, "start with a row of names, such as `time,web,db`"));
    }
    // A first column without a name numbers the rows, as data frames save it.
    let unnamed =
        |row: Row| row.cells().map(|cell| cell.0).find(|&at| at > 0 && header.text(at).is_empty());
    let unnamed = table.rows().next().and_then(unnamed);
    match unnamed {
        Some(at) => {
            Err(table.sheet().error(format!("column {} has no name", at + 1), "name its VM"))
        }
        None => Ok(table),
    }
}

impl Traces {
    /// Writes a table of seconds and percentages, which [`open`](Self::open) reads.
    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        let mut header = csv::Writer::from_writer(Vec::new());
        header
            .write_record(["seconds"].into_iter().chain(self.names().iter().map(String::as_str)))?;
        header.flush()?;
        out.write_all(header.get_ref())?;
        for tick in 0..self.samples() {
            write!(out, "{}", tick as f64 * self.tick_seconds())?;
            for vm in 0..self.names().len() {
                write!(out, ",{}", (self.of(vm)[tick] * 1e4).round() / 100.0)?;
            }
            writeln!(out)?;
        }
        out.flush()
    }
}
