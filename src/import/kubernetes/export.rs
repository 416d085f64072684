//! The objects of one or more files, by kind.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::objects::Object;
use crate::io::json::parse;
use crate::io::{ReadError, Source};

pub(super) const EXPORT_COMMAND: &str = "`kubectl get nodes,pods,pdb,pv,pvc -A -o json`";

/// Each map is keyed by [`Object::get_id`]. Of an object that is repeated, the last counts.
#[derive(Default)]
pub(super) struct Export {
    /// What errors call it.
    pub file: String,
    pub nodes: IndexMap<String, Object>,
    pub pods: IndexMap<String, Object>,
    pub budgets: IndexMap<String, Object>,
    pub volumes: IndexMap<String, Object>,
    pub claims: IndexMap<String, Object>,
    pub namespaces: IndexMap<String, Object>,
}

impl Export {
    pub fn open(paths: &[PathBuf]) -> Result<Self, ReadError> {
        let mut export = Self::default();
        for path in paths {
            let source = Source::open_indented_json(path)?;
            let remedy = || format!("save the output of {EXPORT_COMMAND}");
            if !source.text().trim_start().starts_with('{') {
                return Err(ReadError::new(source.name(), "this is no JSON object", remedy()));
            }
            let object: Object = parse(&source)?;
            if object.kind.is_empty() && object.items.is_empty() {
                return Err(ReadError::new(source.name(), "it has no `kind` or `items`", remedy()));
            }
            export.add_object(object, "");
        }
        export.file = Vec::from_iter(paths.iter().map(|it| it.display().to_string())).join(", ");
        // Without its pods, every node would seem free to go.
        for (kind, objects) in [("nodes", &export.nodes), ("pods", &export.pods)] {
            if objects.is_empty() {
                let remedy = format!("give all the output of {EXPORT_COMMAND}");
                return Err(ReadError::new(&export.file, format!("there are no {kind}"), remedy));
            }
        }
        let node_names = || export.pods.values().map(|pod| pod.spec.node_name.as_str());
        if node_names().any(|name| !name.is_empty())
            && !node_names().any(|name| export.nodes.contains_key(name))
        {
            let remedy = "export the nodes and the pods of the same cluster";
            return Err(ReadError::new(&export.file, "no pod is on one of the nodes", remedy));
        }
        Ok(export)
    }

    /// The items of a list such as `PodList` may omit their kind, which is then `default_kind`.
    fn add_object(&mut self, mut object: Object, default_kind: &str) {
        let kind = if object.kind.is_empty() { default_kind.into() } else { object.kind.clone() };
        for item in std::mem::take(&mut object.items) {
            self.add_object(item, kind.trim_end_matches("List"));
        }
        // Calico and Longhorn each have a kind `Node` too.
        if object.api_version.contains('.') {
            return;
        }
        let (objects, is_namespaced) = match kind.as_str() {
            "Node" => (&mut self.nodes, false),
            "Pod" => (&mut self.pods, true),
            "PodDisruptionBudget" => (&mut self.budgets, true),
            "PersistentVolume" => (&mut self.volumes, false),
            "PersistentVolumeClaim" => (&mut self.claims, true),
            "Namespace" => (&mut self.namespaces, false),
            _ => return,
        };
        if is_namespaced && object.metadata.namespace.is_empty() {
            object.metadata.namespace = "default".into();
        }
        objects.insert(object.get_id(), object);
    }
}
