//! Numbers with either decimal mark, and with or without thousands separators.

/// What may separate thousands whatever the decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}'];

/// The value of a number if its decimal mark is a point, and if that is a comma.
#[derive(Clone, Copy)]
pub(super) struct Readings {
    pub point: Option<f64>,
    pub comma: Option<f64>,
}

impl Readings {
    /// The readings of a number that a workbook stores as such. A fraction counts as one with a point.
    pub fn from_value(value: f64) -> Self {
        Self { point: Some(value), comma: (value.fract() == 0.0).then_some(value) }
    }
}

/// The readings of the number that `text` starts with, and the unit after it.
pub(super) fn split(text: &str) -> (Readings, &str) {
    if let Some(readings) = read_plain_decimal(text) {
        return (readings, "");
    }
    let text = text.trim_start_matches('\'');
    let is_digit = |c: char| c.is_ascii_digit();
    let ends = |&(at, c): &(usize, char)| match c {
        'e' | 'E' => !text[at + 1..].trim_start_matches(['+', '-']).starts_with(is_digit),
        _ => !(is_digit(c) || "+-.,".contains(c) || SPACERS.contains(&c)),
    };
    let (number, unit) = text.split_at(text.char_indices().find(ends).map_or(text.len(), |c| c.0));
    let number = number.trim_end();
    (Readings { point: read(number, '.', ','), comma: read(number, ',', '.') }, unit)
}

/// A fast path for digits with at most one point, where that cannot separate thousands.
fn read_plain_decimal(text: &str) -> Option<Readings> {
    let whole_length = text.bytes().take_while(u8::is_ascii_digit).count();
    let is_plain = match &text.as_bytes()[whole_length..] {
        [] => true,
        [b'.', fraction @ ..] => fraction.len() != 3 && fraction.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    let point = is_plain.then(|| text.parse().ok().filter(|it: &f64| it.is_finite()))??;
    Some(Readings { point: Some(point), comma: (whole_length == text.len()).then_some(point) })
}

fn read(number: &str, mark: char, thousands: char) -> Option<f64> {
    let (whole, fraction) = number.split_once(mark).unwrap_or((number, ""));
    let separates = |c: char| c == thousands || SPACERS.contains(&c);
    let value: f64 = if whole.contains(separates) {
        let (head, rest) = whole.split_once(separates)?;
        let head = head.trim_start_matches(['+', '-']);
        let mut groups = rest.rsplit(separates);
        // Groups of two come before the last in India.
        let is_grouped = (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && groups.next()?.len() == 3
            && groups.all(|group| (2..=3).contains(&group.len()));
        is_grouped.then(|| format!("{}.{fraction}", whole.replace(separates, "")))?.parse().ok()?
    } else if mark == '.' || whole.len() == number.len() {
        number.parse().ok()?
    } else {
        format!("{whole}.{fraction}").parse().ok()?
    };
    value.is_finite().then_some(value)
}
