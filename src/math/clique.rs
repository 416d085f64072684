//! Maximum clique by branch and bound on bitsets, with a greedy colouring as the bound (San Segundo
//! and others 2011).

use smallvec::SmallVec;

use crate::engine::{Effort, Meter};

const WORD_BITS: usize = u64::BITS as usize;
/// The number of vertices from which a clique is first built greedily.
const GREEDY_START_COUNT: usize = 64;
/// The word operations that one step of a meter stands for.
const WORDS_PER_STEP: usize = 12;

/// An undirected graph as an adjacency matrix. Vertices of high degree should come first.
pub(crate) struct BitGraph {
    vertex_count: usize,
    word_count: usize,
    rows: Vec<u64>,
}

impl BitGraph {
    pub fn new(vertex_count: usize) -> Self {
        let word_count = vertex_count.div_ceil(WORD_BITS);
        Self { vertex_count, word_count, rows: vec![0; vertex_count * word_count] }
    }

    /// Makes each of `targets` a neighbour of each of `sources`, but not of itself. The caller also
    /// adds the reverse edges. Returns the steps taken.
    pub fn add_edges(&mut self, sources: &[usize], targets: &[usize]) -> Effort {
        let mut mask = SmallVec::<[u64; 16]>::from_elem(0, self.word_count);
        for &target in targets {
            mask[target / WORD_BITS] |= 1 << (target % WORD_BITS);
        }
        for &source in sources {
            let row = &mut self.rows[source * self.word_count..][..self.word_count];
            row.iter_mut().zip(&mask).for_each(|(word, mask)| *word |= mask);
            remove_vertex(row, source);
        }
        (1 + (targets.len() + sources.len() * self.word_count) / WORDS_PER_STEP) as Effort
    }

    /// The largest clique that is found before `meter` runs out, if it has more than `min_size`
    /// vertices. Otherwise it is empty.
    pub fn find_clique(&self, min_size: usize, meter: &mut Meter) -> Vec<usize> {
        let mut vertices = vec![0; self.word_count];
        for vertex in 0..self.vertex_count {
            vertices[vertex / WORD_BITS] |= 1 << (vertex % WORD_BITS);
        }
        let mut search =
            CliqueSearch { graph: self, meter, clique: Vec::new(), best: Vec::new(), min_size };
        for vertex in 0..self.vertex_count.min(GREEDY_START_COUNT) {
            search.extend_greedily(vertex);
        }
        search.expand(vertices);
        search.best
    }

    fn get_neighbours(&self, vertex: usize) -> &[u64] {
        &self.rows[vertex * self.word_count..][..self.word_count]
    }
}

struct CliqueSearch<'a> {
    graph: &'a BitGraph,
    meter: &'a mut Meter,
    clique: Vec<usize>,
    best: Vec<usize>,
    /// The size that a clique must exceed to replace `best`.
    min_size: usize,
}

impl CliqueSearch<'_> {
    fn extend_greedily(&mut self, first: usize) {
        if !self.meter.spend(1) {
            return;
        }
        let mut candidates = self.graph.get_neighbours(first).to_vec();
        self.clique.push(first);
        while let Some(vertex) = find_first_vertex(&candidates) {
            self.clique.push(vertex);
            intersect(&mut candidates, self.graph.get_neighbours(vertex));
        }
        self.spend_on_rows(self.clique.len());
        self.update_best();
        self.clique.clear();
    }

    /// Extends the clique by `candidates` in every way that could beat the best. Returns whether the
    /// meter still runs.
    fn expand(&mut self, mut candidates: Vec<u64>) -> bool {
        self.update_best();
        let coloured = self.colour_greedily(&candidates);
        if !self.spend_on_rows(coloured.len()) {
            return false;
        }
        for (vertex, colour) in coloured.into_iter().rev() {
            if self.clique.len() + colour <= self.min_size {
                break;
            }
            remove_vertex(&mut candidates, vertex);
            let mut neighbours = candidates.clone();
            intersect(&mut neighbours, self.graph.get_neighbours(vertex));
            self.clique.push(vertex);
            if !self.expand(neighbours) {
                return false;
            }
            self.clique.pop();
        }
        true
    }

    /// The `vertices` by ascending colour, each with its colour, which counts from 1.
    fn colour_greedily(&self, vertices: &[u64]) -> Vec<(usize, usize)> {
        let mut uncoloured = vertices.to_vec();
        let mut available = uncoloured.clone();
        let mut coloured =
            Vec::with_capacity(vertices.iter().map(|word| word.count_ones() as usize).sum());
        let mut colour = 0;
        while find_first_vertex(&uncoloured).is_some() {
            colour += 1;
            available.copy_from_slice(&uncoloured);
            while let Some(vertex) = find_first_vertex(&available) {
                coloured.push((vertex, colour));
                remove_vertex(&mut uncoloured, vertex);
                remove_vertex(&mut available, vertex);
                let neighbours = self.graph.get_neighbours(vertex);
                available.iter_mut().zip(neighbours).for_each(|(word, mask)| *word &= !mask);
            }
        }
        coloured
    }

    fn update_best(&mut self) {
        if self.clique.len() > self.min_size {
            self.min_size = self.clique.len();
            self.best.clone_from(&self.clique);
        }
    }

    fn spend_on_rows(&mut self, row_count: usize) -> bool {
        self.meter.spend((4 + row_count * (4 + self.graph.word_count) / WORDS_PER_STEP) as Effort)
    }
}

fn find_first_vertex(set: &[u64]) -> Option<usize> {
    let index = set.iter().position(|&word| word != 0)?;
    Some(index * WORD_BITS + set[index].trailing_zeros() as usize)
}

fn remove_vertex(set: &mut [u64], vertex: usize) {
    set[vertex / WORD_BITS] &= !(1 << (vertex % WORD_BITS));
}

fn intersect(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, mask)| *word &= mask);
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::engine::Random;

    #[test]
    fn the_clique_equals_brute_force_on_small_graphs() {
        const VERTEX_COUNT: usize = 12;
        // The vertices are spaced out, so that they lie in several words.
        const SPACING: usize = 13;
        for seed in 0..60 {
            let mut random = Random::seed_from_u64(seed);
            let density = random.random_range(0.1..0.95);
            let mut graph = BitGraph::new(VERTEX_COUNT * SPACING);
            let mut masks: [usize; VERTEX_COUNT] = std::array::from_fn(|vertex| 1 << vertex);
            for (a, b) in (0..VERTEX_COUNT).flat_map(|a| (0..a).map(move |b| (a, b))) {
                if random.random_bool(density) {
                    let ends = [a * SPACING, b * SPACING];
                    graph.add_edges(&ends, &ends);
                    masks[a] |= 1 << b;
                    masks[b] |= 1 << a;
                }
            }
            let is_clique =
                |set: &usize| (0..VERTEX_COUNT).all(|v| set >> v & 1 == 0 || set & !masks[v] == 0);
            let cliques = (0..1 << VERTEX_COUNT).filter(is_clique);
            let expected = cliques.map(usize::count_ones).max().unwrap() as usize;
            let clique = graph.find_clique(0, &mut Meter::counting(1_000_000));
            assert_eq!(clique.len(), expected, "seed {seed}");
            assert!(is_clique(&clique.iter().map(|vertex| 1 << (vertex / SPACING)).sum()));
            assert!(graph.find_clique(expected, &mut Meter::counting(1_000_000)).is_empty());
        }
    }
}
