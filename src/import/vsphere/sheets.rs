//! Finds the sheets of an export among its files, and columns by either form of their names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::io::ReadError;
use crate::io::table::{Book, Column, Row, Table, key};

/// A column's title, and its long form without the sheet's name: `# Cores` is `vHostNumCpuCores`.
pub(super) type ColumnName = (&'static str, &'static str);

pub(super) const VM_NAME: ColumnName = ("VM", "VMName");
pub(super) const VM_HOST: ColumnName = ("Host", "Host");
pub(super) const POWER_STATE: ColumnName = ("Powerstate", "Powerstate");
pub(super) const VM_CPUS: ColumnName = ("CPUs", "CPUs");
pub(super) const VM_MEMORY: ColumnName = ("Memory", "Memory");
pub(super) const HOST_NAME: ColumnName = ("Host", "Name");
pub(super) const HOST_CORES: ColumnName = ("# Cores", "NumCpuCores");
pub(super) const HOST_MEMORY: ColumnName = ("# Memory", "MemorySize");
pub(super) const NAME: ColumnName = ("Name", "Name");
pub(super) const SWITCH: ColumnName = ("Switch", "Name");
pub(super) const PORT_GROUP: ColumnName = ("Port Group", "Name");
pub(super) const VCENTER: ColumnName = ("VI SDK Server", "VISDKServer");

/// The sheets that are read, each with the columns that identify its header row.
const READ_SHEETS: [(&str, &[ColumnName]); 12] = [
    ("vInfo", &[VM_NAME, POWER_STATE, VM_CPUS, VM_MEMORY, VM_HOST]),
    ("vHost", &[HOST_NAME, HOST_CORES, HOST_MEMORY]),
    ("vDisk", &[VM_NAME]),
    ("vCPU", &[VM_NAME]),
    ("vMemory", &[VM_NAME]),
    ("vNetwork", &[VM_NAME]),
    ("vCD", &[VM_NAME]),
    ("vUSB", &[VM_NAME]),
    ("vCluster", &[NAME]),
    ("vDatastore", &[NAME]),
    ("vPort", &[PORT_GROUP]),
    ("dvSwitch", &[SWITCH]),
];
/// The other sheets, so that a file such as `vCD-site_dvPort.csv` is taken for none of the above.
const OTHER_SHEETS: &str = "vPartition vSnapshot vTools vSource vRP vHBA vNIC vSwitch dvPort \
    vSC_VMK vMultiPath vLicense vFileInfo vHealth vMetaData vFloppy";

pub(super) struct Export {
    /// What errors call it.
    pub file: String,
    pub vms: Sheet,
    pub hosts: Sheet,
    optional_sheets: Vec<Sheet>,
}

pub(super) struct Sheet {
    name: &'static str,
    table: Table,
}

impl Export {
    pub fn open(files: &[PathBuf]) -> Result<Self, ReadError> {
        let file = files.first().map(|path| path.display().to_string()).unwrap_or_default();
        let books = files.iter().map(|path| Book::open(path)).collect::<Result<Vec<_>, _>>()?;
        let mut found = Vec::new();
        let mut requests = Vec::new();
        for (index, (name, columns)) in READ_SHEETS.into_iter().enumerate() {
            let is_required = index < 2;
            let Some((book, title)) = find_sheet(&file, &books, name)? else {
                if is_required {
                    let cause = format!("the export has no sheet or file {name}");
                    let remedy =
                        "give the workbook, or both RVTools_tabvInfo.csv and RVTools_tabvHost.csv";
                    return Err(ReadError::new(&file, cause, remedy));
                }
                continue;
            };
            found.push((name, columns, is_required));
            requests.push((&books[book], title));
        }
        let mut sheets = Vec::new();
        for ((name, columns, is_required), cells) in
            found.into_iter().zip(Book::read_sheets(&requests))
        {
            let cells = cells?;
            if is_required || cells.rows().len() > 0 {
                let titles: Vec<_> =
                    columns.iter().map(|&column| list_titles(name, column)).collect();
                let titles: Vec<_> =
                    titles.iter().map(|titles| titles.each_ref().map(String::as_str)).collect();
                let required: Vec<_> = titles.iter().map(|titles| &titles[..]).collect();
                sheets.push(Sheet { name, table: cells.table(&required)? });
            }
        }
        let (vms, hosts) = (sheets.remove(0), sheets.remove(0));
        Ok(Self { file, vms, hosts, optional_sheets: sheets })
    }

