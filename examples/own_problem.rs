//! A problem of one's own, from a score alone: seat guests at tables, friends together.

use std::error::Error;

use wattpack::{Budget, Custom, Placed, Score, solve, verify};

const GUESTS: [&str; 9] = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy"];
const TABLES: usize = 3;
const SEATS: i64 = 3;
/// Two guests, and how much they mind sitting apart.
const FRIENDS: [(usize, usize, i64); 8] =
    [(0, 4, 5), (4, 8, 3), (1, 5, 4), (5, 6, 4), (2, 3, 2), (3, 7, 6), (0, 1, 1), (7, 8, 2)];

/// Searches also ask about seatings that are half done, so only the `seated` guests count.
fn evaluate(seated: Placed) -> Score {
    let mut taken = [0; TABLES];
    seated.iter().for_each(|(_, table)| taken[table] += 1);
    let standing: i64 = taken.iter().map(|taken| (taken - SEATS).max(0)).sum();
    let regret = |&(a, b, minds)| (seated.bin(a)? != seated.bin(b)?).then_some(minds);
    Score { violation: standing * Score::BREACH, cost: FRIENDS.iter().filter_map(regret).sum() }
}

fn main() -> Result<(), Box<dyn Error>> {
    let problem = Custom::new(GUESTS.len(), TABLES, evaluate);
    verify(&problem, 1)?;
    let outcome = solve(&problem, "auto", Budget::evaluations(50_000))?;

    let tables = outcome.answer().ok_or("no seating was found")?;
    for (guest, table) in GUESTS.iter().zip(tables) {
        println!("{guest} sits at table {}", table + 1);
    }
    println!("Regret: {}", outcome.objective().unwrap_or_default());
    Ok(())
}
