//! Workbooks keep the types of their cells, and their sheets are read in parallel.

use std::io::Write;

use tempfile::NamedTempFile;
use wattpack::io::table::Book;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Style 1 shows a percentage.
const STYLES: &str = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0%"/></numFmts>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>"#;
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

fn create_text_cell(text: &str) -> String {
    format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#)
}

fn create_number_cell(value: f64, style: usize) -> String {
    format!(r#"<c s="{style}"><v>{value}</v></c>"#)
}

/// Opens a workbook with the sheets `s0`, `s1` and so on. Each has its cells in a column `value`.
fn open_workbook(sheets: &[Vec<String>]) -> Book {
    let file = NamedTempFile::with_suffix(".xlsx").unwrap();
    let mut archive = ZipWriter::new(file.as_file());
    let mut add_part = |name: &str, text: &str| {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        archive.start_file(name, options).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    };
    let create_link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>"#)
    };
    let mut entries = String::new();
    let mut links = String::new();
    for (index, cells) in sheets.iter().enumerate() {
        let name = format!("s{index}");
        let target = format!("worksheets/{name}.xml");
        entries += &format!(r#"<sheet name="{name}" r:id="{name}"/>"#);
        links += &create_link(&name, "worksheet", &target);
        let rows = format!("{}</row><row>{}", create_text_cell("value"), cells.join("</row><row>"));
        let sheet = format!("<worksheet><sheetData><row>{rows}</row></sheetData></worksheet>");
        add_part(&format!("xl/{target}"), &sheet);
    }
    let root_link = create_link("root", "officeDocument", "xl/workbook.xml");
    add_part("_rels/.rels", &format!("<Relationships>{root_link}</Relationships>"));
    add_part("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    add_part("xl/styles.xml", STYLES);
    add_part(
        "xl/workbook.xml",
        &format!(r#"<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{entries}</sheets></workbook>"#),
    );
    archive.finish().unwrap();
    Book::open(file.path()).unwrap()
}

#[test]
fn numeric_cells_keep_their_value_next_to_text_with_decimal_commas() {
    let book = open_workbook(&[vec![
        create_text_cell("2,5 GB"),
        create_number_cell(1.024, 0),
        create_number_cell(3e9, 0),
        create_number_cell(0.125, 1),
    ]]);
    let table = book.table(&[], &[&["value"]]).unwrap();
    let column = table.column(&["value"]).unwrap();
    let cells: Vec<_> = table.rows().map(|row| column.at(row)).collect();
    let values: Vec<_> = cells.iter().map(|cell| cell.whole_quantity().unwrap()).collect();
    assert_eq!(values, [(2.5, "GB"), (1.024, ""), (3e9, ""), (12.5, "%")]);
    let texts: Vec<_> = cells.iter().map(|cell| cell.text()).collect();
    assert_eq!(texts, ["2,5 GB", "1.024", "3000000000", "12.5%"]);
}

#[test]
fn read_sheets_returns_results_in_the_requested_order() {
    let sheets = [0.0, 1.0, 2.0].map(|value| vec![create_number_cell(value, 0); 500]);
    let book = open_workbook(&sheets);
    let requests = ["s2", "missing", "s0", "s1"].map(|name| (&book, name.to_owned()));
    let results = Book::read_sheets(&requests);
    let last_cells: Vec<_> = results
        .iter()
        .map(|sheet| Some(sheet.as_ref().ok()?.rows().next_back()?.text(0)))
        .collect();
    assert_eq!(last_cells, [Some("2"), None, Some("0"), Some("1")]);
}