    pub fn get_sheet(&self, name: &str) -> Option<&Sheet> {
        self.optional_sheets.iter().find(|sheet| sheet.name == name)
    }
}

impl Sheet {
    pub fn find_column(&self, name: ColumnName) -> Result<Column<'_>, ReadError> {
        self.table.column(&list_titles(self.name, name).each_ref().map(String::as_str))
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.table.rows()
    }

    /// The file, and for a workbook the sheet.
    pub fn get_location(&self) -> &str {
        self.table.sheet().name()
    }
}

/// The titles that a column has in one version of RVTools or another.
fn list_titles(sheet: &str, (title, long_form): ColumnName) -> [String; 4] {
    [title.to_owned(), format!("{sheet}{long_form}"), format!("{title} MiB"), format!("{title} MB")]
}

/// The last RVTools sheet name in `text`, which is in lower case, with the text before and after it.
fn split_at_sheet(text: &str) -> Option<(&str, &'static str, &str)> {
    let names = READ_SHEETS.iter().map(|(name, _)| *name).chain(OTHER_SHEETS.split(' '));
    let splits = names.filter_map(|name| {
        let (before, after) = text.rsplit_once(&name.to_lowercase())?;
        Some((before, name, after))
    });
    splits.min_by_key(|(before, _, after)| (after.len(), before.len()))
}

/// The index of the book that has the sheet `name`, and the sheet's title there.
fn find_sheet(
    file: &str,
    books: &[Book],
    name: &str,
) -> Result<Option<(usize, String)>, ReadError> {
    let titles = books.iter().enumerate();
    let titles = titles.flat_map(|(index, book)| book.names().into_iter().map(move |t| (index, t)));
    let is_match = |title: &str| split_at_sheet(&title.to_lowercase()).is_some_and(|s| s.1 == name);
    let mut found: Vec<_> = titles.filter(|(_, title)| is_match(title)).collect();
    if found.iter().any(|(_, title)| key(title).ends_with(&key(name))) {
        found.retain(|(_, title)| key(title).ends_with(&key(name)));
    }
    if let [(_, first), (_, second), ..] = &found[..] {
        let cause = format!("both `{first}` and `{second}` may be the sheet {name}");
        return Err(ReadError::new(file, cause, "give the files of one export"));
    }
    Ok(found.pop())
}

pub(super) fn list_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let [path] = paths else { return paths.to_vec() };
    let list_directory = |directory: &Path| -> Vec<_> {
        let entries = fs::read_dir(Path::new(".").join(directory)).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| directory.join(entry.file_name())).collect();
        files.retain(|file| find_affixes(file).is_some());
        files.sort();
        files
    };
    if path.is_dir() {
        return Some(list_directory(path))
            .filter(|files| !files.is_empty())
            .unwrap_or(paths.to_vec());
    }
    let mut files = list_directory(path.parent().unwrap_or(path));
    files.retain(|file| file != path && find_affixes(file) == find_affixes(path));
    files.insert(0, path.clone());
    files
}

/// What comes before and after the sheet's name in that of a CSV file, if the sheet is read.
fn find_affixes(path: &Path) -> Option<(String, String)> {
    let file_name = path.file_name()?.to_string_lossy().to_lowercase();
    let (before, sheet, after) = split_at_sheet(&file_name)?;
    let is_text = [".csv", ".tsv", ".txt"].iter().any(|extension| after.ends_with(extension));
    let is_read = READ_SHEETS.iter().any(|(name, _)| *name == sheet);
    (is_text && is_read).then(|| (before.to_owned(), after.to_owned()))
}
