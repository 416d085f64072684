//! Traces as files, and the `replay` command.

use wattpack::simulation::replay::Traces;

use crate::support::command::Desk;

fn read(text: &str) -> Result<Traces, String> {
    let desk = Desk::new();
    desk.write("t.csv", text);
    Traces::open(&desk.path("t.csv")).map_err(|error| error.to_string())
}

#[test]
fn tables_in_any_dialect_read_alike() {
    let vms = vec![("a".to_owned(), vec![0.5, 0.25]), ("b".to_owned(), vec![0.0, 1.0])];
    let expected = Traces::new(vms, 60.0).unwrap();
    for text in [
        "time,a,b\n0,50,0\n60,25,100\n",
        "\u{feff}CPU use\r\n\r\nMinutes;a;b\r\n0;0,5;0\r\n1;0,25;1\r\n",
        "Timestamp,a,b\n2025-03-01T10:00:00Z,50%,0%\n2025-03-01 10:01,25%,100%\n",
        ",date,time,a,b\n0,2025-03-01,23:59,50,0\n1,2025-03-02,00:00,25,100\n",
        "time\ta\tb\n1740823200000\t50\t0\n1740823260000\t25\t100\n",
    ] {
        assert_eq!(read(text).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn doubtful_tables_are_refused_with_the_cause() {
    for (text, cause) in [
        ("a,b\n0.5,1.02\n", "percentages or fractions"),
        ("a,b\n5,x\n6,7\n", "cell B2"),
        ("a,b\n5,140\n", "over 100%"),
        ("a,a\n5,6\n", "two columns"),
        ("5,6\n7,8\n", "names of VMs"),
        ("time,a\n0,5\n1,6\n", "any unit of time"),
        ("time,a\n0,5\n60,6\n120,6\n300000,6\n", "only 4 of the 5001 ticks of 60 s"),
        ("seconds,a\n0,5\n0,6\n60,7\n60,8\n", "repeat a time with another value"),
        ("time\n0\n60\n", "no traces"),
    ] {
        assert!(read(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn a_folder_has_a_file_for_each_vm() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("day")).unwrap();
    desk.write("day/b", "10\r\n20\r\n");
    desk.write("day/a", "30\n40\n\n");
    desk.write("day/.DS_Store", [0xff, 0]);
    assert_eq!(Traces::open(&desk.path("day")).unwrap().of(0), [0.3, 0.4]);
    desk.write("day/c", "30\n");
    desk.run("replay day --policy none").says(2, &["`c` has 1 samples"]);
}

#[test]
fn policies_are_compared_as_text_json_and_a_page() {
    let desk = Desk::new();
    desk.run("generate traces --vms 12 --samples 6 -o t.csv").says(0, &[]);
    let both = "replay t.csv --policy none,PEBFD";
    desk.run(&format!("{both} --report r.html")).says(0, &["12 VMs on 800 hosts", "pebfd", "SLAV"]);
    assert!(desk.read("r.html").contains("Active hosts"));
    let alone = desk.run("replay t.csv --policy pebfd --json").json();
    assert_eq!(desk.run(&format!("{both} --json")).json()[1], alone);
    assert!(["kwh", "migrations", "slatah", "pdm", "slav"].iter().all(|&k| alone[k].is_number()));
    desk.run("replay t.csv --policy pebdf").says(2, &["pebfd", "redistribute"]);
    desk.run("replay t.csv --policy none --param a=1").says(2, &["take parameters"]);
    desk.run("generate traces --vms 999999999").says(2, &["limit"]);
}

#[test]
fn a_solver_consolidates_a_fleet_whose_vms_match_the_columns_by_id() {
    let desk = Desk::new();
    let header = "search,web-1,web-2,web-3,db-a,db-b,cache-1,cache-2,licences,mail,minutes\n";
    let rows: String = (0..4).map(|row| format!("{}{row}\n", "20,".repeat(10))).collect();
    desk.write("t.csv", header.to_owned() + &rows);
    let command = "replay t.csv --fleet running.json --policy none,redistribute --json";
    let all = desk.run(command).says(0, &[]).json();
    assert!(all[1]["kwh"].as_f64() < all[0]["kwh"].as_f64(), "{all}");
    desk.edit("t.csv", "mail", "post");
    desk.run(command).says(2, &["without a trace", "mail"]);
}

#[test]
fn a_column_called_index_is_a_vm_unless_it_numbers_the_rows() {
    assert_eq!(read("index,a\n30,5\n20,6\n25,7\n").unwrap().names(), ["index", "a"]);
    let desk = Desk::new();
    desk.write("t.csv", "Index,a\n1,5\n2,6\n3,7\n");
    let ran = desk.run("replay t.csv --policy none");
    assert!(ran.err.contains("`Index` numbers the rows") && ran.out.contains("1 VM on"), "{ran:?}");
}
