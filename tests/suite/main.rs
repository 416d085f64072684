//! The integration tests, in one binary so that they link once.

#[cfg(feature = "cli")]
mod apply;
mod avoid_and_spread;
#[cfg(feature = "cli")]
mod bad_input;
#[cfg(feature = "cli")]
mod bench;
mod capacity;
mod cli;
mod datasets;
mod diverse_hosts;
mod domain_loss;
mod embedding;
mod evaluation_counts;
#[cfg(feature = "cli")]
mod explanations;
#[cfg(feature = "cli")]
mod fleet_objective_commands;
mod fleet_objectives;
mod formats;
#[cfg(feature = "cli")]
mod front;
mod generic_decomposition;
mod host_failures;
#[cfg(feature = "cli")]
mod host_report;
mod ilp;
#[cfg(feature = "cli")]
mod import;
#[cfg(feature = "html")]
mod leaderboard_page;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod limits;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod mishaps;
#[cfg(feature = "cli")]
mod monitoring_data;
#[cfg(all(feature = "cli", unix))]
mod prometheus_server;
mod scan;
#[cfg(all(feature = "cli", unix))]
mod scripts;
mod searches;
mod seed_statistics;
#[cfg(all(feature = "cli", unix))]
mod solution_page;
mod standings;
mod standings_text;
mod support;
mod survival;
mod termination;
#[cfg(feature = "cli")]
mod trace_tables;
#[cfg(feature = "cli")]
mod unicode_labels;
mod verify_contracts;
#[cfg(feature = "xlsx")]
mod workbooks;
mod workflow_cases;
#[cfg(feature = "cli")]
mod workflow_dependencies;
mod workflow_files;
mod workflow_properties;
mod workflow_transfers;

mod maintenance;
mod mapping_auto;
mod mapping_cases;
#[cfg(feature = "cli")]
mod mapping_files;
mod mapping_properties;
mod mapping_proportional;
mod min_min;
mod parts;
mod petri;
#[cfg(feature = "cli")]
mod pins;
mod placement_cases;
mod placement_properties;
#[cfg(feature = "cli")]
mod plans;
mod planted;
#[cfg(feature = "cli")]
mod population_methods;
mod power_states;
#[cfg(feature = "cli")]
mod queue;
mod redistribution_bounds;
mod redistribution_cases;
#[cfg(feature = "cli")]
mod redistribution_files;
mod redistribution_properties;
mod redistribution_solvers;
#[cfg(feature = "cli")]
mod released_files;
mod replay;
#[cfg(feature = "cli")]
mod replay_failover;
mod replay_files;
mod rule_bounds;
mod rule_search;
#[cfg(feature = "cli")]
mod timed_mapping_files;
mod timed_mapping_properties;
mod timed_mapping_solvers;
