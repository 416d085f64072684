//! Plain text as LaTeX that compiles with a minimal TeX Live, in the OT1 or T1 font encoding.

use crate::report::printable;

/// Takes some text and its code points, and typesets the one that the engine can.
pub(super) const UNICODE_MACRO: &str = "\\wattpackunicode";

const GREEK: &str = "\\alpha \\beta \\gamma \\delta \\epsilon \\zeta \\eta \\theta \\iota \\kappa \\lambda \\mu \
    \\nu \\xi o \\pi \\rho \\varsigma \\sigma \\tau \\upsilon \\phi \\chi \\psi \\omega";

/// The characters from U+00A0 to `ž` that the OT1 font encoding lacks.
const UNSUPPORTED_LATIN: &str = "«»ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų";

pub(super) fn escape_text(text: &str) -> String {
    let characters: Vec<_> = printable(text).chars().collect();
    // A Greek letter on its own is a symbol, which pdfLaTeX lacks in text.
    let is_greek = |c: &char| ('Ά'..='ώ').contains(c);
    let has_greek_word = characters.windows(2).any(|pair| pair.iter().all(is_greek));
    let is_supported = |c: char| {
        c.is_ascii()
            || "–—‘’“”…€\u{fffd}".contains(c)
            || (('\u{a0}'..='ž').contains(&c) && !UNSUPPORTED_LATIN.contains(c))
            || (get_math_symbol(c).is_some() && !(has_greek_word && is_greek(&c)))
    };
    let mut escaped = String::with_capacity(text.len());
    for chunk in characters.chunk_by(|&a, &b| is_supported(a) == is_supported(b)) {
        if is_supported(chunk[0]) {
            chunk.iter().for_each(|&c| push_character(&mut escaped, c));
        } else {
            let codes: Vec<_> = chunk.iter().map(|&c| format!("U+{:04X}", u32::from(c))).collect();
            let original = String::from_iter(chunk);
            escaped += &format!("{UNICODE_MACRO}{{{original}}}{{({})}}", codes.join(" "));
        }
    }
    escaped
}

fn push_character(escaped: &mut String, c: char) {
    match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', c]),
        // At the start of a row these would be read as options of the line break before it.
        '[' | ']' | '*' => escaped.extend(['{', c, '}']),
        '-' if escaped.ends_with('-') => *escaped += "{}-",
        '\\' => *escaped += "\\textbackslash{}",
        '~' => *escaped += "\\textasciitilde{}",
        '^' => *escaped += "\\textasciicircum{}",
        '<' => *escaped += "\\textless{}",
        '>' => *escaped += "\\textgreater{}",
        '|' => *escaped += "\\textbar{}",
        // In the OT1 encoding, only the typewriter font has a straight double quote.
        '"' => *escaped += "\\texttt{\\symbol{34}}",
        '`' => *escaped += "\\textasciigrave{}",
        char::REPLACEMENT_CHARACTER => escaped.push('?'),
        _ => match get_math_symbol(c) {
            Some(symbol) => escaped.extend(["$", symbol, "$"]),
            None => escaped.push(c),
        },
    }
}

fn get_math_symbol(c: char) -> Option<&'static str> {
    match c {
        '±' => Some("\\pm"),
        '×' => Some("\\times"),
        '≤' => Some("\\leq"),
        '≥' => Some("\\geq"),
        '§' => Some("\\mathsection"),
        '†' => Some("\\dagger"),
        '‡' => Some("\\ddagger"),
        'α'..='ω' => GREEK.split(' ').nth(c as usize - 'α' as usize),
        _ => None,
    }
}
