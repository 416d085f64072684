//! One run of an outside solver, whose answer is checked and scored here.

use std::path::Path;
use std::process;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::process::{MOST_OUTPUT, Transcript};
use super::suite::Command;
use super::trace::{TracePoint, push_if_better, thinned};
use super::{End, Run, Suite};
use crate::engine::Cancel;
use crate::formats::{Answer, Model};
use crate::io::Source;
use crate::problems::Named;

/// Why an answer does not count.
type Rejection = (End, String);

/// A line of output that holds a feasible answer.
struct ScoredLine {
    objective: f64,
    breakdown: Named<f64>,
    /// The count that the solver reported with it.
    evaluations: Option<u64>,
}

/// Runs `command` on the `instance` file as `run` describes, and fills in the result.
pub(super) fn run(
    run: &mut Run,
    command: &Command,
    instance: &Path,
    model: &dyn Model,
    suite: &Suite,
    cancel: &Cancel,
) {
    let allowed = suite.allowance(run.time_limit.unwrap_or_default());
    let transcript = (command.program.as_ref().map_err(ToString::to_string)).and_then(|program| {
        let mut process = process::Command::new(program);
        process.args(command.arguments.iter().map(|word| filled(word, run, instance)));
        process.current_dir(&suite.folder);
        Transcript::of(process, allowed, cancel).map_err(|error| format!("cannot run it: {error}"))
    });
    let transcript = match transcript {
        Ok(transcript) => transcript,
        Err(message) => return run.message = Some(message),
    };
    run.seconds = transcript.seconds;
    let result = match transcript.status {
        _ if transcript.is_flooded() => {
            Err((End::Failed, format!("it printed more than {} MiB", MOST_OUTPUT >> 20)))
        }
        None => Err((End::Overran, format!("it was stopped after {:.2} s", run.seconds))),
        Some(status) if !status.success() => Err((End::Failed, format!("it ended with {status}"))),
        Some(_) => score(last_line(&transcript.output), model),
    };
    match result {
        Ok(line) => {
            (run.end, run.objective) = (End::Feasible, Some(line.objective));
            run.evaluations = line.evaluations;
            run.set_trace(&build_trace(&transcript, model, &line));
            run.set_breakdown(line.breakdown);
        }
        Err((end, cause)) => {
            let tail = String::from_utf8_lossy(&transcript.error_tail);
            (run.end, run.message) = (end, Some(format!("{cause}\n{tail}").trim_end().to_owned()));
        }
    }
}

fn filled(word: &str, run: &Run, instance: &Path) -> String {
    word.replace("{seed}", &run.seed.to_string())
        .replace("{seconds}", &run.time_limit.unwrap_or_default().to_string())
        .replace("{evaluations}", &run.evaluation_limit.unwrap_or_default().to_string())
        .replace("{threads}", &run.threads.to_string())
        .replace("{instance}", &instance.to_string_lossy())
}

fn last_line(output: &[u8]) -> &[u8] {
    output.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default()
}

fn score(line: &[u8], model: &dyn Model) -> Result<ScoredLine, Rejection> {
    #[derive(Deserialize)]
    struct Reply {
        assignment: Option<IgnoredAny>,
        evaluations: Option<serde_json::Value>,
    }
    let reply = serde_json::from_slice::<Reply>(line).ok();
    if line.is_empty() || reply.as_ref().is_some_and(|reply| reply.assignment.is_none()) {
        return Err((End::Infeasible, "it gave no answer".to_owned()));
    }
    let malformed = |why: String| (End::Failed, format!("its last line is not an answer: {why}"));
    let source = Source::new("the last line", String::from_utf8_lossy(line));
    let answer = Answer::read(&source).map_err(|error| malformed(error.cause))?;
    // The planner that finishes the assignments of built-in solvers serves outside ones too.
    let answer = model.plan_missing_waves(&answer).unwrap_or(answer);
    let audit = model.audit(&answer, None).map_err(|why| malformed(why.to_string()))?;
    let violation = || (End::Infeasible, audit.violations.first().cloned().unwrap_or_default());
    let objective = audit.objective.filter(|_| audit.valid).ok_or_else(violation)?;
    // Some languages print every number as a float. Any other value is no count.
    let count = reply.and_then(|reply| reply.evaluations?.as_f64());
    let evaluations = count.filter(|&count| count >= 0.0).map(|count| count.ceil() as u64);
    Ok(ScoredLine { objective, breakdown: audit.breakdown.figures, evaluations })
}

/// The gains on the way to the `last` answer. They are scored only now, to leave the command
/// the whole processor while it runs.
fn build_trace(transcript: &Transcript, model: &dyn Model, last: &ScoredLine) -> Vec<TracePoint> {
    let mut trace = Vec::new();
    let mut add_point = |seconds: f64, &ScoredLine { objective, evaluations, .. }: &ScoredLine| {
        let seconds = seconds.min(transcript.seconds);
        push_if_better(&mut trace, TracePoint { seconds, evaluations, objective });
    };
    for (seconds, end) in thinned(transcript.arrivals.clone(), |arrival| arrival.0) {
        let earlier = score(last_line(&transcript.output[..end]), model).ok();
        if let Some(earlier) = earlier.filter(|earlier| earlier.objective >= last.objective) {
            add_point(seconds, &earlier);
        }
    }
    add_point(transcript.seconds, last);
    trace
}
