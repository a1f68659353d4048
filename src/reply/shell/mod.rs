//! Follows a shell script far enough to list, in order, the patches that it applies and what else it does to files.
//! Nothing is run.

mod appliers;
mod applying;
mod data;
mod saved;
mod syntax;
mod writers;

pub(super) use data::{Event, Text};
pub(crate) use saved::SavedFiles;

use super::action::{Action, Effect, Target};
use super::finding::{Finding, ignored, unsupported};
use super::looks;
use crate::text::{line_at, path, shown, starts_with_any};
use appliers::Applier;
use applying::git_subcommand;
use bstr::ByteSlice;
use data::{Data, Word};
use syntax::{Command, Input, Link, Step};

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
    b"sudo", b"env", b"command", b"exec", b"time", b"!", b"then", b"elif", b"else", b"do",
];
/// Commands that prepare the ground. `&&` after one of them is no condition.
const PREPARING: &[&[u8]] = &[
    b"cd", b"pushd", b"popd", b"set", b"export", b"mkdir", b"pwd", b"cat", b"tee", b"echo",
    b"printf", b"true",
];
/// Commands that leave the files they name as they are.
const READERS: &[&[u8]] = &[
    b"cat", b"ls", b"wc", b"head", b"tail", b"grep", b"echo", b"test", b"[", b"chmod", b"rg",
    b"which", b"type", b"printf", b"tee",
];
const LONGEST_FOLDER: usize = 4096;
const MOST_NESTING: usize = 8;
const MOST_COPIES: usize = 8;

const NOT_APPLIED: &str = "the command holds a patch, but only checks, prints or saves it";

/// What a script would do.
#[derive(Default)]
pub(super) struct Ran {
    pub events: Vec<Event>,
    pub not_run: Vec<String>,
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
    /// For each open `{`, whether it added to those.
    braces: Vec<bool>,
    /// Whether the next `{` is a function's body.
    expects_body: bool,
    /// Whether the script is known to have succeeded.
    has_run: bool,
    /// Whether the commands since the last `;` or newline may fail by design, as `test` and `grep` do.
    is_after_test: bool,
    has_exited: bool,
    has_just_applied: bool,
    has_applied: bool,
    /// In prose: what the commands so far would do. It counts once the script turns out to apply a patch.
    advice: Vec<Action>,
    /// What the last command wrote, if it is known.
    piped: Option<Data>,
    ran: Ran,
}

/// Where the command begins, if the line of prose at `at` is one.
pub(super) fn command_in_prose(text: &[u8], at: usize, is_fenced: bool) -> Option<usize> {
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
        "rm ",
        "mv ",
        "cp ",
        "sed ",
        "perl ",
        "touch ",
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
            && looks::opens_patch(text, next)
    };
    let is_chained = || line.contains_str("&& apply_patch ");
    // Code has comparisons and shifts too, but only a script goes on to apply a patch.
    let redirects = || {
        is_fenced
            && command.first().is_some_and(u8::is_ascii_lowercase)
            && line.contains_str(" >")
            && !line.contains_str("<<")
    };
    let is_command = redirects()
        || (starts_with_any(command, STARTS) && !command.starts_with(b"<<<"))
        || is_structure
        || feeds_patch()
        || is_chained();
    is_command.then_some(at + line.len() - command.len())
}

