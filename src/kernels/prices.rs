//! Fits and prices one request in every bin.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

/// The bins of one step of a scan: enough to hide the cost of looping over their rows.
const TILE: usize = 32;
/// The rows of a curve before its bends: the slope, the first knee and the spacing.
const CURVE_HEAD: usize = 3;

/// One number for each bin of a tile.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Row([[f32; 16]; 2]);

impl Row {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [f32x16<S>; 2] {
        [self.0[0].simd_into(simd), self.0[1].simd_into(simd)]
    }
}

/// The room in each bin, and what it charges: a fee, plus a rate for each of some amounts, plus a
/// piecewise linear curve for each of some loads.
///
/// There is no portable gather, so a curve is a sum of hinges that starts at the bin's present
/// load. A request then reads only the few hinges that it can reach.
#[derive(Clone, Debug)]
pub struct PriceTable {
    rooms: usize,
    rates: usize,
    bends: usize,
    rows_per_tile: usize,
    /// Tile by tile: the rooms, the fee, the rates, then each curve.
    rows: Vec<Row>,
    /// Scans alternate in direction, so that each begins with the tiles that are still cached.
    scans_backwards: bool,
}

/// A curve through the origin that bends at evenly spaced knees.
#[derive(Clone, Copy, Debug)]
pub struct Bends<I> {
    /// The load at the first knee.
    pub knee: f32,
    /// The load from one knee to the next.
    pub spacing: f32,
    /// The slope before the first knee, and after each. It is 0 past the last that is given.
    pub slopes: I,
}

/// What is to go in a bin. It has one value for each room, rate and curve of the table.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What it takes of each room.
    pub demands: &'a [f32],
    /// The amount that each rate applies to.
    pub amounts: &'a [f32],
    /// Its load on each curve.
    pub loads: &'a [f32],
    /// The most knees that a load passes in any bin.
    pub knees: usize,
}

impl PriceTable {
    /// A table in which no bin has room yet. Each of the `curves` has up to `bends` knees.
    pub fn new(bins: usize, rooms: usize, rates: usize, curves: usize, bends: usize) -> Self {
        let mut tile = vec![Row([[-1.0; 16]; 2]); rooms];
        tile.resize(count_rows(rooms, rates, curves, bends), Row([[0.0; 16]; 2]));
        let rows = tile.repeat(bins.div_ceil(TILE));
        Self { rooms, rates, bends, rows_per_tile: tile.len(), rows, scans_backwards: false }
    }

    /// Sets the room of a bin, which may be negative.
    pub fn set_rooms(&mut self, bin: usize, rooms: impl Iterator<Item = f32>) {
        self.set(bin, 0, rooms.take(self.rooms));
    }

    /// Sets what a bin charges for any request.
    pub fn set_fee(&mut self, bin: usize, fee: f32) {
        self.set(bin, self.rooms, [fee].into_iter());
    }

    /// Sets what a bin charges for one of each amount.
    pub fn set_rates(&mut self, bin: usize, rates: impl Iterator<Item = f32>) {
        self.set(bin, self.rooms + 1, rates.take(self.rates));
    }

    /// Sets what a bin charges for one of the loads.
    pub fn set_curve(&mut self, bin: usize, curve: usize, bends: Bends<impl Iterator<Item = f32>>) {
        let mut slopes = bends.slopes.chain(std::iter::repeat(0.0));
        let mut last = slopes.next().unwrap_or_default();
        let head = [last, bends.knee, bends.spacing];
        let changes = slopes.map(|slope| slope - std::mem::replace(&mut last, slope));
        let rows = curve_rows(self.bends);
        let first = self.rooms + 1 + self.rates + curve * rows;
        self.set(bin, first, head.into_iter().chain(changes).take(rows));
    }

    fn set(&mut self, bin: usize, first: usize, values: impl Iterator<Item = f32>) {
        let rows = &mut self.rows[bin / TILE * self.rows_per_tile + first..];
        values.zip(rows).for_each(|(value, row)| row.0.as_flattened_mut()[bin % TILE] = value);
    }

    /// Writes the price of `request` in each bin: infinite where a demand exceeds the room.
    pub fn price(&mut self, level: Level, request: Request, prices: &mut [f32]) {
        self.scans_backwards ^= true;
        dispatch!(level, simd => price(simd, self, request, prices));
    }

    /// The first bin that has room for `demands`.
    pub fn first_with_room(&self, level: Level, demands: &[f32]) -> Option<usize> {
        dispatch!(level, simd => first_with_room(simd, self, demands))
    }
}

#[inline(always)]
fn count_rows(rooms: usize, rates: usize, curves: usize, bends: usize) -> usize {
    rooms + 1 + rates + curves * curve_rows(bends)
}

