//! The challenge's files: a model and an initial assignment, both of whole numbers.

use std::str::SplitAsciiWhitespace;

/// The highest count, which is that of the challenge, and the highest other number.
const MOST_COUNT: i64 = 50_000;
const MOST_AMOUNT: i64 = u32::MAX as i64;

pub struct Instance {
    /// What a unit over the safety capacity costs, for each resource.
    pub load_weights: Vec<i64>,
    pub machines: Vec<Machine>,
    pub services: Vec<Service>,
    pub processes: Vec<Process>,
    pub balances: Vec<Balance>,
    /// The weights of the three kinds of move cost.
    pub process_weight: i64,
    pub service_weight: i64,
    pub machine_weight: i64,
    pub initial: Vec<usize>,
}

pub struct Machine {
    pub neighbourhood: usize,
    pub location: usize,
    pub capacity: Vec<i64>,
    pub safety: Vec<i64>,
    /// The cost of a move to each machine.
    pub distances: Vec<i64>,
}

pub struct Service {
    /// The fewest locations that its processes may be in.
    pub spread: i64,
    /// The services that must be in every neighbourhood that it is in, and those that need it so.
    pub needs: Vec<usize>,
    pub needed_by: Vec<usize>,
    pub processes: Vec<usize>,
}

pub struct Process {
    pub service: usize,
    pub sizes: Vec<i64>,
    /// Its sizes without the transient resources, which it holds on its first machine in any case.
    pub lasting_sizes: Vec<i64>,
    pub move_cost: i64,
}

/// For each free unit of `first`, a machine should have `target` free units of `second`.
pub struct Balance {
    pub first: usize,
    pub second: usize,
    pub target: i64,
    pub weight: i64,
}

impl Instance {
    pub fn read(model: &str, initial: &str) -> Result<Self, String> {
        let text = |path| std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"));
        Self::parse(Numbers::new(model, &text(model)?), Numbers::new(initial, &text(initial)?))
    }

    pub fn parse(mut model: Numbers, mut initial: Numbers) -> Result<Self, String> {
        let resources = model.list(|model| Ok((model.index(2)? == 1, model.amount()?)))?;
        let (width, count) = (resources.len(), model.count()?);
        let machines = model.repeat(count, |model| {
            Ok(Machine {
                neighbourhood: model.index(count)?,
                location: model.index(count)?,
                capacity: model.repeat(width, Numbers::amount)?,
                safety: model.repeat(width, Numbers::amount)?,
                distances: model.repeat(count, Numbers::amount)?,
            })
        })?;
        let count = model.count()?;
        let mut services = model.repeat(count, |model| {
            let (spread, mut needs) = (model.amount()?, model.list(|model| model.index(count))?);
            needs.sort_unstable();
            needs.dedup();
            Ok(Service { spread, needs, needed_by: Vec::new(), processes: Vec::new() })
        })?;
        for service in 0..count {
            services[service].needs.retain(|&needed| needed != service);
            services[service]
                .needs
                .clone()
                .into_iter()
                .for_each(|at| services[at].needed_by.push(service));
        }
        let processes = model.list(|model| {
            let (service, sizes) = (model.index(count)?, model.repeat(width, Numbers::amount)?);
            let lasting = |(&size, &(transient, _))| if transient { 0 } else { size };
            let lasting_sizes = sizes.iter().zip(&resources).map(lasting).collect();
            Ok(Process { service, sizes, lasting_sizes, move_cost: model.amount()? })
        })?;
        processes.iter().enumerate().for_each(|(at, own)| services[own.service].processes.push(at));
        let balances = model.list(|model| {
            let (first, second) = (model.index(width)?, model.index(width)?);
            Ok(Balance { first, second, target: model.amount()?, weight: model.amount()? })
        })?;
        Ok(Self {
            load_weights: resources.iter().map(|resource| resource.1).collect(),
            process_weight: model.amount()?,
            service_weight: model.amount()?,
            machine_weight: model.amount()?,
            initial: initial.repeat(processes.len(), |initial| initial.index(machines.len()))?,
            machines,
            services,
            processes,
            balances,
        })
    }
}

/// The numbers of a file, one after another.
pub struct Numbers<'a> {
    name: &'a str,
    words: SplitAsciiWhitespace<'a>,
    read: usize,
}

type Read<T> = Result<T, String>;

impl<'a> Numbers<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, words: text.trim_start_matches('\u{feff}').split_ascii_whitespace(), read: 0 }
    }

    fn up_to(&mut self, most: i64) -> Read<i64> {
        self.read += 1;
        let word = self.words.next();
        word.and_then(|word| word.parse().ok())
            .filter(|number| (0..=most).contains(number))
            .ok_or_else(|| {
                let (name, place, word) = (self.name, self.read, word.unwrap_or("missing"));
                format!("{name}: number {place} is {word}; give a whole number from 0 to {most}")
            })
    }

    fn amount(&mut self) -> Read<i64> {
        self.up_to(MOST_AMOUNT)
    }

    fn count(&mut self) -> Read<usize> {
        Ok(self.up_to(MOST_COUNT)? as usize)
    }

    fn index(&mut self, count: usize) -> Read<usize> {
        Ok(self.up_to(count as i64 - 1)? as usize)
    }

    fn repeat<T>(
        &mut self,
        count: usize,
        mut one: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        (0..count).map(|_| one(self)).collect()
    }

    fn list<T>(&mut self, one: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let count = self.count()?;
        self.repeat(count, one)
    }
}
