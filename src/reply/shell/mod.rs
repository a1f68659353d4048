//! Follows a shell script far enough to know which patches it applies, and where. Nothing is run.

mod appliers;
mod applying;
mod saved;
mod syntax;

pub(super) use saved::SavedFiles;

use super::outline;
use super::pieces::{Piece, unsupported};
use crate::text::{line_at, path, shown, starts_with_any};
use appliers::Applier;
use applying::git_subcommand;
use bstr::ByteSlice;
use syntax::{Command, Data, Input, Link, Step, Word};

const SHELLS: &[&[u8]] = &[
    b"bash",
    b"sh",
    b"zsh",
    b"dash",
    b"pwsh",
    b"powershell",
    b"cmd",
];
/// Words that only lead up to the command.
const PREFIXES: &[&[u8]] = &[
    b"sudo", b"env", b"command", b"exec", b"time", b"{", b"}", b"!", b"then", b"else", b"do",
];
/// Commands that leave the files they name as they are.
const READERS: &[&[u8]] = &[
    b"cat", b"ls", b"wc", b"head", b"tail", b"grep", b"echo", b"test", b"[", b"chmod",
];
const LONGEST_FOLDER: usize = 4096;
const MOST_NESTING: usize = 8;

const NOT_APPLIED: &str = "the command holds a patch, but only checks, prints or saves it";

/// What a script would do.
#[derive(Default)]
pub(super) struct Ran {
    pub pieces: Vec<Piece>,
    pub not_run: Vec<String>,
    pub hint: Option<&'static str>,
    pub end: usize,
    pub carries_text: bool,
}

/// `None` once it cannot be known.
type Folder = Option<Vec<u8>>;

#[derive(Clone, Default)]
struct Place {
    folder: Folder,
    previous: Folder,
}

#[derive(Default)]
pub(super) struct Shell {
    is_prose: bool,
    place: Place,
    pushed: Vec<Folder>,
    /// For each open subshell, the place and the length of `pushed` to return to.
    subshells: Vec<(Place, usize)>,
    /// How many branches, loops and functions are open.
    conditions: usize,
    nesting: usize,
    has_exited: bool,
    has_just_applied: bool,
    /// What the last command wrote, if it is known.
    piped: Option<Data>,
    ran: Ran,
}

/// Where the command begins, if the line of prose at `at` is one.
pub(super) fn command_in_prose(text: &[u8], at: usize) -> Option<usize> {
    const STARTS: &[&str] = &[
        "cd ",
        "pushd ",
        "popd",
        "git ",
        "patch ",
        "apply_patch ",
        "applypatch ",
        "cat ",
        "tee ",
        "echo ",
        "printf ",
        "bash ",
        "(cd ",
        "( cd ",
        "<<",
    ];
    let (line, next) = line_at(text, at);
    let command = line.trim_ascii_start();
    let command = command.strip_prefix(b"$ ").unwrap_or(command);
    let filled = command.trim_ascii_end();
    let is_structure = matches!(filled, b"(" | b")" | b"fi" | b"done")
        || filled.ends_with(b"; then")
        || filled.ends_with(b"; do");
    let feeds_patch = || {
        line.contains_str("<<")
            && !line.contains_str(" apply_patch")
            && outline::opens_patch(text, next)
    };
    let is_chained = || line.contains_str("&& apply_patch ");
    let is_command = (starts_with_any(command, STARTS) && !command.starts_with(b"<<<"))
        || is_structure
        || feeds_patch()
        || is_chained();
    is_command.then_some(at + line.len() - command.len())
}

impl Shell {
    pub fn in_folder(folder: &[u8]) -> Self {
        Self {
            place: Place {
                folder: Some(folder.to_vec()),
                previous: None,
            },
            ..Self::default()
        }
    }

    pub fn in_prose() -> Self {
        Self {
            is_prose: true,
            ..Self::in_folder(b"")
        }
    }

    /// Follows one line of a reply, with its heredocs. `None` if it is no shell after all.
    pub fn run_line(&mut self, text: &[u8], at: usize, files: &mut SavedFiles) -> Option<Ran> {
        let line = syntax::line(text, at, self.is_prose)?;
        for step in line.steps {
            self.step(step, text, files);
        }
        Some(Ran {
            end: line.end,
            carries_text: line.carries_text,
            ..std::mem::take(&mut self.ran)
        })
    }

