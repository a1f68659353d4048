//! Cuts a line of shell into commands, with their redirections and heredocs. shlex takes the quotes off.

use super::data::{Data, Text, Word};
use crate::reply::looks;
use crate::text::{line_at, lines_from};
use bstr::ByteSlice;

#[derive(Default)]
pub(super) enum Input {
    #[default]
    Inherited,
    Given(Data),
    File(Word),
}

/// What stands between a command and the one before it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Link {
    #[default]
    Then,
    And,
    Otherwise,
    Pipe,
}

#[derive(Default)]
pub(super) struct Command {
    pub link: Link,
    pub words: Vec<Word>,
    pub input: Input,
    /// The file that standard output goes to, and whether it is appended to.
    pub output: Option<(Word, bool)>,
    /// The other files that are opened for writing, as by `2> errors.txt`.
    pub other_outputs: Vec<Word>,
}

pub(super) enum Step {
    Run(Command),
    /// The `()` after a name.
    Function,
    OpenSubshell,
    CloseSubshell,
}

pub(super) struct Line {
    pub steps: Vec<Step>,
    /// Past its heredocs.
    pub end: usize,
    /// Whether it goes on over lines that are not commands.
    pub carries_text: bool,
}

struct Heredoc {
    step: usize,
    delimiter: Vec<u8>,
    is_quoted: bool,
    strips_tabs: bool,
}

struct Lexer<'t> {
    text: &'t [u8],
    at: usize,
    /// In prose a quote is more likely an apostrophe, so it spans lines only around a patch.
    is_prose: bool,
    carries_text: bool,
    steps: Vec<Step>,
    command: Command,
    heredocs: Vec<Heredoc>,
}

/// The line at `at`. `None` if a quote is never closed.
pub(super) fn line(text: &[u8], at: usize, is_prose: bool) -> Option<Line> {
    let (steps, command, heredocs) = Default::default();
    let mut lexer = Lexer {
        text,
        at,
        is_prose,
        carries_text: false,
        steps,
        command,
        heredocs,
    };
    lexer.commands()?;
    lexer.carries_text |= !lexer.heredocs.is_empty();
    for heredoc in std::mem::take(&mut lexer.heredocs) {
        let body = lexer.heredoc_body(&heredoc);
        if let Some(Step::Run(command)) = lexer.steps.get_mut(heredoc.step) {
            command.input = Input::Given(body);
        }
    }
    Some(Line {
        steps: lexer.steps,
        end: lexer.at,
        carries_text: lexer.carries_text,
    })
}

