//! One reader for each agent, and how its log is told from the others.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;
mod swe;

use super::event::Events;
use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Agent {
    Claude,
    Codex,
    Opencode,
    Gemini,
    Copilot,
    Pi,
    Swe,
    /// One that is only known by name.
    Unread(&'static str),
}

/// An agent, the `type`s that the first value of its log may have, and keys that this value has. `info.x` is a key
/// of its `info`. The first row that fits decides.
#[rustfmt::skip]
const SIGNS: &[(Agent, &[&str], &[&str])] = &[
    (Agent::Codex, &["session_meta", "response_item", "event_msg", "turn_context"], &["payload"]),
    (Agent::Codex, &["thread.started"], &[]),
    (Agent::Codex, &[""], &["id", "timestamp", "instructions"]),
    (Agent::Gemini, &[""], &["sessionId", "projectHash"]),
    (Agent::Gemini, &["init"], &["session_id"]),
    (Agent::Gemini, &["user", "gemini"], &["id", "content"]),
    (Agent::Copilot, &["session.start", "session.resume", "tool.execution_start"], &["data"]),
    (Agent::Pi, &["session"], &["cwd"]),
    (Agent::Opencode, &[""], &["info.directory"]),
    (Agent::Unread("the format ATIF"), &[""], &["schema_version", "steps"]),
    (Agent::Unread("OpenHands"), &[""], &["id", "source", "action"]),
    (Agent::Unread("OpenHands"), &[""], &["id", "source", "observation"]),
    (Agent::Unread("OpenHands"), &[""], &["kind", "id", "source"]),
    (Agent::Unread("Cline"), &["say", "ask"], &["ts"]),
    (Agent::Swe, &[""], &["trajectory"]),
    (Agent::Swe, &[""], &["info.model_stats"]),
    (Agent::Claude, &["user", "assistant"], &["message"]),
    (Agent::Claude, &["summary"], &["leafUuid"]),
    (Agent::Claude, &["file-history-snapshot", "queue-operation", "permission-mode"], &[]),
    (Agent::Claude, &["system"], &["session_id"]),
    (Agent::Claude, &[ANY], &["parentUuid"]),
    (Agent::Claude, &[ANY], &["type", "sessionId"]),
];
const ANY: &str = "*";
/// A record of a data set may hold a trajectory too, but has one of these.
const RECORD_KEYS: &[&str] = &["patch", "model_patch"];

/// What the start of the first value shows.
#[derive(Default)]
struct Signs {
    kind: String,
    keys: Vec<String>,
}

impl<'j> Visitor<'j> for &mut Signs {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'j>>(self, mut map: M) -> Result<(), M::Error> {
        const MOST_KEYS: usize = 64;
        while self.keys.len() < MOST_KEYS
            && let Some(key) = map.next_key::<String>()?
        {
            self.keys.push(key.clone());
            match &*key {
                "type" => {
                    self.kind = map
                        .next_value::<Value>()?
                        .as_str()
                        .unwrap_or_default()
                        .into()
                }
                "info" => {
                    let info: std::collections::BTreeMap<String, IgnoredAny> = map.next_value()?;
                    self.keys
                        .extend(info.keys().take(MOST_KEYS).map(|key| format!("info.{key}")));
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

/// The kind of a log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Source {
    pub(super) agent: Agent,
    /// Whether it is one JSON value that lists its entries, and not a line for each.
    pub(super) is_one_value: bool,
}

impl Source {
    /// Whose log begins with `head`, if it is one.
    #[inline]
    pub fn of(head: &[u8]) -> Option<Self> {
        let head = crate::text::without_bom(head).trim_ascii_start();
        let item = head.strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
        let head = item.unwrap_or(head);
        if !head.starts_with(b"{") {
            return None;
        }
        let mut signs = Signs::default();
        // `head` may end anywhere.
        let _ = serde_json::Deserializer::from_slice(head).deserialize_map(&mut signs);
        let has = |key: &&str| signs.keys.iter().any(|own| own == key);
        let fits = |(_, kinds, keys): &&(Agent, &[&str], &[&str])| {
            (kinds.contains(&&*signs.kind) || kinds.contains(&ANY)) && keys.iter().all(has)
        };
        let &(agent, ..) = SIGNS
            .iter()
            .find(fits)
            .filter(|_| !RECORD_KEYS.iter().any(has))?;
        (item.is_none() || matches!(agent, Agent::Unread(_))).then_some(Self {
            agent,
            is_one_value: matches!(agent, Agent::Opencode | Agent::Swe)
                || (agent == Agent::Gemini && has(&"messages")),
        })
    }

    #[cfg(feature = "cli")]
    pub fn is_one_value(self) -> bool {
        self.is_one_value
    }

    /// The commit at which the session began, if `head` names it.
    #[cfg(not(target_family = "wasm"))]
    pub fn commit(self, head: &[u8]) -> Option<String> {
        (self.agent == Agent::Codex)
            .then(|| codex::commit(crate::text::line_at(crate::text::without_bom(head), 0).0))
            .flatten()
    }
}

type Reader = Box<dyn FnMut(&str, &mut Events) -> serde_json::Result<()>>;

impl Agent {
    /// Turns each entry, given as JSON, into events.
    pub(super) fn reader(self) -> Reader {
        let (mut claude, mut swe) = (claude::Reader::default(), swe::Reader::default());
        match self {
            Agent::Claude => Box::new(move |json, events| claude.read(json, events)),
            Agent::Codex => {
                let mut codex = codex::Reader::default();
                Box::new(move |json, events| codex.read(json, events))
            }
            Agent::Unread(_) => Box::new(|_, _| Ok(())),
            Agent::Opencode => Box::new(opencode::read),
            Agent::Gemini => Box::new(gemini::read),
            Agent::Copilot => Box::new(copilot::read),
            Agent::Pi => Box::new(pi::read),
            Agent::Swe => Box::new(move |json, events| swe.read(json, events)),
        }
    }
}
