//! The files beside `/cluster/resources`, each recognised by its content.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::io::{ReadError, Source, parse_json};

const ACCEPTED: &str = "give guests' `VMID.conf` files, or the JSON of /cluster/ha/rules, /cluster/ha/groups, /cluster/ha/resources, /nodes/NODE/status or a guest's config";

/// Every guest's configuration has an option that starts with one of these.
const COMMON_OPTIONS: [&str; 10] =
    ["memory", "cores", "cpu", "ostype", "net", "rootfs", "scsi", "virtio", "sata", "ide"];

/// A guest's options, such as `scsi0`, with their values.
pub(super) type GuestConfig = IndexMap<String, String>;

#[derive(Default)]
pub(super) struct Details {
    /// By vmid.
    pub configs: FxHashMap<String, GuestConfig>,
    /// By node name.
    pub node_cpus: FxHashMap<String, CpuInfo>,
    /// HA rules, and the HA groups of Proxmox VE 8.
    pub ha_rules: Vec<HaRule>,
    /// For each HA group, its resources.
    pub group_members: FxHashMap<String, Vec<String>>,
    /// Whether a list of rules, possibly empty, was given.
    has_rule_list: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CpuInfo {
    pub model: String,
    pub cores: Option<f64>,
    pub sockets: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct HaRule {
    pub r#type: String,
    #[serde(alias = "group")]
    pub rule: String,
    /// A list such as `vm:100,ct:101`.
    pub resources: String,
    /// A list such as `pve1:2,pve2`, with optional priorities.
    pub nodes: String,
    pub affinity: String,
    #[serde(alias = "restricted")]
    pub strict: Value,
    pub disable: Value,
}

impl Details {
    pub fn parse(sources: &[Source]) -> Result<Self, ReadError> {
        let mut details = Self::default();
        for source in sources {
            let path = Path::new(source.name());
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let added = match path.extension().is_some_and(|extension| extension == "conf") {
                true => details.add_config(&stem, parse_conf(source.text())),
                false => details.add_json(&stem, parse_json(source)?),
            };
            added.map_err(|cause| ReadError::new(source.name(), cause, ACCEPTED))?;
        }
        Ok(details)
    }

    /// Whether the files show every HA rule. Groups need the resources that name them.
    pub fn has_ha_rules(&self) -> bool {
        match self.ha_rules.iter().any(|rule| rule.r#type == "group") {
            true => !self.group_members.is_empty(),
            false => self.has_rule_list,
        }
    }

    /// `stem` names the guest or node if `value` does not.
    fn add_json(&mut self, stem: &str, value: Value) -> Result<(), String> {
        let mut object = match value {
            Value::Array(entries) => {
                self.has_rule_list |= entries.is_empty();
                return entries.into_iter().try_for_each(|entry| self.add_json(stem, entry));
            }
            Value::Object(object) => object,
            other => return Err(format!("`{other}` is not an object")),
        };
        let get_text = |key: &str| object.get(key).map(format_value);
        let has_key = |key: &str| object.contains_key(key);
        if let Some(resource) = get_text("sid") {
            let group = get_text("group").unwrap_or_default();
            self.group_members.entry(group).or_default().push(resource);
        } else if has_key("rule") || has_key("group") {
            let rule = HaRule::deserialize(Value::Object(object)).map_err(|e| e.to_string())?;
            if !["node-affinity", "resource-affinity", "group"].contains(&rule.r#type.as_str()) {
                return Err(format!(
                    "the HA rule `{}` has the unknown type `{}`",
                    rule.rule, rule.r#type
                ));
            }
            self.has_rule_list |= rule.r#type != "group";
            self.ha_rules.push(rule);
        } else if let Some(cpu) = object.get("cpuinfo") {
            let cpu = CpuInfo::deserialize(cpu).map_err(|error| error.to_string())?;
            self.node_cpus.insert(get_text("node").unwrap_or(stem.to_owned()), cpu);
        } else if let Some(data) = object.remove("data") {
            self.add_json(stem, data)?;
        } else if object.keys().all(|key| key.parse::<u32>().is_ok()) {
            object.into_iter().try_for_each(|(vmid, config)| self.add_json(&vmid, config))?;
        } else {
            self.add_config(stem, convert_config(&object))?;
        }
        Ok(())
    }

    fn add_config(&mut self, stem: &str, config: GuestConfig) -> Result<(), String> {
        let is_vmid = |word: &&str| word.parse::<u32>().is_ok_and(|vmid| vmid >= 100);
        let in_name = stem.rsplit(|c: char| !c.is_ascii_digit()).find(is_vmid);
        let vmid = config.get("vmid").map(String::as_str).or(in_name);
        let vmid = vmid.ok_or("neither its name nor a `vmid` key says which guest it describes")?;
        let is_known =
            |option: &String| COMMON_OPTIONS.iter().any(|known| option.starts_with(known));
        if !config.keys().any(is_known) {
            return Err("it has none of a guest's options, such as `memory` or `scsi0`".to_owned());
        }
        self.configs.insert(vmid.to_owned(), config.clone());
        Ok(())
    }
}

fn format_value(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn convert_config(object: &Map<String, Value>) -> GuestConfig {
    object.iter().map(|(key, value)| (key.clone(), format_value(value))).collect()
}

/// The current options, which come before the first section of a snapshot or of pending changes.
fn parse_conf(text: &str) -> GuestConfig {
    let lines = text.split(['\r', '\n']).map(str::trim).take_while(|line| !line.starts_with('['));
    let options = lines.filter(|line| !line.starts_with('#')).filter_map(|l| l.split_once(':'));
    options.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect()
}

pub(super) fn list_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let directory = glob::Pattern::escape(&path.to_string_lossy());
        for pattern in ["*.json", "**/[0-9]*.conf"] {
            files.extend(
                glob::glob(&format!("{directory}/{pattern}")).into_iter().flatten().flatten(),
            );
        }
    }
    files
}

/// Proxmox writes a boolean as a number, and some clients as `true` or as a string.
pub(super) fn is_true(value: &Value) -> bool {
    *value == 1 || *value == true || *value == "1"
}