impl Shell {
    pub fn in_folder(folder: &[u8], has_run: bool) -> Self {
        Self {
            has_run,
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
            ..Self::in_folder(b"", false)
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
        if looks::is_patch(script) {
            self.found(ignored(
                "the shell is given a bare patch, and no command that applies it",
            ));
            return self.ran;
        }
        let mut at = 0;
        while at < script.len() && !self.has_exited {
            let Some(line) = syntax::line(script, at, false) else {
                if ["apply_patch", "git apply", "patch -"]
                    .iter()
                    .any(|name| script[at..].contains_str(name))
                {
                    self.refuse("the script has a quote that is never closed".into());
                } else {
                    self.lose_track(line_at(script, at).0);
                }
                break;
            };
            line.steps
                .into_iter()
                .for_each(|step| self.step(step, script, files));
            at = line.end;
        }
        for event in &mut self.ran.events {
            if let Event::Apply(data, _) = event {
                data.text.detach(script);
            }
        }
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

    fn found(&mut self, finding: impl Into<Finding<'static>>) {
        self.ran.events.push(Event::Found(finding.into()));
    }

    /// The rest of a script cannot be read, so it may change anything.
    fn lose_track(&mut self, command: &[u8]) {
        let action = Action {
            target: Target::Unknown,
            effect: Effect::Unknown,
            is_certain: false,
            command: shown(command),
        };
        self.found(Finding::Action(action));
    }

    fn refuse(&mut self, why: String) {
        self.found(unsupported(why));
    }

    fn step(&mut self, step: Step, script: &[u8], files: &mut SavedFiles) {
        match step {
            Step::Function => self.expects_body = true,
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
    fn without_prefixes<'w>(&mut self, mut words: &'w [Word], is_reached: bool) -> &'w [Word] {
        while let [first, rest @ ..] = words {
            let is_assignment = first.text.split_once_str("=").is_some_and(|(name, _)| {
                name.iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
            });
            match &first.text[..] {
                b"if" | b"while" | b"until" | b"for" | b"case" => self.conditions += 1,
                b"function" => {
                    self.expects_body = true;
                    words = rest.get(1..).unwrap_or_default();
                    continue;
                }
                b"{" => {
                    let is_conditional = std::mem::take(&mut self.expects_body) || !is_reached;
                    self.braces.push(is_conditional);
                    self.conditions += usize::from(is_conditional);
                }
                b"}" => {
                    self.conditions = self
                        .conditions
                        .saturating_sub(usize::from(self.braces.pop() == Some(true)))
                }
                b"fi" | b"done" | b"esac" => self.conditions = self.conditions.saturating_sub(1),
                word if PREFIXES.contains(&word) || is_assignment => {}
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
        self.is_after_test &= command.link != Link::Then;
        let is_reached = match command.link {
            Link::Then => true,
            Link::And | Link::Pipe => !self.is_after_test || self.has_run,
            Link::Otherwise => false,
        };
        let words = self.without_prefixes(&command.words, is_reached);
        let is_certain = is_reached && self.conditions == 0 && !self.expects_body;
        let (name, arguments) = match words {
            [name, arguments @ ..] => (path::split(&name.text).1, arguments),
            // Codex takes a heredoc with no command as given to `apply_patch`.
            [] if command.words.is_empty() && command.output.is_none() => {
                (&b"apply_patch"[..], words)
            }
            [] => (&b":"[..], words),
        };
        let first_words: Vec<_> = words
            .iter()
            .take(4)
            .map(|word| line_at(&word.text, 0).0)
            .collect();
        let call = Given {
            script,
            input,
            is_certain,
            name: shown(&first_words.join(&b' ')),
        };
        let is_followed = self.follow(name, arguments, &call, files);
        let mut output = self.printed(name, arguments, &call, files);
        if !is_followed {
            self.is_after_test |= !PREPARING.contains(&name) && name != b"exit";
            let holds_patch = call
                .input
                .as_ref()
                .or(output.as_ref())
                .is_some_and(|data| looks::is_patch(data.text.bytes(script)));
            if !READERS.contains(&name) {
                self.unknown_command(name, arguments, &call);
                self.file_command(name, arguments, &call);
                arguments.iter().for_each(|word| self.forget(word, files));
            } else if holds_patch {
                self.found(Finding::NotAnEdit(NOT_APPLIED.into()));
            }
            if !holds_patch || command.output.is_some() || name == b"tee" {
                self.ran.not_run.push(call.name.clone());
            }
        }

        let appends = arguments
            .iter()
            .any(|word| word.text == b"-a" || word.text == b"--append");
        let copies = arguments
            .iter()
            .filter(|word| name == b"tee" && !word.text.starts_with(b"-"))
            .map(|file| (file, appends));
        let redirected = command
            .output
            .iter()
            .map(|(file, appends)| (file, *appends));
        for (number, (file, appends)) in redirected.chain(copies).enumerate() {
            // A short script must not ask for many copies of a long text.
            let text = output.as_mut().filter(|_| number < MOST_COPIES);
            self.write(file, text.as_deref(), appends, &call);
            self.save(file, text.as_deref().cloned(), appends, script, files);
            text.into_iter()
                .for_each(|text| text.file = Some(self.key_of(file)));
        }
        command
            .other_outputs
            .iter()
            .for_each(|file| self.write(file, None, false, &call));
        self.piped = output.filter(|_| command.output.is_none());
    }

    /// Follows a command that steers the script or applies a patch. Says whether it was one.
    fn follow(
        &mut self,
        name: &[u8],
        arguments: &[Word],
        call: &Given<'_>,
        files: &mut SavedFiles,
    ) -> bool {
        let is_outermost = self.subshells.is_empty();
        match name {
            b"cd" | b"pushd" | b"popd" => self.change_folder(name, arguments, call.is_certain),
            b"exit" if call.is_certain && is_outermost => self.has_exited = true,
            // `grep -q x a.py || exit` is a condition on all that follows.
            b"exit" | b"return"
                if is_outermost && (self.is_after_test || self.conditions > 0) && !self.has_run =>
            {
                self.conditions += 2
            }
            b"set" | b":" => {}
            b"apply_patch" | b"applypatch" => self.apply_patch(arguments, call),
            b"patch" => self.applier(Applier::Patch, arguments, b"", call, files),
            b"git" => match git_subcommand(arguments) {
                Some((folder, b"apply" | b"am", arguments)) => {
                    self.applier(Applier::Git, arguments, &folder, call, files)
                }
                _ => return false,
            },
            _ if SHELLS.contains(&name) => self.inner_shell(arguments, call, files),
            _ => return false,
        }
        true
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

    fn inner_shell(&mut self, arguments: &[Word], call: &Given<'_>, files: &mut SavedFiles) {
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
        if (is_computed || self.nesting == MOST_NESTING) && script.contains_str("apply") {
            return self.refuse(
                "the script that applies the patch is computed, or nested too deeply".into(),
            );
        } else if self.nesting == MOST_NESTING {
            return self.lose_track(call.name.as_bytes());
        }
        // A computed word still has its quotes. Without them, its variables stand in the script.
        let unquoted = (is_computed && flag.is_some())
            .then(|| shlex::bytes::split(script))
            .flatten()
            .map(|words| words.concat());
        let script = unquoted.as_deref().unwrap_or(script);
        let conditions = usize::from(!call.is_certain);
        let inner = Shell {
            place: self.place.clone(),
            conditions,
            nesting: self.nesting + 1,
            has_run: self.has_run,
            ..Shell::default()
        };
        let ran = inner.run_script(script, files);
        self.ran.events.extend(ran.events);
        self.ran.not_run.extend(ran.not_run);
    }
}

/// What a command is given besides its words.
struct Given<'c> {
    script: &'c [u8],
    input: Option<Data>,
    /// Whether it is sure to run, and once.
    is_certain: bool,
    /// Its first words, for a message.
    name: String,
}
