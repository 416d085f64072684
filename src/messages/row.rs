//! The rows of a summary.

use super::phrases::get_caveat;

/// The label of each wave that a summary lists.
pub(super) const WAVE_LABELS: [&str; 3] = ["Wave 1", "Wave 2", "Wave 3"];

/// What a row is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Peak,
    Terms,
    SoftRules,
    Penalty,
    Saving,
    YearlySaving,
    Payback,
    Energy,
    HostsUsed,
    Power,
    Utilisation,
    SwitchOn,
    SwitchOff,
    Moves,
    /// With an index into `WAVE_LABELS`.
    Wave(usize),
    Failover,
    Unprotected,
    StaysOn,
    VmsUsed,
    Tasks,
    Makespan,
    Waiting,
    Slowed,
}

impl Topic {
    fn get_label(self) -> &'static str {
        match self {
            Self::Peak => "Fullest",
            Self::Terms => "Terms",
            Self::SoftRules => "Soft rules",
            Self::Penalty => "Penalty",
            Self::Saving => "Saving",
            Self::YearlySaving => "A year",
            Self::Payback => "Pays back",
            Self::Energy => "Energy",
            Self::HostsUsed => "Hosts used",
            Self::Power => "Power",
            Self::Utilisation => "Utilisation",
            Self::SwitchOn => "Switch on",
            Self::SwitchOff => "Switch off",
            Self::Moves => "Moves",
            Self::Wave(index) => WAVE_LABELS[index],
            Self::Failover => "Failover",
            Self::Unprotected => "Unprotected",
            Self::StaysOn => "Stays on",
            Self::VmsUsed => "VMs used",
            Self::Tasks => "Tasks",
            Self::Makespan => "Makespan",
            Self::Waiting => "Waiting",
            Self::Slowed => "Slowed",
        }
    }

    /// Whether its figures follow from the power curves and loads.
    fn depends_on_power(self) -> bool {
        matches!(
            self,
            Self::Saving | Self::YearlySaving | Self::Payback | Self::Energy | Self::Power
        )
    }
}

pub(crate) struct Row {
    pub topic: Topic,
    /// Whether it continues the row above, and so has no label.
    pub is_continuation: bool,
    pub text: String,
}

impl Row {
    pub fn into_labelled_text(self) -> (&'static str, String) {
        (if self.is_continuation { "" } else { self.topic.get_label() }, self.text)
    }
}

pub(super) struct RowList {
    pub rows: Vec<Row>,
    /// Whether rows that depend on power get a caveat.
    pub is_estimated: bool,
}

impl RowList {
    /// Adds a row, unless `text` is empty.
    pub fn add_row(&mut self, topic: Topic, text: String) {
        if !text.is_empty() {
            let text = text + get_caveat(self.is_estimated && topic.depends_on_power());
            self.rows.push(Row { topic, is_continuation: false, text });
        }
    }

    /// Continues the last row.
    pub fn continue_row(&mut self, text: String) {
        if let Some(&Row { topic, .. }) = self.rows.last() {
            self.rows.push(Row { topic, is_continuation: true, text });
        }
    }
}
