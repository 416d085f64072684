//! The conversions from published files to instances. `docs/datasets.md` describes each.

mod clusters;
mod fields;
mod packing;
mod scheduling;

use serde::Deserialize;

use fields::Conversion;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Converter {
    Copy,
    ShuffleVbp,
    CloudBalancing,
    Gap,
    Conflicts,
    Affinity,
    EtcEnergy,
    Heft,
    Alibaba,
    Huawei,
    BytedanceFleet,
    BytedanceMoves,
    PlanetlabFleet,
}

impl Converter {
    /// Returns the content of the file that `inputs` make.
    pub fn convert(self, inputs: &[&[u8]], max_moves: Option<u32>) -> Conversion<Vec<u8>> {
        let mut instance = match (self, inputs) {
            (Self::Copy, [content]) => return Ok(content.to_vec()),
            (Self::ShuffleVbp, [content]) => return packing::shuffle_vbp(content),
            (Self::CloudBalancing, [content]) => packing::convert_cloud_balancing(content),
            (Self::Gap, [content]) => packing::convert_gap(content),
            (Self::Conflicts, [graph]) => packing::convert_conflicts(graph),
            (Self::Affinity, [applications]) => packing::convert_affinity(applications),
            (Self::EtcEnergy, [scenario, work]) => scheduling::convert_etc_energy(scenario, work),
            (Self::Heft, [times, transfers]) => scheduling::convert_heft(times, transfers),
            (Self::Alibaba, [nodes, pods]) => clusters::convert_alibaba(nodes, pods),
            (Self::Huawei, [servers, requests]) => clusters::convert_huawei(servers, requests),
            (Self::BytedanceFleet, [content]) => clusters::convert_bytedance(content, false),
            (Self::BytedanceMoves, [content]) => clusters::convert_bytedance(content, true),
            (Self::PlanetlabFleet, traces) => clusters::convert_planetlab(traces),
            _ => Err(format!("{self:?} does not take {} inputs", inputs.len()).into()),
        }?;
        instance["format"] = 1.into();
        if let Some(max_moves) = max_moves {
            instance["migration"]["max_moves"] = max_moves.into();
        }
        // The hash must not depend on serde_json's `preserve_order` feature.
        instance.sort_all_objects();
        Ok(format!("{instance}\n").into_bytes())
    }
}