    pub fn run_script(mut self, script: &[u8], files: &mut SavedFiles) -> Ran {
        if outline::is_patch(script) {
            return Ran {
                hint: Some("the shell is given a bare patch, and no command that applies it"),
                ..Ran::default()
            };
        }
        let mut at = 0;
        while at < script.len() && !self.has_exited {
            let Some(line) = syntax::line(script, at, false) else {
                if ["apply_patch", "git apply", "patch -"]
                    .iter()
                    .any(|name| script[at..].contains_str(name))
                {
                    self.refuse("the script has a quote that is never closed".into());
                }
                break;
            };
            line.steps
                .into_iter()
                .for_each(|step| self.step(step, script, files));
            at = line.end;
        }
        self.ran
            .pieces
            .iter_mut()
            .for_each(|piece| piece.detach(script));
        self.ran
    }

    /// Follows a command that is given as a list of words.
    pub fn run_words(mut self, words: Vec<Vec<u8>>, files: &mut SavedFiles) -> Ran {
        let words = words
            .into_iter()
            .map(|text| Word {
                text,
                is_computed: false,
            })
            .collect();
        self.step(
            Step::Run(Command {
                words,
                ..Command::default()
            }),
            b"",
            files,
        );
        self.ran
    }

    fn refuse(&mut self, why: String) {
        self.ran.pieces.push(unsupported(why).into());
    }

    fn step(&mut self, step: Step, script: &[u8], files: &mut SavedFiles) {
        match step {
            Step::OpenSubshell => self.subshells.push((self.place.clone(), self.pushed.len())),
            Step::CloseSubshell => {
                if let Some((place, pushed)) = self.subshells.pop() {
                    self.place = place;
                    self.pushed.truncate(pushed);
                }
            }
            Step::Run(_) if self.has_exited => {}
            Step::Run(command) => self.command(command, script, files),
        }
    }

