//! What ordinary commands do to files. One that is known to write gives at least one action.

use super::data::{Data, Word};
use super::{Given, Shell};
use crate::reply::action::{Action, Effect, Git, Target};
use crate::reply::finding::Finding;
use crate::text::path;
use bstr::ByteSlice;

/// How a program's operands say what it writes.
#[derive(Clone, Copy)]
enum Writer {
    Removes,
    Moves,
    Copies,
    Touches,
    ChangesEach,
    ChangesLast,
    /// With `-i`, each operand after the program's text.
    InPlace,
    /// The file after `of=`.
    Dd,
}

const WRITERS: &[(Writer, &[&str])] = &[
    (Writer::Removes, &["rm", "unlink"]),
    (Writer::Moves, &["mv"]),
    (Writer::Copies, &["cp"]),
    (Writer::Touches, &["touch"]),
    (Writer::ChangesEach, &["truncate", "shred", "sponge"]),
    (Writer::ChangesLast, &["ln", "install", "rsync"]),
    (Writer::InPlace, &["sed", "gsed", "perl", "ruby"]),
    (Writer::Dd, &["dd"]),
];
/// Programs that run a command which stands among their own words.
const RUNNERS: &[&[u8]] = &[
    b"xargs", b"find", b"timeout", b"nohup", b"nice", b"env", b"sudo",
];

fn writer(name: &[u8]) -> Option<Writer> {
    let row = WRITERS
        .iter()
        .find(|(_, names)| names.iter().any(|known| known.as_bytes() == name));
    row.map(|&(writer, _)| writer)
}

fn is_option(word: &Word) -> bool {
    word.text.starts_with(b"-")
}

fn has(arguments: &[Word], wanted: &[&str]) -> bool {
    arguments
        .iter()
        .any(|word| wanted.iter().any(|wanted| word.text == wanted.as_bytes()))
}

/// `-i`, `-pi`, `-i.bak` or `--in-place`, but not `-Mstrict`.
fn edits_in_place(word: &Word) -> bool {
    let letters = word.text.split_str(".").next().unwrap_or_default();
    word.text.starts_with(b"--in-place")
        || (is_option(word) && letters.len() <= 5 && letters.contains(&b'i'))
}

/// The operands of `sed` or `perl` that are files. The program is the first, unless `-e` or `-f` gives it.
fn after_program(arguments: &[Word]) -> Vec<&Word> {
    let gives_program = |word: &Word| {
        let is_short =
            is_option(word) && !word.text.starts_with(b"--") && !word.text.contains(&b'.');
        word.text == b"--expression" || (is_short && matches!(word.text.last(), Some(b'e' | b'f')))
    };
    let is_file = |&index: &usize| {
        let word = &arguments[index];
        let is_program = index > 0 && gives_program(&arguments[index - 1]);
        !is_option(word) && !word.text.is_empty() && !is_program
    };
    let files = (0..arguments.len())
        .filter(is_file)
        .map(|index| &arguments[index]);
    files
        .skip(usize::from(!arguments.iter().any(gives_program)))
        .collect()
}

impl Shell {
    fn target(&self, word: &Word) -> Target {
        let has_braces = word.text.contains(&b'{') && word.text.contains(&b',');
        if !word.is_computed && !has_braces {
            return self.path_of(word).map_or(Target::Unknown, Target::Path);
        }
        let text = word.text.replace("\"", "").replace("'", "");
        let pattern = match text
            .find_byteset(b"$`")
            .or(text.starts_with(b"~").then_some(0))
        {
            None => text,
            Some(_) if text.ends_with(b".log") => b"*.log".to_vec(),
            Some(0) => return Target::Unknown,
            Some(at) => [&text[..at], b"*"].concat(),
        };
        let literal = Word {
            text: pattern,
            is_computed: false,
        };
        self.path_of(&literal).map_or(Target::Unknown, Target::Glob)
    }

    pub(super) fn act(&mut self, target: Target, effect: Effect, given: &Given<'_>) {
        let is_device = target.text().is_some_and(|text| text.starts_with(b"/dev/"));
        if is_device && !matches!(effect, Effect::CopyTo(_)) {
            return;
        }
        // In prose a command is advice to the reader, unless it spells out a file or its script applies a patch.
        let gives_text =
            matches!(effect, Effect::Write(_) | Effect::Append(_)) || given.input.is_some();
        let is_advice = self.is_prose
            && !self.has_applied
            && !(gives_text && matches!(target, Target::Path(_)));
        let action = Action {
            target,
            effect,
            is_certain: given.is_certain,
            command: given.name.clone(),
        };
        if is_advice {
            self.advice.push(action);
        } else {
            self.found(Finding::Action(action));
        }
    }

