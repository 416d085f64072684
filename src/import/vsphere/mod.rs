//! RVTools exports of vSphere: the workbook, or its CSV files.

mod devices;
mod drs;
mod hosts;
mod reach;
mod sheets;
mod usage;
mod vms;

use std::path::PathBuf;

use super::Inventory;
use crate::io::ReadError;
use crate::problems::placement::Hypervisor;
use sheets::Export;

impl Inventory {
    /// The files of the RVTools export that `paths` stand for. A directory stands for the CSV files
    /// in it, and one CSV file for those beside it whose names differ only in the sheet.
    pub fn rvtools_files(paths: &[PathBuf]) -> Vec<PathBuf> {
        sheets::list_files(paths)
    }

    /// Reads an RVTools export from its [files](Self::rvtools_files).
    pub fn rvtools(files: &[PathBuf]) -> Result<Self, ReadError> {
        let export = Export::open(files)?;
        let mut inventory = Self {
            file: export.file.clone(),
            hypervisor: Some(Hypervisor::Vsphere),
            ..Self::default()
        };
        let (host_rows, host_index) = hosts::read_hosts(&export, &mut inventory)?;
        let vm_rows = vms::read_vms(&export, &host_index, &mut inventory)?;
        hosts::find_unlisted_vms(&export, &host_rows, &mut inventory)?;
        drs::read_rules(&vm_rows, &mut inventory)?;
        usage::read_usage(&export, &vm_rows, &mut inventory)?;
        devices::read_devices(&export, &vm_rows, &mut inventory)?;
        reach::read_datastores(&export, &vm_rows, &host_index, &mut inventory)?;
        reach::read_networks(&export, &vm_rows, &host_index, &mut inventory)?;
        reach::read_hardware_versions(&export, &host_rows, &vm_rows, &mut inventory)?;
        hosts::protect_storage_clusters(&mut inventory);
        inventory.unchecked.push("licence terms that tie a VM to hosts".to_owned());
        Ok(inventory)
    }

    /// Lists `subject` as not checked unless the export `has_data` on it in `source`.
    fn require_data(&mut self, has_data: bool, subject: &str, source: &str) {
        self.unchecked.extend((!has_data).then(|| format!("{subject} (needs {source})")));
    }
}
