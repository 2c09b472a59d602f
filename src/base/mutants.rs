//! Seeded random mutations of valid input, for fuzzing the parsers in tests.

const PIECES: &str = "\n|\r\n|\r|\0|\t|é|—|\u{feff}|\u{a0}|\u{202e}|😀|İ|\\|\"|'|`|```|---\n|#|### |<|>|</|<!--|-->|&#x|{|}|(|)|[|]|\
    /*|*/|//|:|=|,|..|*|**|-|AC-|AC-1|01-01/|T1|0|-1|99999999999999999999|not ok |ok |    |===|\u{1b}[|null|r#\"|<?php|$";

/// Yields samples with a few random cuts, copies and insertions. `CADENCE_TEST_MUTANTS` sets how many, for a
/// longer search.
pub fn of(samples: &[&str]) -> impl Iterator<Item = String> {
    let count = std::env::var("CADENCE_TEST_MUTANTS").map_or(150, |count| count.parse().unwrap());
    let pieces: Vec<_> = PIECES.split('|').collect();
    (0..count).map(move |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = samples[random.usize(..samples.len())].to_owned();
        for _ in 0..random.usize(1..12) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let reach = [2, 12, 200][random.usize(..3)];
            let end = text.floor_char_boundary(start + random.usize(..reach));
            match random.u8(..8) {
                0 => text.replace_range(start..end, ""),
                1 => {
                    let copy = text[start..end].to_owned();
                    text.insert_str(text.floor_char_boundary(random.usize(..=text.len())), &copy);
                }
                2 if random.bool() => text.truncate(end),
                3 => text.replace_range(start..end, pieces[random.usize(..pieces.len())]),
                _ => text.insert_str(start, pieces[random.usize(..pieces.len())]),
            }
        }
        text
    })
}
