//! Recognises the labels of rows and columns that hold totals or averages.

/// Words for a statistic, in the languages of common spreadsheets.
const STATISTIC_WORDS: &str = "average averages avg mean median total totals subtotal grandtotal \
    sum summary overall aggregate minimum maximum stdev stddev std variance percentile p50 p90 p95 \
    p99 summe gesamt gesamtergebnis mittelwert durchschnitt somme moyenne suma promedio média soma \
    totale totaal gemiddelde итого среднее 合计 总计 合計 平均 平均值";
/// Words for a statistic that are also plausible names of a VM.
const AMBIGUOUS_WORDS: &str = "min max peak all count media";
/// Words that may accompany a statistic in a label.
const QUALIFIER_WORDS: &str = "cpu usage use load utilisation utilization percent cores of all vm \
    vms host hosts server servers node nodes per grand row column cluster fleet daily hourly weighted général general";

/// Whether `label` names a statistic and no VM, as `Average CPU` and `Total (3 VMs)` do.
pub fn is_summary_label(label: &str) -> bool {
    matches_label(label, STATISTIC_WORDS)
}

/// Whether `label` names a statistic or a VM, as `max` does.
pub fn is_ambiguous_label(label: &str) -> bool {
    matches_label(label, AMBIGUOUS_WORDS)
}

fn matches_label(label: &str, statistics: &str) -> bool {
    let label = label.split(['(', '[']).next().unwrap_or_default().to_lowercase();
    let mut words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let contains = |list: &str, word: &str| list.split(' ').any(|entry| entry == word);
    words.clone().any(|word| contains(statistics, word))
        && words.all(|word| contains(statistics, word) || contains(QUALIFIER_WORDS, word))
}
