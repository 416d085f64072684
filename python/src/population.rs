//! Scores a NumPy array of assignments where it lies.

use numpy::ndarray::{ArrayView2, Axis};
use numpy::{Element, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;
use wattpack::Invalid;
use wattpack::formats::{Encoding, Fitness};

use crate::errors::IntoPyErr;
use crate::run::with_pool;

/// About the entries of a population that one thread takes at a time. They fit its cache.
const CHUNK_ENTRIES: usize = 1 << 15;
/// With fewer chunks, waking other threads takes longer than they save.
const MIN_PARALLEL_CHUNKS: usize = 4;

/// An array of any integer type. The package views `int64` as `usize`, which takes no copy.
#[derive(FromPyObject)]
pub enum Population<'py> {
    Native(PyReadonlyArray2<'py, usize>),
    Int32(PyReadonlyArray2<'py, i32>),
    Int16(PyReadonlyArray2<'py, i16>),
    Int8(PyReadonlyArray2<'py, i8>),
    Uint32(PyReadonlyArray2<'py, u32>),
    Uint16(PyReadonlyArray2<'py, u16>),
    Uint8(PyReadonlyArray2<'py, u8>),
}

pub type FitnessArrays<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<f64>>);

impl<'py> Population<'py> {
    /// The objectives and the violations.
    pub fn evaluate(
        &self,
        py: Python<'py>,
        encoding: &dyn Encoding,
    ) -> PyResult<FitnessArrays<'py>> {
        let fitness = match self {
            Self::Native(array) => {
                evaluate_chunks(py, array.as_array(), &|rows, first, fitness| {
                    encoding.evaluate_population(rows, first, fitness)
                })
            }
            Self::Int32(array) => evaluate_narrow(py, encoding, array),
            Self::Int16(array) => evaluate_narrow(py, encoding, array),
            Self::Int8(array) => evaluate_narrow(py, encoding, array),
            Self::Uint32(array) => evaluate_narrow(py, encoding, array),
            Self::Uint16(array) => evaluate_narrow(py, encoding, array),
            Self::Uint8(array) => evaluate_narrow(py, encoding, array),
        }?;
        Ok((
            PyArray1::from_iter(py, fitness.iter().map(|it| it.objective)),
            PyArray1::from_iter(py, fitness.iter().map(|it| it.violation)),
        ))
    }
}

/// Widens the indices one chunk at a time.
fn evaluate_narrow<T: Element + Copy + Into<i64> + Sync>(
    py: Python,
    encoding: &dyn Encoding,
    array: &PyReadonlyArray2<T>,
) -> PyResult<Vec<Fitness>> {
    evaluate_chunks(py, array.as_array(), &|rows, first_row, fitness| {
        encoding.evaluate_population(
            rows.mapv(|bin| bin.into() as usize).view(),
            first_row,
            fitness,
        )
    })
}

type ChunkEvaluator<'a, T> =
    dyn Fn(ArrayView2<T>, usize, &mut [Fitness]) -> Result<(), Invalid> + Sync + 'a;

fn evaluate_chunks<T: Sync>(
    py: Python,
    population: ArrayView2<T>,
    evaluate: &ChunkEvaluator<T>,
) -> PyResult<Vec<Fitness>> {
    let chunk_size = (CHUNK_ENTRIES / population.ncols().max(1)).max(1).next_multiple_of(4);
    let mut fitness = vec![Fitness::default(); population.nrows()];
    let evaluate_chunk = |(index, fitness): (usize, &mut [Fitness])| {
        let first_row = index * chunk_size;
        let rows = population.slice_axis(Axis(0), (first_row..first_row + fitness.len()).into());
        evaluate(rows, first_row, fitness).err()
    };
    let error = py.detach(|| match fitness.len() < MIN_PARALLEL_CHUNKS * chunk_size {
        true => Ok(fitness.chunks_mut(chunk_size).enumerate().find_map(evaluate_chunk)),
        false => with_pool(None, |pool| {
            pool.install(|| {
                fitness.par_chunks_mut(chunk_size).enumerate().find_map_first(evaluate_chunk)
            })
        }),
    })?;
    error.map_or(Ok(fitness), |error| Err(error.into_py_err()))
}