#[inline(always)]
fn curve_rows(bends: usize) -> usize {
    if bends == 0 { 1 } else { CURVE_HEAD + bends }
}

#[simd]
fn price<S: Simd>(simd: S, table: &PriceTable, request: Request, prices: &mut [f32]) {
    // The commonest layouts get loops of constant length.
    match (request.demands, request.amounts, request.loads, table.bends) {
        (demands @ [_, _], [], loads @ [_], 0) => {
            scan(simd, table, 0, Request { demands, amounts: &[], loads, ..request }, prices);
        }
        (demands @ [_, _], [], loads @ [_], bends) => {
            scan(simd, table, bends, Request { demands, amounts: &[], loads, ..request }, prices);
        }
        _ => scan(simd, table, table.bends, request, prices),
    }
}

#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    table: &PriceTable,
    bend_count: usize,
    request: Request,
    prices: &mut [f32],
) {
    let rows_per_tile =
        count_rows(request.demands.len(), request.amounts.len(), request.loads.len(), bend_count);
    let tile_count = prices.len().div_ceil(TILE);
    for step in 0..tile_count {
        let index = if table.scans_backwards { tile_count - 1 - step } else { step };
        let tile = &table.rows[index * table.rows_per_tile..][..rows_per_tile];
        let [low, high] = price_tile(simd, bend_count, tile, request);
        let rest = &mut prices[index * TILE..];
        if let Some(out) = rest.first_chunk_mut::<TILE>() {
            low.store_slice(&mut out[..16]);
            high.store_slice(&mut out[16..]);
        } else {
            rest.copy_from_slice(&[low.to_array(), high.to_array()].as_flattened()[..rest.len()]);
        }
    }
}

#[inline(always)]
fn price_tile<S: Simd>(
    simd: S,
    bend_count: usize,
    tile: &[Row],
    request: Request,
) -> [f32x16<S>; 2] {
    let (rooms, charges) = tile.split_at(request.demands.len());
    let (slack, mut price) = (slack(simd, rooms, request.demands), charges[0].load(simd));
    for half in 0..2 {
        let never = f32x16::splat(simd, f32::INFINITY);
        price[half] = slack[half].simd_ge(0.0).select(price[half], never);
    }
    if request.loads.len() > 1 && !slack[0].max(slack[1]).simd_ge(0.0).any_true() {
        return price;
    }
    let (rates, mut curves) = charges[1..].split_at(request.amounts.len());
    for (rate, &amount) in rates.iter().zip(request.amounts) {
        add_product(&mut price, rate.load(simd), [f32x16::splat(simd, amount); 2]);
    }
    for &load in request.loads {
        let (curve, load) = (&curves[..curve_rows(bend_count)], f32x16::splat(simd, load));
        curves = &curves[curve.len()..];
        add_product(&mut price, curve[0].load(simd), [load; 2]);
        let [_, knee, spacing, bends @ ..] = curve else { continue };
        let (knee, spacing) = (knee.load(simd), spacing.load(simd));
        let mut past = [load - knee[0], load - knee[1]];
        for bend in bends.iter().take(request.knees) {
            add_product(&mut price, bend.load(simd), [past[0].max(0.0), past[1].max(0.0)]);
            past = [past[0] - spacing[0], past[1] - spacing[1]];
        }
    }
    price
}

#[inline(always)]
fn add_product<S: Simd>(sum: &mut [f32x16<S>; 2], a: [f32x16<S>; 2], b: [f32x16<S>; 2]) {
    *sum = [sum[0] + a[0] * b[0], sum[1] + a[1] * b[1]];
}

/// The least room that `demands` would leave in each bin of a tile.
#[inline(always)]
fn slack<S: Simd>(simd: S, rooms: &[Row], demands: &[f32]) -> [f32x16<S>; 2] {
    let mut slack = [f32x16::splat(simd, 0.0); 2];
    for (room, &demand) in rooms.iter().zip(demands) {
        let room = room.load(simd);
        slack = [slack[0].min(room[0] - demand), slack[1].min(room[1] - demand)];
    }
    slack
}

#[simd]
fn first_with_room<S: Simd>(simd: S, table: &PriceTable, demands: &[f32]) -> Option<usize> {
    for (index, tile) in table.rows.chunks_exact(table.rows_per_tile).enumerate() {
        let [low, high] = slack(simd, &tile[..table.rooms], demands);
        let fits = low.simd_ge(0.0).to_bitmask() | high.simd_ge(0.0).to_bitmask() << 16;
        if fits != 0 {
            return Some(index * TILE + fits.trailing_zeros() as usize);
        }
    }
    None
}
