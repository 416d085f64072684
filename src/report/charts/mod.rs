//! Small SVG charts that know nothing of what they show. Their look comes from [`STYLE`].

mod axis;
mod frame;
mod front;
mod gantt;
mod lines;
mod ranks;
mod rows;
mod series;
mod shades;
mod sheet;
mod standalone;
mod steps;
mod tiles;

pub(super) use axis::Axis;
pub(super) use frame::Chart;
pub(super) use front::front_chart;
pub(super) use gantt::{Bar, gantt};
pub(super) use lines::{area_chart, line_chart};
pub(super) use ranks::critical_difference;
pub(super) use rows::{Dot, box_plot, dot_plot};
pub(super) use series::Series;
pub(super) use shades::shade_key;
pub(super) use sheet::{STYLE, sheet};
pub(super) use standalone::render_standalone;
pub(super) use steps::step_chart;
pub(super) use tiles::{Tile, TileGroup, tile_chart, tile_stride};