    /// Takes off the words that come before the command itself, and follows the structure that they open.
    fn without_prefixes<'w>(&mut self, mut words: &'w [Word]) -> &'w [Word] {
        while let [first, rest @ ..] = words {
            let is_assignment = first.text.split_once_str("=").is_some_and(|(name, _)| {
                name.iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
            });
            match &first.text[..] {
                b"if" | b"while" | b"until" | b"for" | b"case" | b"function" => {
                    self.conditions += 1
                }
                b"fi" | b"done" | b"esac" => self.conditions = self.conditions.saturating_sub(1),
                word if PREFIXES.contains(&word) || is_assignment || word == b"elif" => {}
                _ => break,
            }
            words = rest;
        }
        words
    }

    fn command(&mut self, command: Command, script: &[u8], files: &mut SavedFiles) {
        let piped = self.piped.take().filter(|_| command.link == Link::Pipe);
        let input = match &command.input {
            Input::Inherited => piped,
            Input::Given(data) => Some(data.clone()),
            Input::File(name) => self.saved(name, files),
        };
        let follows_applier = std::mem::take(&mut self.has_just_applied);
        // What would run only if the patch had failed is no part of the edit.
        if command.link == Link::Otherwise && follows_applier {
            self.has_just_applied = true;
            return;
        }
        let words = self.without_prefixes(&command.words);
        let is_certain = command.link != Link::Otherwise && self.conditions == 0;
        let (name, arguments) = match words {
            [name, arguments @ ..] => (path::split(&name.text).1, arguments),
            // Codex takes a heredoc with no command as given to `apply_patch`.
            [] if command.words.is_empty() && command.output.is_none() => {
                (&b"apply_patch"[..], words)
            }
            [] => return,
        };
        let call = Call {
            script,
            input,
            is_certain,
        };
        let output = match name {
            b"cd" | b"pushd" | b"popd" => return self.change_folder(name, arguments, is_certain),
            b"exit" if is_certain && self.subshells.is_empty() => return self.has_exited = true,
            b"set" => return,
            b"apply_patch" | b"applypatch" => return self.apply_patch(arguments, call),
            b"patch" => return self.applier(Applier::Patch, arguments, b"", call, files),
            b"git" => match git_subcommand(arguments) {
                Some((folder, arguments)) => {
                    return self.applier(Applier::Git, arguments, &folder, call, files);
                }
                None => None,
            },
            _ if SHELLS.contains(&name) => return self.inner_shell(arguments, call, files),
            b"cat" | b"tee" | b"echo" | b"printf" => self.printed(name, arguments, &call, files),
            _ => None,
        };
        let holds_patch = call
            .input
            .as_ref()
            .or(output.as_ref())
            .is_some_and(|data| outline::is_patch(data.text.bytes(script)));
        if holds_patch {
            self.ran.hint = Some(NOT_APPLIED);
        }
        if !READERS.contains(&name) && name != b"tee" {
            arguments.iter().for_each(|word| self.forget(word, files));
        }
        if !holds_patch || command.output.is_some() || name == b"tee" {
            let words: Vec<_> = words
                .iter()
                .take(4)
                .map(|word| line_at(&word.text, 0).0)
                .collect();
            self.ran.not_run.push(shown(&words.join(&b' ')));
        }
        match &command.output {
            Some((file, appends)) => self.save(file, output, *appends, script, files),
            None => self.piped = output,
        }
    }

    fn change_folder(&mut self, name: &[u8], arguments: &[Word], is_certain: bool) {
        let arguments: Vec<_> = arguments
            .iter()
            .filter(|word| !matches!(&word.text[..], b"--" | b"-P" | b"-L"))
            .collect();
        let next = match (name, &arguments[..]) {
            (b"popd", []) => self.pushed.pop().flatten(),
            (b"cd", [word]) if word.text == b"-" => self.place.previous.clone(),
            (b"cd" | b"pushd", [word]) => self.path_of(word),
            // In prose this is a sentence, such as "cd into the folder".
            _ if self.is_prose => return,
            _ => None,
        };
        if name == b"pushd" {
            self.pushed.push(self.place.folder.clone());
        }
        self.place.previous =
            std::mem::replace(&mut self.place.folder, next.filter(|_| is_certain));
    }

    fn path_of(&self, word: &Word) -> Option<Vec<u8>> {
        let folder = if path::is_absolute(&word.text) {
            Some(&[][..])
        } else {
            self.place.folder.as_deref()
        };
        let joined = path::join(folder?, &word.text);
        (!word.is_computed && joined.len() < LONGEST_FOLDER).then_some(joined)
    }

    fn inner_shell(&mut self, arguments: &[Word], call: Call<'_>, files: &mut SavedFiles) {
        let takes_script =
            |word: &Word| word.text.ends_with(b"c") || word.text.eq_ignore_ascii_case(b"-command");
        let flag = arguments
            .iter()
            .position(|word| matches!(word.text.first(), Some(b'-' | b'/')) && takes_script(word));
        let (script, is_computed) =
            match (flag.and_then(|flag| arguments.get(flag + 1)), &call.input) {
                (Some(word), _) => (&word.text[..], word.is_computed),
                (None, Some(data)) => (data.text.bytes(call.script), data.is_expanded),
                (None, None) => return self.ran.not_run.push("a shell script".into()),
            };
        if is_computed || self.nesting == MOST_NESTING {
            if script.contains_str("apply") {
                self.refuse(
                    "the script that applies the patch is computed, or nested too deeply".into(),
                );
            }
            return;
        }
        let conditions = usize::from(!call.is_certain);
        let inner = Shell {
            place: self.place.clone(),
            conditions,
            nesting: self.nesting + 1,
            ..Shell::default()
        };
        let ran = inner.run_script(script, files);
        self.ran.hint = ran.hint.or(self.ran.hint);
        self.ran.pieces.extend(ran.pieces);
        self.ran.not_run.extend(ran.not_run);
    }
}

/// What a command is given besides its words.
struct Call<'c> {
    script: &'c [u8],
    input: Option<Data>,
    /// Whether it is sure to run, and once.
    is_certain: bool,
}
