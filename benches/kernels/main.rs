//! Each SIMD kernel beside the best scalar loop that does its work, and the moves of a search.

mod mapping;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use wattpack::engine::{Move, Problem, Random, Score, State};
use wattpack::kernels::{Curves, Level, first_lowest};
use wattpack::problems::placement::{Placement, PlacementState};

const HOSTS: usize = 4096;
const VMS: usize = 4 * HOSTS;
/// The first VMs, one of each shape, stay unassigned and are priced in turn.
const SHAPES: usize = 10;
const CURVE: [f64; 11] = [45., 85., 102., 120., 136., 150., 163., 181., 205., 238., 272.];

/// Four kinds of host in random order, with curves of 2 or 11 points, and VMs of 1 to 16 cores.
fn fleet(points: usize) -> Placement {
    let mut random = Random::seed_from_u64(1);
    let host = |host: usize| {
        let cpu = [48, 64, 96, 128][random.random_range(0..4)];
        let watts = CURVE.iter().step_by(10 / (points - 1));
        let power: Vec<_> = watts.map(|watts| watts * f64::from(cpu + 30) / 78.0).collect();
        json!({"id": format!("h{host}"), "capacity": {"cpu": cpu, "memory": 3 * cpu}, "power": power})
    };
    let vm = |vm: usize| {
        let (cpu, memory) = (1 << (vm % 5), (2 << (vm % 2)) << (vm % 5));
        json!({"id": format!("v{vm}"), "demand": {"cpu": cpu, "memory": memory}})
    };
    let (hosts, vms): (Vec<_>, Vec<_>) =
        ((0..HOSTS).map(host).collect(), (0..VMS).map(vm).collect());
    Placement::new(&serde_json::from_value(json!({"hosts": hosts, "vms": vms})).unwrap()).unwrap()
}

fn partly_filled(problem: &Placement) -> PlacementState<'_> {
    let (mut state, mut random) = (problem.empty_state(), Random::seed_from_u64(2));
    for item in SHAPES..VMS {
        let to = (0..).map(|_| random.random_range(0..HOSTS)).find(|&to| state.fits(item, to));
        state.apply(Move { item, to: to.unwrap() });
    }
    state
}

/// A host as a scalar loop likes it best: two resources, and all else worked out beforehand.
struct ScalarHost {
    room: [f32; 2],
    load: f32,
    segments_per_unit: f32,
    first: u32,
    /// The watts of a unit of load, if the curve is a line.
    slope: f32,
    /// The watts of switching on.
    fee: f32,
    watts: f32,
}

/// The hosts, and the intercept and slope of each segment of their curves.
fn scalar_hosts(state: &PlacementState) -> (Vec<ScalarHost>, [[f32; 2]; 64]) {
    let (problem, mut table) = (state.problem(), [[0.0; 2]; 64]);
    for (kind, row) in problem.types().iter().zip(table.chunks_mut(16)) {
        for (segment, pair) in kind.curve.points().windows(2).enumerate() {
            let rise = pair[1] - pair[0];
            row[segment..].fill([(pair[0] - rise * segment as f64) as f32, rise as f32]);
        }
    }
    let host = |host: usize| {
        let (kind, used) = (problem.host_type(host), state.used(host));
        let is_on = !state.residents(host).is_empty();
        ScalarHost {
            room: [0, 1].map(|column| (kind.limit[column] - used[column]) as f32),
            load: used[0] as f32,
            segments_per_unit: (kind.utilisation_per_unit * kind.curve.segments() as f64) as f32,
            first: 16 * problem.type_of(host) as u32,
            slope: ((kind.curve.peak() - kind.curve.idle()) * kind.utilisation_per_unit) as f32,
            fee: if is_on { 0.0 } else { kind.curve.idle() as f32 },
            watts: if is_on { kind.watts(&used[..1]) as f32 } else { 0.0 },
        }
    };
    ((0..HOSTS).map(host).collect(), table)
}

#[inline(always)]
fn watts(table: &[[f32; 2]; 64], host: &ScalarHost, load: f32) -> f32 {
    let position = load * host.segments_per_unit;
    // Adding 2^23 rounds to an integer, and is quicker than a saturating cast.
    let segment = (position + 0.5 + 8_388_607.0).to_bits();
    let [intercept, slope] = table[(host.first + segment) as usize % 64];
    intercept + slope * position
}

