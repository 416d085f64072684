//! The general Petri net, against closed forms.

use wattpack::simulation::petri::{Exact, Net, NetError, Simulation, Transition, exact, simulate};

/// Independent queues of one server, each with its arrival rate, service rate and room.
fn queues(all: &[(f64, f64, u32)]) -> (Net, Vec<usize>) {
    let mut net = Net::default();
    let add = |&(arrival, service, room): &(f64, f64, u32)| {
        let (free, jobs) = (net.place("free", room), net.place("jobs", 0));
        net.add(Transition::timed("arrive", move |_| arrival).input(free, 1).output(jobs, 1));
        net.add(Transition::timed("serve", move |_| service).input(jobs, 1).output(free, 1));
        net.measure(move |marking| f64::from(marking[jobs]))
    };
    let measures = all.iter().map(add).collect();
    (net, measures)
}

#[track_caller]
fn assert_closed_form(all: &[(f64, f64, u32)]) {
    let (net, measures) = queues(all);
    let solution = exact(&net, &Exact::default()).unwrap();
    for (&(arrival, service, room), measure) in all.iter().zip(measures) {
        let weights =
            (0..=room).map(|jobs| (f64::from(jobs), (arrival / service).powi(jobs as i32)));
        let (jobs, total) =
            weights.fold((0.0, 0.0), |sum, (jobs, w)| (sum.0 + jobs * w, sum.1 + w));
        let found = solution.steady[measure].mean;
        assert!((found - jobs / total).abs() < 1e-7 * found, "{found} for {}", jobs / total);
    }
}

#[test]
fn a_long_queue_matches_its_closed_form_at_any_load() {
    [0.5, 1.0, 1.01].into_iter().for_each(|load| assert_closed_form(&[(load, 1.0, 20_000)]));
}

#[test]
fn a_chain_too_wide_for_elimination_converges_though_it_is_stiff_and_mixes_slowly() {
    assert_closed_form(&[(1.0, 1.0, 30), (900.0, 1000.0, 30), (0.012, 0.01, 30)]);
}

#[test]
fn a_loop_of_immediate_transitions_is_left_by_its_weights() {
    let mut net = Net::default();
    let [rest, choose, retry, work] = [1, 0, 0, 0].map(|tokens| net.place("place", tokens));
    net.add(Transition::timed("wake", |_| 1.0).input(rest, 1).output(choose, 1));
    for (from, to) in [(choose, work), (choose, retry), (retry, choose), (retry, rest)] {
        net.add(Transition::immediate("switch", 0, |_| 1.0).input(from, 1).output(to, 1));
    }
    net.add(Transition::timed("end", |_| 1.0).input(work, 1).output(rest, 1));
    let busy = net.measure(move |marking| f64::from(marking[work]));
    // Two wakings in three lead to work.
    assert!((exact(&net, &Exact::default()).unwrap().steady[busy].mean - 0.4).abs() < 1e-12);
}

#[test]
fn too_many_states_are_refused() {
    let settings = Exact { max_states: 100, ..Exact::default() };
    let error = exact(&queues(&[(1.0, 1.0, 1_000)]).0, &settings).unwrap_err();
    assert!(matches!(error, NetError::TooManyStates { .. }) && error.suggests_simulation());
}

#[test]
fn a_simulation_matches_the_exact_method_whether_or_not_it_is_told_what_transitions_read() {
    let play = |is_told: bool| {
        let mut net = Net::default();
        let (jobs, waiting, done) = (net.place("jobs", 4), net.place("waiting", 0), net.sum());
        let told = |it: Transition, reads: &[_]| if is_told { it.reading(reads) } else { it };
        net.add(told(Transition::timed("come", |_| 3.0), &[]).input(jobs, 1).output(waiting, 1));
        for speed in [1.0, 2.0, 3.0] {
            let busy = net.place("busy", 0);
            let start = Transition::immediate("start", 0, move |_| speed);
            let start = told(start.guard(move |marking| marking[busy] == 0), &[busy]);
            net.add(start.input(waiting, 1).output(busy, 1));
            let end = told(Transition::timed("end", move |_| speed), &[busy]);
            let end = net.add(end.input(busy, 1).output(jobs, 1));
            net.charge(done, end, speed);
            let load = net.sum();
            net.term(load, &[busy], move |marking| f64::from(marking[busy]));
        }
        let (times, cancel) = Default::default();
        let runs =
            Simulation { times, replications: 4, horizon: 4e3, warm_up: 9.0, seed: 1, cancel };
        (simulate(&net, &runs).unwrap().steady, exact(&net, &Exact::default()).unwrap().steady)
    };
    for (simulated, exact) in [play(false), play(true)] {
        assert!(simulated.iter().zip(&exact).all(|(a, b)| (a.mean / b.mean - 1.0).abs() < 0.03));
    }
}
