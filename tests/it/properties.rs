//! The fuzzers' invariants, seeded and quick.

use crate::invariants::{self, SEPARATOR};
use crate::support::project;
use hunkit::generate::Case;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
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

/// Runs `check` on seeded inputs. It says whether an input reached the part that matters, and `floor` of them must.
fn hold<S: Strategy>(cases: usize, floor: usize, inputs: S, check: impl Fn(S::Value) -> bool) {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let reached = (0..cases)
        .filter(|_| check(inputs.new_tree(&mut runner).unwrap().current()))
        .count();
    assert!(
        reached >= floor,
        "only {reached} of {cases} inputs reached the check"
    );
}

fn bytes(lengths: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), lengths)
}

fn is_valid(reply: &[u8]) -> bool {
    hunkit::parse(reply, &Default::default()).is_valid()
}

#[test]
fn any_reply_parses_renders_and_round_trips() {
    hold(1500, 200, prop_oneof![mutated("text"), text(40)], |reply| {
        invariants::parsing(&reply);
        invariants::round_trip(&reply);
        is_valid(&reply)
    });
}

#[test]
fn fast_paths_equal_plain_ones() {
    hold(
        1500,
        200,
        prop_oneof![mutated("text"), text(200)],
        |reply| {
            invariants::fast_paths(&reply);
            is_valid(&reply)
        },
    );
}

#[test]
fn plans_stay_inside_and_survive_rewriting() {
    hold(
        1500,
        400,
        (any::<u8>(), mutated("plan")),
        |(flags, input)| {
            let patch = input.splitn(2, |&byte| byte == SEPARATOR).nth(1);
            patch
                .inspect(|_| invariants::planning(&[&[flags], &input[1..]].concat()))
                .is_some_and(is_valid)
        },
    );
}

#[test]
fn diffs_apply_and_reverse() {
    hold(
        1500,
        1400,
        (text(12), text(12), text(12), any::<u8>()),
        |(shared, old, new, context)| {
            invariants::diffing(
                &[&shared[..], &old, &shared].concat(),
                &[&shared[..], &new, &shared].concat(),
                context,
            );
            old != new
        },
    );
}

#[test]
fn binary_patches_respect_the_cap() {
    let data = prop::collection::vec(prop_oneof![0..6_u8, 0x90..0x92_u8], 0..12);
    hold(
        1500,
        300,
        (data, any::<bool>(), prop::option::of(0..12_u32), 0..16_u16),
        |(data, is_delta, claimed, cap)| {
            invariants::inflating(b"abcd", &data, is_delta, claimed, cap);
            data.len() > usize::from(cap)
        },
    );
}

#[test]
fn several_edits_all_apply_or_the_reply_is_refused() {
    hold(20_000, 3000, bytes(40..41), |choices| {
        invariants::mixing(&choices)
    });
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
    let inputs = (any::<u8>(), bytes(10..40), any::<u8>(), bytes(3..14));
    hold(6000, 300, inputs, |(flags, lines, start, steps)| {
        invariants::repairing(flags, &lines, start, &steps)
    });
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