    /// Output goes to `file`. What a program prints is known only for `cat`, `echo` and their like.
    pub(super) fn write(
        &mut self,
        file: &Word,
        data: Option<&Data>,
        appends: bool,
        given: &Given<'_>,
    ) {
        let known = data.filter(|data| data.is_closed && !data.is_expanded);
        let effect = match known.map(|data| data.text.bytes(given.script).to_vec()) {
            Some(text) if appends => Effect::Append(text),
            Some(text) => Effect::Write(text),
            None => Effect::Unknown,
        };
        self.act(self.target(file), effect, given);
    }

    pub(super) fn file_command(&mut self, name: &[u8], arguments: &[Word], given: &Given<'_>) {
        let actions = match name {
            b"git" => self.by_git(arguments),
            _ if name.starts_with(b"python") || name == b"node" => {
                self.by_interpreter(arguments, given)
            }
            _ if RUNNERS.contains(&name) => self.by_runner(name, arguments),
            _ => writer(name).map_or(Vec::new(), |writer| self.by_writer(writer, arguments)),
        };
        actions
            .into_iter()
            .for_each(|(target, effect)| self.act(target, effect, given));
    }

    fn each<'w>(
        &self,
        files: impl IntoIterator<Item = &'w Word>,
        effect: Effect,
    ) -> Vec<(Target, Effect)> {
        files
            .into_iter()
            .map(|file| (self.target(file), effect.clone()))
            .collect()
    }

    /// The script follows `-c`, comes on standard input, or is a file.
    fn by_interpreter(&self, arguments: &[Word], given: &Given<'_>) -> Vec<(Target, Effect)> {
        let inline = arguments
            .iter()
            .skip_while(|word| word.text != b"-c" && word.text != b"-e")
            .nth(1);
        let file = arguments
            .iter()
            .find(|word| !is_option(word))
            .filter(|_| inline.is_none() && !has(arguments, &["-", "-m"]));
        if let Some(file) = file {
            let folder = Word {
                text: b".".into(),
                is_computed: false,
            };
            return vec![(
                self.target(file),
                Effect::Run {
                    folder: self.target(&folder),
                },
            )];
        }
        let script = inline.map(|word| &word.text[..]).or(given
            .input
            .as_ref()
            .map(|data| data.text.bytes(given.script)));
        let paths = crate::reply::scripts::written_paths(script.unwrap_or_default());
        self.each(
            &Vec::from_iter(paths.into_iter().map(|path| Word {
                text: path.into(),
                is_computed: false,
            })),
            Effect::Unknown,
        )
    }

    fn by_writer(&self, writer: Writer, arguments: &[Word]) -> Vec<(Target, Effect)> {
        let operands: Vec<_> = arguments
            .iter()
            .filter(|word| !is_option(word) && !word.text.is_empty())
            .collect();
        // Other options ask first, spare some files, or name the destination.
        let is_plain = |word: &Word| {
            word.text[1..]
                .iter()
                .all(|letter| b"-frRvpaq".contains(letter))
        };
        let is_followed = arguments
            .iter()
            .filter(|word| is_option(word))
            .all(is_plain);
        match (writer, &operands[..]) {
            (Writer::Removes, _) if is_followed => self.each(operands, Effect::Remove),
            (Writer::Touches, _) if is_followed => self.each(operands, Effect::Append(Vec::new())),
            (Writer::Moves, [sources @ .., to]) if is_followed => {
                self.each(sources.iter().copied(), Effect::MoveTo(self.target(to)))
            }
            (Writer::Copies, [sources @ .., to]) if is_followed => {
                self.each(sources.iter().copied(), Effect::CopyTo(self.target(to)))
            }
            (Writer::Copies | Writer::ChangesLast, _) if !has(arguments, &["-t"]) => {
                self.each(operands.last().copied(), Effect::Unknown)
            }
            (Writer::InPlace, _) if arguments.iter().any(edits_in_place) => {
                self.each(after_program(arguments), Effect::Unknown)
            }
            (Writer::InPlace, _) => Vec::new(),
            (Writer::Dd, _) => {
                let output = |word: &&Word| {
                    Some(Word {
                        text: word.text.strip_prefix(b"of=")?.into(),
                        ..**word
                    })
                };
                self.each(&operands.iter().find_map(output), Effect::Unknown)
            }
            _ => self.each(operands, Effect::Unknown),
        }
    }

    /// `timeout 5 rm a` names its file. `xargs rm` and `find src -exec rm {} +` do not.
    fn by_runner(&self, name: &[u8], arguments: &[Word]) -> Vec<(Target, Effect)> {
        let found = |word: &Word| Word {
            text: path::join(&word.text, b"*"),
            is_computed: true,
        };
        let unnamed = match arguments
            .first()
            .filter(|first| name == b"find" && !is_option(first))
        {
            Some(folder) => found(folder),
            None => Word {
                text: b"$files".into(),
                is_computed: true,
            },
        };
        let starts_command = |&at: &usize| {
            name != b"find" || (at > 0 && arguments[at - 1].text.starts_with(b"-exec"))
        };
        let mut starts = (0..arguments.len()).filter(starts_command);
        let Some((at, writer)) = starts.find_map(|at| Some((at, writer(&arguments[at].text)?)))
        else {
            return self.each(
                has(arguments, &["-delete"]).then_some(&unnamed),
                Effect::Remove,
            );
        };
        // In `timeout 60 npm install`, the word is no program.
        if matches!(writer, Writer::ChangesLast) && name != b"xargs" && name != b"find" {
            return Vec::new();
        }
        let own = arguments[at + 1..]
            .iter()
            .take_while(|word| word.text != b";" && word.text != b"+");
        let mut own: Vec<_> = own
            .map(|word| {
                if word.text.contains_str("{}") {
                    unnamed.clone()
                } else {
                    word.clone()
                }
            })
            .collect();
        own.extend((name == b"xargs" && !has(arguments, &["{}"])).then_some(unnamed));
        self.by_writer(writer, &own)
    }

    fn by_git(&self, arguments: &[Word]) -> Vec<(Target, Effect)> {
        let Some((folder, verb, rest)) = super::applying::git_subcommand(arguments) else {
            return Vec::new();
        };
        let within = |word: &Word| match is_option(word) || folder.is_empty() {
            true => word.clone(),
            false => Word {
                text: path::join(&folder, &word.text),
                ..*word
            },
        };
        let words: Vec<_> = rest.iter().map(within).collect();
        let operands = || words.iter().filter(|word| !is_option(word));
        let after_dashes = || words.iter().skip_while(|word| word.text != b"--").skip(1);
        let here = self.target(&within(&Word {
            text: b".".into(),
            is_computed: false,
        }));
        let in_tree = |step| vec![(here.clone(), Effect::Git(step))];
        let names_commit = rest
            .iter()
            .any(|word| !is_option(word) && word.text != b"HEAD");
        let only_index =
            has(rest, &["--cached", "--staged", "-S"]) && !has(rest, &["--worktree", "-W"]);
        match (verb, rest.first().map(|first| &first.text[..])) {
            _ if only_index || has(rest, &["-n", "--dry-run"]) => Vec::new(),
            (b"rm", _) => self.by_writer(Writer::Removes, &words),
            (b"mv", _) => self.by_writer(Writer::Moves, &words),
            (b"restore", _)
                if rest
                    .iter()
                    .any(|word| word.text.starts_with(b"--source") || word.text == b"-s") =>
            {
                self.each(operands(), Effect::Unknown)
            }
            (b"restore", _) | (b"checkout", Some(b"--" | b".")) => {
                self.each(operands(), Effect::Revert)
            }
            (b"checkout", Some(b"HEAD")) => self.each(operands().skip(1), Effect::Revert),
            (b"checkout", _) if has(rest, &["--"]) => self.each(after_dashes(), Effect::Unknown),
            (b"checkout" | b"switch", _) if has(rest, &["-b", "-B", "-c", "-C"]) => Vec::new(),
            // The word is a file's name or a branch's, and only the files can tell.
            (b"checkout", _) => [
                self.each(
                    operands().filter(|word| word.text.contains(&b'.')),
                    Effect::Revert,
                ),
                in_tree(Git::Switch),
            ]
            .concat(),
            (b"switch", _) => in_tree(Git::Switch),
            (b"reset", _) if has(rest, &["--hard"]) => [
                in_tree(Git::Reset),
                if names_commit {
                    in_tree(Git::Switch)
                } else {
                    Vec::new()
                },
            ]
            .concat(),
            (b"add" | b"commit", _) => in_tree(Git::Record),
            (b"stash", Some(b"list" | b"show" | b"drop" | b"clear")) => Vec::new(),
            (b"stash", Some(b"pop" | b"apply")) => in_tree(Git::Unstash),
            (b"stash", _) if has(rest, &["--", "-p", "-k", "--keep-index"]) => [
                in_tree(Git::Record),
                in_tree(Git::Stash {
                    takes_new_files: false,
                }),
            ]
            .concat(),
            (b"stash", _) => in_tree(Git::Stash {
                takes_new_files: has(rest, &["-u", "--include-untracked", "-a", "--all"]),
            }),
            (b"clean", _) => vec![(Target::Unknown, Effect::Unknown)],
            _ => Vec::new(),
        }
    }
}
