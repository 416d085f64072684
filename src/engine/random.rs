/// The random stream of a search.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;
