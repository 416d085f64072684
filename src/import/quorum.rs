//! The hosts that stay on so that a cluster keeps a majority of its votes.

use super::Policy;
use super::records::Inventory;
use crate::io::ReadError;
use crate::problems::counted;

/// The fewest hosts that stay on.
#[derive(Default)]
pub(super) struct MinHosts {
    pub count: usize,
    /// A clause.
    pub reason: Option<String>,
}

impl Inventory {
    /// Also keeps on the hosts without which that minimum cannot be met.
    pub(super) fn find_min_hosts(&mut self, policy: &Policy) -> Result<MinHosts, ReadError> {
        let online_count = self.included_hosts().count();
        let voter_count = self.hosts.len();
        let majority = voter_count / 2 + 1;
        let quorum = format!("quorum needs {majority} of {}", counted(voter_count, "vote"));
        let (count, reason) = match policy.min_hosts {
            Some(count) if count > online_count => {
                let cause =
                    format!("{count} hosts cannot stay on, since it has {online_count} to use");
                return Err(ReadError::new(&self.file, cause, "give a lower --min-hosts"));
            }
            Some(count) => (count, format!("the import had --min-hosts {count}")),
            None if !self.needs_quorum => return Ok(MinHosts::default()),
            None if online_count > majority => {
                (majority + 1, format!("{quorum}, and one more node may fail"))
            }
            None => (online_count, format!("{quorum}, and only {online_count} are online")),
        };
        self.assumptions.add_sentence(match policy.min_hosts {
            Some(_) => format!("At least {count} of {} stay on.", counted(online_count, "host")),
            None => format!(
                "At least {count} of {} stay on, because {reason}. With a QDevice or other weights, give --min-hosts.",
                counted(voter_count, "node")
            ),
        });
        let stay_reason = match policy.min_hosts {
            Some(_) => reason.clone(),
            None if online_count > majority => reason.clone(),
            None => format!("{quorum}, and is lost if it reboots"),
        };
        let available = self.included_hosts();
        let available = available.filter(|h| !h.is_in_maintenance || h.stay_reason.is_some());
        let mut shortfall = count.saturating_sub(available.count());
        for host in self.hosts.iter_mut().filter(|host| !host.is_excluded) {
            if shortfall > 0 && host.is_in_maintenance && host.stay_reason.is_none() {
                shortfall -= 1;
                host.keep_on(&stay_reason);
            } else if count == online_count {
                host.keep_on(&stay_reason);
            }
        }
        Ok(MinHosts { count, reason: Some(reason) })
    }
}
