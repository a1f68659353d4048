//! JSON, TOML and YAML. Their outlines hold only what is wrong.

use super::fault_at;
use crate::outline::{Fault, Outline};
use foldhash::HashSet;
use saphyr_parser::{Event, ScalarStyle};

fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{FEFF}')
}

fn with_error(error: Option<Fault>) -> Option<Outline> {
    Some(Outline {
        error,
        ..Outline::default()
    })
}

/// A comment is only a lapse, so a file that had one is held to the looser rules.
pub(in crate::outline) fn json(text: &str) -> Option<Outline> {
    let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(without_bom(text)) else {
        return with_error(None);
    };
    let why = error.to_string();
    let why = why
        .rsplit_once(" at line ")
        .map_or(&*why, |(why, _)| why)
        .into();
    Some(Outline {
        lapse: Some(Fault {
            line: Some(error.line()),
            why,
        }),
        ..json_with_comments(text)?
    })
}

pub(in crate::outline) fn json_with_comments(text: &str) -> Option<Outline> {
    let options = jsonc_parser::ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_non_finite_numbers: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    let text = without_bom(text);
    let error = jsonc_parser::parse_to_ast(text, &Default::default(), &options).err();
    with_error(error.map(|error| fault_at(text, error.range().start, error.kind())))
}

pub(in crate::outline) fn toml(text: &str) -> Option<Outline> {
    let error = toml::de::DeTable::parse(text).err();
    with_error(error.map(|error| {
        fault_at(
            text,
            error.span().map_or(0, |span| span.start),
            error.message(),
        )
    }))
}

/// A key that stands twice in one mapping is a lapse: most readers keep only the last.
pub(in crate::outline) fn yaml(text: &str) -> Option<Outline> {
    // For each open collection: a mapping's keys, and how many nodes it has had.
    let mut open: Vec<(Option<HashSet<_>>, usize)> = Vec::new();
    let mut lapse = None;
    for event in saphyr_parser::Parser::new_from_str(without_bom(text)) {
        let (event, span) = match event {
            Ok(event) => event,
            Err(error) => {
                return with_error(Some(Fault {
                    line: Some(error.marker().line()),
                    why: error.info().into(),
                }));
            }
        };
        if matches!(event, Event::MappingEnd | Event::SequenceEnd) {
            open.pop();
            continue;
        }
        if let Some((keys, nodes)) = open.last_mut() {
            *nodes += 1;
            // `<<` merges, and `1` is not `"1"`.
            if let (Some(keys), 1, Event::Scalar(key, style, ..)) = (keys, *nodes % 2, &event)
                && key != "<<"
                && !keys.insert((
                    key.to_string(),
                    *style == ScalarStyle::Plain && key.parse::<f64>().is_ok(),
                ))
            {
                let why = format!("the key `{key}` stands twice in one mapping");
                lapse.get_or_insert(Fault {
                    line: Some(span.start.line()),
                    why,
                });
            }
        }
        match event {
            Event::MappingStart(..) => open.push((Some(HashSet::default()), 0)),
            Event::SequenceStart(..) => open.push((None, 0)),
            _ => {}
        }
    }
    Some(Outline {
        lapse,
        ..Outline::default()
    })
}
