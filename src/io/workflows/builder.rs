//! Turns tasks that read and write files, as workflow systems record them, into a workflow.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::io::GIB;
use crate::problems::mapping::{Edge, Task, Workload};
use crate::problems::{Invalid, counted, limits};

/// A workflow that is being read. Tasks and files are numbered as they come.
#[derive(Default)]
pub(super) struct WorkflowBuilder<'a> {
    jobs: Vec<Job<'a>>,
    job_numbers: FxHashMap<Cow<'a, str>, usize>,
    files: Vec<File>,
    file_numbers: FxHashMap<Cow<'a, str>, usize>,
    negative_times: usize,
    negative_sizes: usize,
    /// The edges that only a file implies.
    implied_edge_count: usize,
    /// The inputs that several tasks write, of which none is a parent of the reader.
    unordered_input_count: usize,
}

#[derive(Default)]
struct File {
    /// The tasks that write it, in order, and the bytes that each gives it.
    writers: SmallVec<[(usize, Option<f64>); 1]>,
    /// The bytes that a reader or a catalog entry gives it, for a writer that gives none.
    default_bytes: Option<f64>,
}

struct Job<'a> {
    id: Cow<'a, str>,
    seconds: f64,
    inputs: Vec<usize>,
    parents: Vec<usize>,
}

impl<'a> WorkflowBuilder<'a> {
    /// A run time, raised to 0 if it is below.
    pub fn seconds(&mut self, seconds: f64) -> Result<f64, Invalid> {
        clamped(seconds, &mut self.negative_times)
    }

    /// A size, raised to 0 if it is below.
    pub fn bytes(&mut self, bytes: f64) -> Result<f64, Invalid> {
        clamped(bytes, &mut self.negative_sizes)
    }

    /// Adds a task and gives its number. Its files must follow before the next task.
    pub fn add(&mut self, id: Cow<'a, str>, seconds: f64) -> Result<usize, Invalid> {
        let number = self.jobs.len();
        Invalid::unless_within(number + 1, limits::ITEMS, "tasks")?;
        if self.job_numbers.insert(id.clone(), number).is_some() {
            return Err(Invalid::new(format!("two tasks are called `{id}`"), "rename one"));
        }
        self.jobs.push(Job { id, seconds, inputs: Vec::new(), parents: Vec::new() });
        Ok(number)
    }

    /// Replaces the run time of `task`.
    pub fn set_seconds(&mut self, task: usize, seconds: f64) {
        self.jobs[task].seconds = seconds;
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// The number of the task `id`.
    pub fn find(&self, id: &str) -> Result<usize, Invalid> {
        let unknown = || Invalid::unknown("task", id, self.jobs.iter().map(|job| &*job.id));
        self.job_numbers.get(id).copied().ok_or_else(unknown)
    }

    /// Takes in a file by its `link`, the word that says what `task` does with it.
    pub fn uses(
        &mut self,
        task: usize,
        file: Cow<'a, str>,
        link: &str,
        bytes: Option<f64>,
    ) -> Result<(), Invalid> {
        let is = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(link));
        let (reads, writes) = (is(["input", "inout"]), is(["output", "inout"]));
        if !(reads || writes || is(["none", "checkpoint"])) {
            return Err(Invalid::new(format!("unknown link `{link}`"), "give `input` or `output`"));
        }
        if reads {
            self.set_default_size(file.clone(), bytes);
            self.reads(task, file.clone());
        }
        if writes {
            self.writes(task, file, bytes);
        }
        Ok(())
    }

    pub fn reads(&mut self, task: usize, file: Cow<'a, str>) {
        let file = self.file(file);
        self.jobs[task].inputs.push(file);
    }

    pub fn writes(&mut self, task: usize, file: Cow<'a, str>, bytes: Option<f64>) {
        let file = self.file(file);
        let writers = &mut self.files[file].writers;
        if writers.last().is_none_or(|&(last, _)| last != task) {
            writers.push((task, bytes));
        }
    }

    /// Sets the size of `file` for writers that give none. The first size counts.
    pub fn set_default_size(&mut self, file: Cow<'a, str>, bytes: Option<f64>) {
        let file = self.file(file);
        self.files[file].default_bytes = self.files[file].default_bytes.or(bytes);
    }

