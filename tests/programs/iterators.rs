// Much inlined Rust: iterators, closures and collections.
use std::collections::{BTreeMap, HashMap};

fn main() {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in std::env::args().flat_map(|a| a.split('/').map(String::from).collect::<Vec<_>>()) {
        *counts.entry(word).or_default() += 1;
    }
    let by_count: BTreeMap<_, _> = counts.iter().map(|(word, count)| (count, word)).collect();
    let mut words: Vec<_> = counts.keys().collect();
    words.sort_by_key(|word| word.len());
    println!("{by_count:?} {words:?}");
}
