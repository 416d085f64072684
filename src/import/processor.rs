//! Processor generations, and the moves between them that a running VM survives.

/// Each vendor's EVC modes. A mode has all the features of those before it.
const EVC_MODES: [&[&str]; 2] = [
    &[
        "intel-merom",
        "intel-penryn",
        "intel-nehalem",
        "intel-westmere",
        "intel-sandybridge",
        "intel-ivybridge",
        "intel-haswell",
        "intel-broadwell",
        "intel-skylake",
        "intel-cascadelake",
        "intel-icelake",
        "intel-sapphirerapids",
        "intel-emeraldrapids",
        "intel-graniterapids",
    ],
    &[
        "amd-rev-e",
        "amd-rev-f",
        "amd-greyhound-no3dnow",
        "amd-greyhound",
        "amd-bulldozer",
        "amd-piledriver",
        "amd-steamroller",
        "amd-zen",
        "amd-zen2",
        "amd-zen3",
        "amd-zen4",
        "amd-zen5",
    ],
];

/// A set of CPU features, by its EVC mode key in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct CpuLevel(pub String);

/// What decides whether a running VM can move between two hosts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct HostCpu {
    pub model: String,
    /// The cluster's EVC mode if `is_masked`, and otherwise the highest that the host supports.
    pub evc_mode: Option<CpuLevel>,
    /// Whether EVC hides the features above `evc_mode`.
    pub is_masked: bool,
}

/// The CPU features that a VM uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum CpuNeed {
    /// All that its present host offers.
    #[default]
    Host,
    /// Those of an EVC mode.
    Level(CpuLevel),
    /// Those of an emulated model, which any host of the same vendor runs.
    Vendor,
    /// None, since it boots on its next host.
    Any,
}

impl CpuLevel {
    /// A key that is not in [`EVC_MODES`] includes only itself.
    fn includes_level(&self, other: &Self) -> bool {
        let is_above = |modes: &&[&str]| {
            let rank = |level: &Self| modes.iter().position(|&mode| mode == level.0);
            rank(self).zip(rank(other)).is_some_and(|(own, other)| own > other)
        };
        self == other || EVC_MODES.iter().any(is_above)
    }
}

/// The EVC mode key of a server processor's generation, from its model number.
pub(super) fn find_generation(model: &str) -> Option<&'static str> {
    let model = model.to_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| model.contains(part));
    let words = model.split(|c: char| !c.is_ascii_alphanumeric());
    let mut numbers = words.map(|word| word.trim_start_matches(['x', 'e', 'l', 'w']).as_bytes());
    let number = numbers.find(|word| word.len() >= 4 && word[0].is_ascii_digit())?;
    Some(match *number {
        [_, _, _, generation, ..] if has_any(&["epyc"]) => match generation {
            b'1' => "amd-zen",
            b'2' => "amd-zen2",
            b'3' => "amd-zen3",
            b'4' => "amd-zen4",
            b'5' => "amd-zen5",
            _ => return None,
        },
        [_, series, ..] if has_any(&["bronze", "silver", "gold", "platinum"]) => match series {
            b'1' => "intel-skylake",
            b'2' => "intel-cascadelake",
            // The H models are Cooper Lake, which lacks features of Ice Lake.
            b'3' if number.get(4) == Some(&b'h') => "intel-cooperlake",
            b'3' => "intel-icelake",
            b'4' => "intel-sapphirerapids",
            b'5' => "intel-emeraldrapids",
            _ => return None,
        },
        _ if has_any(&["e5-", "e7-"]) => {
            let versions =
                [("v4", "intel-broadwell"), ("v3", "intel-haswell"), ("v2", "intel-ivybridge")];
            let first = if has_any(&["e7-"]) { "intel-westmere" } else { "intel-sandybridge" };
            versions.iter().find(|(suffix, _)| model.contains(suffix)).map_or(first, |v| v.1)
        }
        _ if !has_any(&["xeon"]) => return None,
        [b'5', b'5', ..] => "intel-nehalem",
        [b'5', b'6', ..] => "intel-westmere",
        [b'6', b'5'..=b'9', _, _, b'p'] => "intel-graniterapids",
        [b'6', b'5'..=b'9', _, _, b'e'] => "intel-sierraforest",
        _ => return None,
    })
}

impl HostCpu {
    /// Whether a VM with this `need` can move live from this CPU to `target`.
    pub fn allows_move(&self, need: &CpuNeed, target: &Self) -> bool {
        if *need == CpuNeed::Any || self == target {
            return true;
        }
        if self.find_vendor().zip(target.find_vendor()).is_some_and(|(own, other)| own != other) {
            return false;
        }
        let required = match need {
            CpuNeed::Level(level) => Some(level),
            CpuNeed::Host => self.evc_mode.as_ref(),
            _ => return true,
        };
        let offered = target.evc_mode.clone().or_else(|| target.find_level());
        let has_mode = required
            .is_none_or(|required| offered.is_some_and(|level| level.includes_level(required)));
        // Without EVC, a VM at its host's highest mode also sees the features above that mode.
        let is_masked = self.is_masked || required.is_some() && required != self.evc_mode.as_ref();
        let is_newer = match (self.find_level(), target.find_level()) {
            (Some(own), Some(other)) => other.includes_level(&own),
            _ => required.is_some() || self.model == target.model,
        };
        has_mode && (is_masked || is_newer)
    }

    /// What a rule for the VMs with this `need` is called.
    pub fn describe_need(&self, need: &CpuNeed) -> String {
        let level = match need {
            CpuNeed::Level(level) => Some(level.clone()),
            CpuNeed::Vendor => self.find_vendor().map(|vendor| CpuLevel(vendor.to_owned())),
            _ => self.evc_mode.clone().or_else(|| self.find_level()),
        };
        match level.map_or_else(|| self.model.clone(), |level| level.0).as_str() {
            "" => "CPU compatibility".to_owned(),
            features => format!("CPU compatibility ({features})"),
        }
    }

    fn find_level(&self) -> Option<CpuLevel> {
        find_generation(&self.model).map(|key| CpuLevel(key.to_owned()))
    }

    fn find_vendor(&self) -> Option<&'static str> {
        let mode = self.evc_mode.as_ref().map_or("", |level| &level.0);
        let text = format!("{} {mode}", self.model.to_lowercase());
        let words = [("intel", "Intel"), ("xeon", "Intel"), ("amd", "AMD"), ("epyc", "AMD")];
        words.into_iter().find(|(word, _)| text.contains(word)).map(|(_, vendor)| vendor)
    }
}

/// The MHz in a model name such as `Xeon Gold 6326 CPU @ 2.90GHz`.
pub(super) fn parse_clock(model: &str) -> Option<f64> {
    let gigahertz: f64 = model.rsplit_once('@')?.1.strip_suffix("GHz")?.trim().parse().ok()?;
    (0.1..10.0).contains(&gigahertz).then(|| (1e3 * gigahertz).round())
}
