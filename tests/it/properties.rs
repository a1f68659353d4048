//! The fuzzers' invariants, seeded and quick.

use crate::invariants::{self, SEPARATOR};
use crate::support::project;
use hunkit::generate::Case;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed};
use std::fs;

fn seeds(kind: &str) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = fs::read_dir(project("fuzz/seeds").join(kind))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// A seed with some lines deleted, cut short, given a stray byte, or replaced by lines of other seeds.
fn mutated(kind: &str) -> impl Strategy<Value = Vec<u8>> + use<> {
    let lines = |seed: &[u8]| {
        seed.split_inclusive(|&byte| byte == b'\n')
            .map(Vec::from)
            .collect::<Vec<_>>()
    };
    let pool: Vec<_> = seeds("text").iter().flat_map(|seed| lines(seed)).collect();
    let step = (
        any::<Index>(),
        any::<Index>(),
        0..5,
        select(pool),
        any::<u8>(),
    );
    (select(seeds(kind)), prop::collection::vec(step, 0..4)).prop_map(move |(seed, steps)| {
        let mut lines = lines(&seed);
        for (line, column, action, other, byte) in steps {
            let line = line.get_mut(&mut lines);
            let column = column.index(line.len() + 1);
            match action {
                0 => line.clear(),
                1 => line.truncate(column),
                2 => line.insert(column, byte),
                3 => line.extend(other),
                _ => *line = other,
            }
        }
        lines.concat()
    })
}

fn text(most: usize) -> impl Strategy<Value = Vec<u8>> {
    let pieces = vec![
        &b"a\n"[..],
        b"b\n",
        b"\n",
        b"\r\n",
        b"\r",
        b" ",
        b"+",
        b"-",
        b"-- a\n",
        b"++ b\n",
        b"\xEF\xBB\xBF",
        b"\xFF",
        b"long enough to cross a block",
    ];
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_reply_parses_renders_and_round_trips(reply in prop_oneof![mutated("text"), text(40)]) {
        invariants::parsing(&reply);
        invariants::round_trip(&reply);
    }

    #[test]
    fn fast_paths_equal_plain_ones(reply in prop_oneof![mutated("text"), text(200)]) {
        invariants::fast_paths(&reply);
    }

    #[test]
    fn plans_stay_inside_and_survive_rewriting(flags in any::<u8>(), input in mutated("plan")) {
        prop_assume!(input.contains(&SEPARATOR));
        invariants::planning(&[&[flags], &input[1..]].concat());
    }

    #[test]
    fn diffs_apply_and_reverse(shared in text(12), old in text(12), new in text(12), context in any::<u8>()) {
        invariants::diffing(&[&shared[..], &old, &shared].concat(), &[&shared[..], &new, &shared].concat(), context);
    }

    #[test]
    fn binary_patches_respect_the_cap(data in prop::collection::vec(prop_oneof![0..6_u8, 0x90..0x92_u8], 0..12), is_delta in any::<bool>(), claimed in prop::option::of(0..12_u32), cap in 0..16_u16) {
        invariants::inflating(b"abcd", &data, is_delta, claimed, cap);
    }
}

#[test]
fn generated_cases_give_what_their_generator_expects() {
    (0..600).for_each(|seed| {
        invariants::generated(&Case::from_seed(
            seed,
            invariants::FORMATS[seed as usize % 5],
            true,
        ))
    });
}

#[test]
fn envelopes_and_decoys_change_nothing() {
    (0..150).for_each(invariants::wrapping);
}

#[test]
fn a_repaired_hunk_changes_exactly_its_own_lines() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let bytes = |lengths| prop::collection::vec(any::<u8>(), lengths);
    let inputs = (any::<u8>(), bytes(10..40), any::<u8>(), bytes(3..14));
    let is_mended = |_: &usize| {
        let (flags, lines, start, steps) = inputs.new_tree(&mut runner).unwrap().current();
        invariants::repairing(flags, &lines, start, &steps)
    };
    assert!((0..6000).filter(is_mended).count() > 300);
}

#[test]
fn shrinking_keeps_a_case_true() {
    for seed in 0..12 {
        let case = Case::from_seed(seed, invariants::FORMATS[seed as usize % 5], true);
        case.simpler()
            .for_each(|simpler| invariants::generated(&simpler));
    }
}

/// The seeds include every input that a fuzzer has found a fault with.
#[test]
fn the_seeds_hold_every_invariant() {
    for reply in seeds("text") {
        invariants::parsing(&reply);
        invariants::round_trip(&reply);
        invariants::fast_paths(&reply);
    }
    seeds("plan")
        .iter()
        .for_each(|input| invariants::planning(input));
}
