//! Evictions for Kubernetes, as a POSIX shell script.

use super::quoting::quote_word;
use super::steps::Steps;

pub(super) const PREAMBLE: &str = include_str!("kubectl.sh");

/// The commands that follow the preamble. A pod's id is `namespace/name`.
pub(super) fn list_commands(steps: &Steps, drained: &[String]) -> Vec<String> {
    let nodes: indexmap::IndexSet<_> = steps.switch_off.iter().chain(drained).collect();
    let mut lines: Vec<_> =
        nodes.iter().map(|node| format!("add_node {}", quote_word(node))).collect();
    if lines.is_empty() {
        return vec!["# No node is to be removed.".to_owned()];
    }
    for (wave, transfers) in (1..).zip(steps.waves) {
        lines.push(format!("\n# Wave {wave} of {}", steps.waves.len()));
        for transfer in transfers {
            let (namespace, pod) = transfer.vm.split_once('/').unwrap_or(("default", &transfer.vm));
            let words = [namespace, pod, &transfer.from].map(quote_word);
            lines.push(format!("add_eviction {wave} {}", words.join(" ")));
        }
    }
    lines.push("\nrun_plan".to_owned());
    lines
}
