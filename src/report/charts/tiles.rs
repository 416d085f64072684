//! A tile for each of many things, shaded by how full it is.

use maud::{Markup, html};

use super::frame::{Chart, WIDTH, shorten};
use super::shades::{Mosaic, Shade, outline};
use crate::report::printable;

/// The most tiles that carry their names, that have tooltips, and that are drawn.
const MAX_NAMED_TILES: usize = 64;
const MAX_TOOLTIP_TILES: usize = 500;
const MAX_DRAWN_TILES: usize = 6_000;
/// The most groups that have headings. More groups follow each other without a break.
const MAX_HEADINGS: usize = 40;
const HEADING_HEIGHT: f64 = 26.0;

pub struct Tile<'a> {
    pub name: &'a str,
    /// The name in the tooltip.
    pub full_name: &'a str,
    /// A further line. It may be empty.
    pub detail: &'a str,
    /// `None` if the thing is off.
    pub share: Option<f64>,
}

/// Tiles under a heading, which may be empty.
pub struct TileGroup<'a> {
    pub heading: String,
    pub tiles: Vec<Tile<'a>>,
}

/// Of so many tiles, one in this number is drawn.
pub fn tile_stride(tiles: usize) -> usize {
    tiles.div_ceil(MAX_DRAWN_TILES).max(1)
}

/// The tiles of each group, row by row.
pub fn tile_chart(groups: &[TileGroup]) -> Chart {
    let all_tiles = || groups.iter().flat_map(|group| &group.tiles);
    let stride = tile_stride(all_tiles().count());
    let count = all_tiles().count().div_ceil(stride);
    let blocks: Vec<(&str, Vec<_>)> = if groups.len() > MAX_HEADINGS {
        vec![("", all_tiles().step_by(stride).collect())]
    } else {
        groups.iter().map(|it| (&*it.heading, it.tiles.iter().step_by(stride).collect())).collect()
    };
    let grid = Grid::new(count, all_tiles().any(|tile| !tile.detail.is_empty()));
    let mut mosaic = Mosaic::default();
    let mut elements = Vec::new();
    let mut top = 0.0;
    for (heading, tiles) in blocks {
        if !heading.is_empty() {
            top += HEADING_HEIGHT;
            let y = format!("{:.1}", top - 11.0);
            elements.push(html! { text.strong y=(y) { (shorten(heading, 0.95 * WIDTH)) } });
        }
        for (index, tile) in tiles.iter().enumerate() {
            let area = grid.get_area(index, top);
            if count > MAX_TOOLTIP_TILES {
                mosaic.add(Shade::of(tile.share), area);
            } else {
                elements.push(draw_tile(tile, area, count <= MAX_NAMED_TILES));
            }
        }
        top += grid.row_height * tiles.len().div_ceil(grid.column_count) as f64;
    }
    let body = html! { @for element in elements { (element) } (mosaic.draw()) };
    Chart { width: WIDTH, height: top.ceil(), body }
}

struct Grid {
    column_count: usize,
    row_height: f64,
    gap: f64,
}

impl Grid {
    fn new(tile_count: usize, has_details: bool) -> Self {
        if tile_count <= MAX_NAMED_TILES {
            return if has_details {
                Self { column_count: 3, row_height: 57.0, gap: 4.0 }
            } else {
                Self { column_count: 4, row_height: 46.0, gap: 4.0 }
            };
        }
        let column_count = (2.0 * tile_count as f64).sqrt().ceil();
        let side = WIDTH / column_count;
        Self { column_count: column_count as usize, row_height: side, gap: (0.12 * side).max(0.6) }
    }

    /// The x, y, width and height of tile `index` of a group that starts at `top`.
    fn get_area(&self, index: usize, top: f64) -> [f64; 4] {
        let width = WIDTH / self.column_count as f64;
        let x = width * (index % self.column_count) as f64;
        let y = top + self.row_height * (index / self.column_count) as f64;
        [x, y, width - self.gap, self.row_height - self.gap]
    }
}

fn draw_tile(tile: &Tile, area: [f64; 4], is_named: bool) -> Markup {
    let [x, y, width, _] = area;
    let state = tile.share.map_or("off".to_owned(), |share| format!("{:.0}%", 100.0 * share));
    let left = (x + 7.0).round();
    html! {
        g class=(Shade::of(tile.share).class()) {
            title {
                (printable(tile.full_name))
                @if !tile.detail.is_empty() { ", " (printable(tile.detail)) }
                ": " (state)
            }
            path d=(outline(area)) {}
            @if is_named {
                text x=(left) y=(y + 13.0) { (shorten(tile.name, width - 4.0)) }
                text.strong x=(left) y=(y + 29.0) { (state) }
                @if !tile.detail.is_empty() {
                    // The detail is set smaller than the text that `shorten` measures.
                    text.detail x=(left) y=(y + 43.0) { (shorten(tile.detail, 1.25 * (width - 8.0))) }
                }
            }
        }
    }
}
