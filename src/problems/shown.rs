use std::fmt;

/// A number in a sentence. Where its plain form would run to dozens of digits, it has an exponent.
pub(crate) struct Shown(pub f64);

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = self.0.abs();
        // A fixed number of decimals keeps a tiny number short.
        if size >= 1e21 || (size > 0.0 && size < 1e-7 && f.precision().is_none()) {
            fmt::LowerExp::fmt(&self.0, f)
        } else {
            fmt::Display::fmt(&self.0, f)
        }
    }
}