    /// Makes each task wait for the only writer of each of its inputs. Call it after all `link`s.
    pub fn link_data_dependencies(&mut self) {
        self.sort_inputs_and_parents();
        for task in 0..self.jobs.len() {
            let Job { inputs, parents, .. } = &self.jobs[task];
            let is_parent = |writer: &usize| parents.binary_search(writer).is_ok();
            let mut implied = Vec::new();
            for file in inputs {
                match &self.files[*file].writers[..] {
                    [] => {}
                    // A task that also reads the file only updates it: the file exists before.
                    [(writer, _)] if self.jobs[*writer].inputs.binary_search(file).is_ok() => {}
                    [(writer, _)] => implied.extend(Some(*writer).filter(|it| !is_parent(it))),
                    writers => {
                        let writes = |it: &usize| writers.binary_search_by_key(it, |w| w.0).is_ok();
                        self.unordered_input_count +=
                            usize::from(!writes(&task) && !parents.iter().any(writes));
                    }
                }
            }
            implied.sort_unstable();
            implied.dedup();
            self.implied_edge_count += implied.len();
            self.jobs[task].parents.extend(implied);
        }
    }

    /// Makes `child` wait for `parent`. Saying so twice changes nothing.
    pub fn link(&mut self, parent: usize, child: usize) {
        self.jobs[child].parents.push(parent);
    }

    /// Returns the workload, without VMs, and notes on the values that were corrected.
    pub fn finish(mut self) -> (Workload, Vec<String>) {
        self.sort_inputs_and_parents();
        let task = |job: &Job| Task {
            id: job.id.to_string(),
            length: Some(job.seconds),
            ..Task::default()
        };
        let workload = Workload {
            tasks: self.jobs.iter().map(task).collect(),
            edges: self.jobs.iter().flat_map(|job| self.edges_into(job)).collect(),
            ..Workload::default()
        };
        let unsized_files = self.files.iter().filter(|file| file.default_bytes.is_none());
        let missing_sizes =
            unsized_files.flat_map(|file| &file.writers).filter(|it| it.1.is_none());
        let repairs = [
            (self.negative_times, "negative run time", "taken as 0"),
            (self.negative_sizes, "negative file size", "taken as 0"),
            (missing_sizes.count(), "missing file size", "taken as 0"),
            (self.implied_edge_count, "edge", "added from the writer of a file to its reader"),
            (self.unordered_input_count, "input", "with several writers and no edge from any"),
        ];
        let notes = (repairs.into_iter().filter(|&(count, ..)| count > 0))
            .map(|(count, what, outcome)| format!("{} {outcome}", counted(count, what)));
        (workload, notes.collect())
    }

    fn sort_inputs_and_parents(&mut self) {
        for list in self.jobs.iter_mut().flat_map(|job| [&mut job.inputs, &mut job.parents]) {
            list.sort_unstable();
            list.dedup();
        }
    }

    fn file(&mut self, name: Cow<'a, str>) -> usize {
        *self.file_numbers.entry(name).or_insert_with(|| {
            self.files.push(File::default());
            self.files.len() - 1
        })
    }

    /// An edge from each parent, with the files that the parent writes and `job` reads.
    fn edges_into(&self, job: &Job) -> impl Iterator<Item = Edge> {
        let mut bytes = vec![0.0; job.parents.len()];
        for File { writers, default_bytes } in job.inputs.iter().map(|&file| &self.files[file]) {
            let get_bytes = |size: Option<f64>| size.or(*default_bytes).unwrap_or(0.0);
            // Thousands of tasks may write one name, or feed one task: walk the shorter list.
            if writers.len() <= job.parents.len() {
                for (writer, size) in writers {
                    if let Ok(at) = job.parents.binary_search(writer) {
                        bytes[at] += get_bytes(*size);
                    }
                }
            } else {
                for (parent, bytes) in job.parents.iter().zip(&mut bytes) {
                    let found = writers.binary_search_by_key(parent, |&(writer, _)| writer);
                    *bytes += found.map_or(0.0, |at| get_bytes(writers[at].1));
                }
            }
        }
        job.parents.iter().zip(bytes).map(|(&parent, bytes)| Edge {
            from: self.jobs[parent].id.to_string(),
            to: job.id.to_string(),
            data: bytes / GIB,
        })
    }
}

fn clamped(value: f64, count: &mut usize) -> Result<f64, Invalid> {
    if value < 0.0 {
        *count += 1;
        return Ok(0.0);
    }
    Invalid::unless_quantity(value).map(|()| value)
}
