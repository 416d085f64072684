/// The sum of `draws`, each a start, an end and the watts between them, as seconds and the watts
/// from then on. It ends with 0 W.
pub fn power_over_time(draws: impl IntoIterator<Item = (f64, f64, f64)>) -> Vec<(f64, f64)> {
    let changes = draws.into_iter().flat_map(|(from, to, watts)| [(from, watts), (to, -watts)]);
    let mut changes: Vec<_> = changes.collect();
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut steps, mut watts) = (Vec::new(), 0.0);
    for moment in changes.chunk_by(|a, b| a.0 == b.0) {
        watts += moment.iter().map(|change| change.1).sum::<f64>();
        steps.push((moment[0].0, watts));
    }
    steps.last_mut().into_iter().for_each(|last| last.1 = 0.0);
    steps.dedup_by_key(|step| step.1);
    steps
}
