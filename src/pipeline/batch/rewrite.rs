//! A row with another patch, and every other byte as it was.

use crate::patch::Text;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

fn child<'j>(json: &'j [u8], key: &str) -> Option<&'j [u8]> {
    let value = match serde_json::from_slice::<BTreeMap<String, &RawValue>>(json) {
        Ok(object) => *object.get(key)?,
        Err(_) => *serde_json::from_slice::<Vec<&RawValue>>(json)
            .ok()?
            .get(key.parse::<usize>().ok()?)?,
    };
    Some(value.get().as_bytes())
}

fn find<'j>(line: &'j [u8], field: Option<&str>) -> Option<&'j [u8]> {
    let Some(field) = field else {
        return child(line, "model_patch").or_else(|| child(line, "patch"));
    };
    child(line, field).or_else(|| {
        let mut keys = field.strip_prefix('/')?.split('/');
        keys.try_fold(line, |json, key| {
            child(json, &key.replace("~1", "/").replace("~0", "~"))
        })
    })
}

/// `line` is a JSON object. One that is itself a conversation or a call gains the field `patch`.
pub(super) fn with_patch(line: &[u8], field: Option<&str>, patch: &[u8]) -> Vec<u8> {
    let (line, patch) = (
        line.trim_ascii(),
        serde_json::to_vec(&Text(patch)).unwrap_or_default(),
    );
    let Some(old) = find(line, field) else {
        return [&line[..line.len() - 1], b",\"patch\":", &patch, b"}\n"].concat();
    };
    let start = old.as_ptr().addr() - line.as_ptr().addr();
    [&line[..start], &patch, &line[start + old.len()..], b"\n"].concat()
}