#[inline(always)]
fn scalar_scan(
    hosts: &[ScalarHost],
    demand: &[i64],
    prices: &mut [f32],
    price: impl Fn(&ScalarHost, f32) -> f32,
) {
    let (cpu, memory) = (demand[0] as f32, demand[1] as f32);
    for (host, out) in hosts.iter().zip(prices) {
        let fits = cpu <= host.room[0] && memory <= host.room[1];
        *out = if fits { price(host, cpu) } else { f32::INFINITY };
    }
}

fn scan(criterion: &mut Criterion) {
    for points in [2, 11] {
        let problem = fleet(points);
        let (mut state, mut prices) = (partly_filled(&problem), vec![0.0; HOSTS]);
        let (hosts, table) = scalar_hosts(&state);
        let mut vms = (0..SHAPES).cycle();
        let mut group = criterion.benchmark_group(format!("scan, {points} points"));
        group.bench_function("simd", |bencher| {
            bencher.iter(|| state.price_bins(vms.next().unwrap(), black_box(&mut prices)));
        });
        group.bench_function("scalar", |bencher| {
            bencher.iter(|| {
                let (demand, out) =
                    (&problem.shape(vms.next().unwrap()).demand, black_box(&mut prices));
                match points {
                    2 => scalar_scan(&hosts, demand, out, |host, cpu| host.fee + host.slope * cpu),
                    _ => scalar_scan(&hosts, demand, out, |host, cpu| {
                        watts(&table, host, host.load + cpu) - host.watts
                    }),
                }
            });
        });
    }
}

fn cheapest(criterion: &mut Criterion) {
    let mut random = Random::seed_from_u64(3);
    let mut prices: Vec<f32> = (0..HOSTS).map(|_| random.random()).collect();
    prices[HOSTS / 2] = -1.0;
    let mut group = criterion.benchmark_group("cheapest");
    group.bench_function("simd", |b| b.iter(|| first_lowest(Level::new(), black_box(&prices))));
    group.bench_function("scalar", |bencher| {
        let lower =
            |best: (usize, f32), next: (usize, f32)| if next.1 < best.1 { next } else { best };
        bencher.iter(|| black_box(&prices).iter().copied().enumerate().reduce(lower));
    });
}

fn power(criterion: &mut Criterion) {
    let problem = fleet(11);
    let (hosts, table) = scalar_hosts(&partly_filled(&problem));
    let mut points = table;
    for (index, [value, rise]) in points.iter_mut().enumerate() {
        *value += *rise * (index % 16) as f32;
    }
    let (mut curves, mut sums) = (Curves::new(&points, HOSTS), vec![0.0; HOSTS]);
    for (bin, host) in hosts.iter().enumerate() {
        curves.set(bin, host.first as usize, 10.0, host.segments_per_unit);
    }
    let loads: Vec<_> = hosts.iter().map(|host| host.load as i32).collect();
    let mut group = criterion.benchmark_group("power");
    group.bench_function("simd", |bencher| {
        bencher.iter(|| curves.add_values(Level::new(), &loads, black_box(&mut sums)));
    });
    group.bench_function("scalar", |bencher| {
        bencher.iter(|| {
            for ((host, &load), sum) in hosts.iter().zip(&loads).zip(black_box(&mut sums)) {
                *sum += watts(&table, host, load as f32);
            }
        });
    });
}

fn population(criterion: &mut Criterion) {
    let (problem, mut random) = (fleet(11), Random::seed_from_u64(4));
    let members = Array2::from_shape_simple_fn((32, VMS), || random.random_range(0..HOSTS));
    let mut scores = [Score::ZERO; 32];
    let mut group = criterion.benchmark_group("population");
    group.bench_function("simd", |bencher| {
        bencher.iter(|| problem.evaluate_all(members.view(), black_box(&mut scores)));
    });
    group.bench_function("scalar", |bencher| {
        let rows = || members.as_slice().unwrap().chunks(VMS);
        bencher.iter(|| rows().map(|member| problem.evaluate(member)).sum::<Score>());
    });
}

fn moves(criterion: &mut Criterion) {
    let (problem, mut random) = (fleet(11), Random::seed_from_u64(5));
    let mut state = partly_filled(&problem);
    let mut shift =
        || Move { item: random.random_range(SHAPES..VMS), to: random.random_range(0..HOSTS) };
    let mut group = criterion.benchmark_group("moves");
    group.throughput(criterion::Throughput::Elements(1));
    group.bench_function("delta", |bencher| bencher.iter(|| state.delta(&[shift()])));
    group.bench_function("apply", |bencher| bencher.iter(|| state.apply(shift())));
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400))
        .sample_size(20)
        .nresamples(2000);
    targets = scan, cheapest, power, population, moves, mapping::mapping
}
criterion_main!(benches);