impl<'t> Lexer<'t> {
    fn rest(&self) -> &'t [u8] {
        &self.text[self.at..]
    }

    fn take(&mut self, operator: &str) -> bool {
        let is_there = self.rest().starts_with(operator.as_bytes());
        self.at += if is_there { operator.len() } else { 0 };
        is_there
    }

    fn skip_blanks(&mut self) {
        while self.take(" ")
            || self.take("\t")
            || self.take("\r")
            || (!self.is_prose && self.take("\\\n"))
        {}
    }

    fn end_command(&mut self, next_link: Link) {
        let command = std::mem::replace(
            &mut self.command,
            Command {
                link: next_link,
                ..Command::default()
            },
        );
        let has_heredoc = self
            .heredocs
            .last()
            .is_some_and(|heredoc| heredoc.step == self.steps.len());
        let has_output = command.output.is_some() || !command.other_outputs.is_empty();
        if !command.words.is_empty() || has_heredoc || has_output {
            self.steps.push(Step::Run(command));
        } else if next_link == Link::Then {
            // A line may end in `||` or `|`, and go on below.
            self.command.link = command.link;
        }
    }

    fn commands(&mut self) -> Option<()> {
        loop {
            self.skip_blanks();
            if self.rest().starts_with(b"#") {
                self.at += line_at(self.text, self.at).0.len();
            } else if self.rest().is_empty() || self.take("\n") {
                self.end_command(Link::Then);
                let goes_on =
                    self.command.link != Link::Then && self.heredocs.is_empty() && !self.is_prose;
                if !goes_on || self.rest().is_empty() {
                    return Some(());
                }
            } else if self.redirection()? {
            } else if self.take("||") {
                self.end_command(Link::Otherwise);
            } else if self.take("|") {
                self.end_command(Link::Pipe);
            } else if self.take("&&") {
                self.end_command(Link::And);
            } else if self.take(";") || self.take("&") {
                self.end_command(Link::Then);
            } else if self.rest().starts_with(b"((") && !self.is_prose {
                // In `(( n > 3 ))`, nothing is redirected.
                self.substitution()?;
            } else if self.take("()") {
                self.command.words.clear();
                self.steps.push(Step::Function);
            } else if self.take("(") {
                self.end_command(Link::Then);
                self.steps.push(Step::OpenSubshell);
            } else if self.take(")") {
                self.end_command(Link::Then);
                self.steps.push(Step::CloseSubshell);
            } else {
                let word = self.word()?;
                self.command.words.push(word);
            }
        }
    }

    /// Says whether there was one.
    fn redirection(&mut self) -> Option<bool> {
        if self
            .command
            .words
            .iter()
            .take(2)
            .any(|word| word.text == b"[[")
            && self.take(">")
        {
            // It compares two strings.
        } else if ["2>>", "2>&", "2>", ">&", "1>&"]
            .iter()
            .any(|operator| self.take(operator))
        {
            let word = self.word()?;
            let is_descriptor = word
                .text
                .iter()
                .all(|byte| byte.is_ascii_digit() || *byte == b'-');
            self.command
                .other_outputs
                .extend((!is_descriptor).then_some(word));
        } else if self.take("<<<") {
            let Word { text, is_computed } = self.word()?;
            let text = Text::Own([&text[..], b"\n"].concat());
            self.command.input = Input::Given(Data {
                text,
                is_closed: true,
                is_expanded: is_computed,
                file: None,
            });
        } else if self.take("<<") {
            let heredoc = self.heredoc_opening()?;
            self.heredocs.push(heredoc);
        } else if self.take("<") {
            self.command.input = Input::File(self.word()?);
        } else if self.take(">>") || self.take("&>>") || self.take("1>>") {
            self.output(true)?;
        } else if self.take("&>") || self.take("1>") || self.take(">|") || self.take(">") {
            self.output(false)?;
        } else {
            return Some(false);
        }
        Some(true)
    }

    fn output(&mut self, appends: bool) -> Option<()> {
        // `>(wc -l)` names no file.
        let file = Some(self.word()?).filter(|file| !file.text.is_empty());
        let earlier = std::mem::replace(&mut self.command.output, file.map(|file| (file, appends)));
        self.command
            .other_outputs
            .extend(earlier.map(|(file, _)| file));
        Some(())
    }

    fn heredoc_opening(&mut self) -> Option<Heredoc> {
        let strips_tabs = self.take("-");
        self.skip_blanks();
        let is_quoted = matches!(self.rest().first(), Some(b'\'' | b'"' | b'\\'));
        let length = self
            .rest()
            .iter()
            .take_while(|byte| !b" \t\r\n;&|<>()".contains(byte))
            .count();
        let delimiter = shlex::bytes::split(&self.rest()[..length])?.concat();
        self.at += length;
        (!delimiter.is_empty()).then_some(Heredoc {
            step: self.steps.len(),
            delimiter,
            is_quoted,
            strips_tabs,
        })
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc) -> Data {
        let untabbed = |line: &'t [u8]| {
            if heredoc.strips_tabs {
                line.trim_start_with(|first| first == '\t')
            } else {
                line
            }
        };
        let closing = lines_from(self.text, self.at)
            .find(|(_, line)| untabbed(line).trim_ascii_end() == heredoc.delimiter);
        let body = self.at..closing.map_or(self.text.len(), |(at, _)| at);
        self.at = line_at(self.text, body.end).1;
        let lines = &self.text[body.clone()];
        let text = if heredoc.strips_tabs {
            Text::Own(
                lines
                    .lines_with_terminator()
                    .flat_map(untabbed)
                    .copied()
                    .collect(),
            )
        } else {
            Text::Within(body)
        };
        let expands = |pair: &[u8]| match pair {
            [b'`', _] | [b'\\', b'\\' | b'$' | b'`' | b'\n'] => true,
            [b'$', next] => next.is_ascii_alphanumeric() || b"_{(@*#?!$".contains(next),
            _ => false,
        };
        Data {
            text,
            is_closed: closing.is_some(),
            is_expanded: !heredoc.is_quoted && lines.windows(2).any(expands),
            file: None,
        }
    }

    fn word(&mut self) -> Option<Word> {
        self.skip_blanks();
        if self.take("\"$(cat <<") {
            return self.substituted_heredoc();
        }
        let start = self.at;
        let mut is_computed = self.rest().starts_with(b"~");
        while let Some(&byte) = self.rest().first() {
            match byte {
                b'\'' | b'"' | b'`' => is_computed |= self.quoted(byte)?,
                b'$' if self.rest().starts_with(b"$(") => {
                    is_computed = true;
                    self.substitution()?;
                }
                b'\\' if self.is_prose && self.rest().starts_with(b"\\\n") => return None,
                b'\\' => self.at = self.text.len().min(self.at + 2),
                _ if b" \t\r\n;&|<>()".contains(&byte) => break,
                _ => {
                    is_computed |= matches!(byte, b'$' | b'*' | b'?');
                    self.at += 1;
                }
            }
        }
        let raw = &self.text[start..self.at];
        let text = if is_computed {
            raw.to_vec()
        } else {
            shlex::bytes::split(raw)?.concat()
        };
        Some(Word { text, is_computed })
    }

    /// Passes over a quotation, and says whether the shell would expand anything in it.
    fn quoted(&mut self, quote: u8) -> Option<bool> {
        self.at += 1;
        let head = &self.rest()[..self.rest().len().min(600)];
        let is_patch =
            self.is_prose && (looks::is_patch(head) || line_at(head, 0).0.contains_str("<<"));
        let mut is_computed = quote == b'`';
        loop {
            let byte = *self.rest().first()?;
            self.at += 1;
            match byte {
                _ if byte == quote => return Some(is_computed),
                b'\n' if self.is_prose && !is_patch => return None,
                b'\n' => self.carries_text = true,
                b'\\' if quote != b'\'' => self.at = self.text.len().min(self.at + 1),
                b'$' | b'`' if quote == b'"' => is_computed = true,
                _ => {}
            }
        }
    }

    fn substitution(&mut self) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            let byte = *self.rest().first()?;
            self.at += 1;
            match byte {
                b'\n' if self.is_prose => return None,
                b'(' => depth += 1,
                b')' if depth == 1 => return Some(()),
                b')' => depth -= 1,
                _ => {}
            }
        }
    }

    /// The rest of `"$(cat <<'EOF' … EOF )"`, the usual way to give a heredoc as an argument.
    fn substituted_heredoc(&mut self) -> Option<Word> {
        let heredoc = self.heredoc_opening()?;
        self.at = line_at(self.text, self.at).1;
        let body = self.heredoc_body(&heredoc);
        self.carries_text = true;
        self.skip_blanks();
        let is_closed = self.take(")\"");
        Some(Word {
            text: body.text.bytes(self.text).to_vec(),
            is_computed: body.is_expanded || !is_closed,
        })
    }
}
