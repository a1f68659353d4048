//! The one table of diagnostic codes, behind `lint --explain` and `docs/reference/codes.md`.

use super::Severity;
use std::fmt;

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $meaning:literal $advice:literal $command:literal $input:expr;)*) => {
        /// The stable name of a kind of problem.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            /// The name used in reports and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            /// The usual severity. The explanation says where a code can have another.
            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }

            /// What to do about it, where a diagnostic has no advice of its own.
            pub(super) fn advice(self) -> &'static str {
                match self { $(Code::$variant => $advice,)* }
            }

            fn entry(self) -> (&'static str, &'static str, &'static str) {
                match self { $(Code::$variant => ($meaning, $command, $input),)* }
            }
        }
    };
}

macro_rules! v4a {
    ($sections:literal) => {
        concat!("*** Begin Patch\n", $sections, "*** End Patch\n")
    };
}

macro_rules! edit {
    ($hunks:literal) => {
        concat!(
            "*** Begin Patch\n*** Update File: f.txt\n",
            $hunks,
            "*** End Patch\n"
        )
    };
}

macro_rules! diff {
    ($hunks:literal) => {
        concat!("--- a/f.txt\n+++ b/f.txt\n", $hunks)
    };
}

// Each row: variant, name, severity, meaning, advice, and an example as a command and its input.
// A test runs every example against the files that `EXAMPLE_FILES` describes.
codes! {
    NoPatch "no_patch" Error "The input holds no patch, or an envelope with no section."
        "send a `*** Begin Patch` envelope, a unified diff, or SEARCH/REPLACE blocks"
        "lint" "I could not find the bug.\n";
    NotUnifiedDiff "not_unified_diff" Error "A unified diff was required, and the input is something else."
        "send a unified diff, with `---`, `+++` and `@@` lines"
        "lint --format unified" edit!("@@\n-one\n+1\n");
    WrongFormat "wrong_format" Error "Another format than the input's was required, or one reply mixes formats."
        "send the whole patch again, in the format that was asked for"
        "lint --format v4a" diff!("@@ -1 +1 @@\n-one\n+1\n");
    UnsupportedDiff "unsupported_diff" Error "A combined diff, a context diff or a submodule change, none of which can be applied."
        "send a unified diff of ordinary files against one parent"
        "lint" "diff --cc f.txt\nindex 1a2b3c4,5d6e7f8..9a0b1c2\n";
    InvalidJson "invalid_json" Error "A tool call, operation or row of `batch` is not well formed."
        "send the call again as valid JSON, with all of the tool's fields"
        "lint" "{\"type\": \"update_file\", \"diff\": \"-one\"}\n";
    InvalidEncoding "invalid_encoding" Error "The patch is damaged UTF-16, or the edit cannot be made in the file's encoding."
        "send the patch as UTF-8, and name the file's encoding with `--encoding`"
        "lint -C ." v4a!("*** Update File: latin.txt\n@@\n-a\n+é\n");
    Truncated "truncated" Error "The patch stops before its end. A doubt for a short hunk that ends in context inside a fence that is never closed."
        "send the whole patch again"
        "lint" "*** Begin Patch\n*** Update File: f.txt\n@@\n-one\n";
    UnprefixedLine "unprefixed_line" Error "A line inside a hunk begins with none of space, `+` and `-`."
        "begin each line of a hunk with a space (unchanged), `+` (added) or `-` (removed)"
        "lint" v4a!("*** Add File: new.txt\n+first\nsecond\n");
    MissingHeader "missing_header" Error "A hunk has no file header above it, a section no `*** Begin Patch`, or a block no file name or no SEARCH line."
        "name the file above its hunks"
        "lint" "@@ -1 +1 @@\n-one\n+1\n";
    InvalidHeader "invalid_header" Error "A file header is malformed or contradicts itself."
        "write the header as `--- a/PATH` and `+++ b/PATH`"
        "lint" "--- /dev/null\n+++ /dev/null\n@@ -1 +1 @@\n-one\n+1\n";
    InvalidHunkHeader "invalid_hunk_header" Warning "An `@@` line has numbers that cannot be read, so the hunk is placed by context alone. An error where a needed `@@` line is missing."
        "write it as `@@ -START,COUNT +START,COUNT @@`"
        "lint" diff!("@@ -1,x +1,y @@\n-one\n+1\n");
    EmptyHunk "empty_hunk" Error "A section has no hunk, or a hunk no lines."
        "add the lines to change, or leave this part out"
        "lint" edit!("");
    DialectSyntax "dialect_syntax" Error "The chosen dialect refuses this syntax, as the tool that it mirrors does."
        "send one plain `*** Begin Patch` envelope, with nothing around it"
        "lint --dialect codex" edit!("@@ one\n@@ same\n-two\n+2\n");
    InvalidPath "invalid_path" Error "A path is empty, too long, a URL, begins with `~` or a variable, holds a NUL or a newline, runs into a loop of symbolic links, or has a name that hunkit or Windows reserves."
        "give the path relative to the root of the project"
        "lint" v4a!("*** Add File: .\n+x\n");
    PathEscapesRoot "path_escapes_root" Error "A path leaves the root, by `..`, an absolute path or a symbolic link, or enters `.git`."
        "change only files inside the project, and outside `.git`"
        "lint" v4a!("*** Add File: ../x\n+x\n");
    FileExists "file_exists" Error "An add, move or copy would replace a file that has content."
        "update the file instead"
        "lint -C ." v4a!("*** Add File: f.txt\n+x\n");
    FileNotFound "file_not_found" Error "The file to update, move or delete does not exist."
        "give the path relative to the root; to create the file, add it instead"
        "lint -C ." v4a!("*** Delete File: f.text\n");
    NotAFile "not_a_file" Error "The path is a folder, a FIFO or a device, or lies below a file."
        "name an ordinary file"
        "lint -C ." v4a!("*** Add File: f.txt/x\n+x\n");
    AnchorNotFound "anchor_not_found" Error "The text after `@@` is not a line of the file, or the start of one."
        "after `@@ `, copy a whole line from above the change"
        "lint -C ." edit!("@@ onne\n-two\n+2\n");
    ContextNotFound "context_not_found" Error "The hunk's context and `-` lines are not in the file, or a delete does not list the whole file."
        "read the file again, and copy the old text exactly"
        "lint -C ." edit!("@@\n one\n-too\n+2\n");
    IndentMismatch "indent_mismatch" Error "A hunk that adds lines matches only at another indentation, so the new lines would be misindented. A doubt for a string replacement that begins in a line's indentation and would leave lines at another depth."
        "indent every line as the file does"
        "lint -C ." edit!("@@\n   one\n+  more\n");
    AmbiguousMatch "ambiguous_match" Error "A hunk that changes something fits several places. A doubt if they are exact matches of a V4A or unified hunk; ignoring it takes the first, or the nearest to the stated line."
        "add lines that only the intended place has"
        "lint -C ." edit!("@@\n-same\n+first\n");
    AlreadyApplied "already_applied" Error "The file already has the new text. A doubt if the old text is there too, and applying would repeat lines or edit a duplicate."
        "if the change is in place, leave it out"
        "lint -C ." edit!("@@\n-1\n+one\n");
    OverlappingHunks "overlapping_hunks" Warning "Two hunks cover the same lines. An error when both change them."
        "merge the two hunks into one"
        "lint" diff!("@@ -1,2 +1,2 @@\n-one\n+1\n same\n@@ -2,2 +2,2 @@\n same\n-two\n+2\n");
    InvalidBinary "invalid_binary" Error "A binary patch is damaged, has no data, or was made from other content."
        "make the diff again with `git diff --binary`"
        "lint -C ." "diff --git a/f.txt b/f.txt\nindex 1111111..2222222 100644\nBinary files a/f.txt and b/f.txt differ\n";
    NotReversible "not_reversible" Error "The patch does not hold what is needed to undo it."
        "send the opposite change as a patch of its own"
        "apply -R" v4a!("*** Delete File: f.txt\n");
    Unrepresentable "unrepresentable" Error "The target format cannot say this change. A warning with `--lossy`, which leaves that part out."
        "keep the patch's format"
        "convert --to v4a" "diff --git a/f.txt b/f.txt\nold mode 100644\nnew mode 100755\n";
    LimitExceeded "limit_exceeded" Error "The patch, a file, all its files together, inflated binary data or JSON nesting is past its size cap."
        "send a smaller patch, or raise the cap"
        "lint --max-patch-bytes 20" edit!("@@\n-one\n+1\n");
    MaxFilesChangedExceeded "max_files_changed_exceeded" Error "The patch changes more files than the policy allows."
        "make a smaller change"
        "lint --max-files 1" v4a!("*** Add File: a\n+x\n*** Add File: b\n+x\n");
    MaxLinesChangedExceeded "max_lines_changed_exceeded" Error "The patch has more `+` and `-` lines than the policy allows."
        "make a smaller change"
        "lint --max-lines 1" edit!("@@\n-one\n+1\n");
    LineCountUnknown "line_count_unknown" Error "There is a line limit, and the patch does not show how many lines it changes: a binary patch, or a delete, overwrite or `replace_all` whose file was not read."
        "make the change with hunks that list its lines, or check the patch against the files"
        "lint --max-lines 30" v4a!("*** Delete File: f.txt\n");
    TestsEditNotAllowed "tests_edit_not_allowed" Error "The patch touches a test, which the policy forbids."
        "leave this file out of the patch"
        "lint --deny-tests" v4a!("*** Delete File: tests/test_a.py\n");
    DepsEditNotAllowed "deps_edit_not_allowed" Error "The patch touches a manifest or lock file, which the policy forbids."
        "leave this file out of the patch"
        "lint --deny-deps" v4a!("*** Add File: requirements.txt\n+flask\n");
    OutOfScope "out_of_scope" Error "A path is denied, or is outside every allowed glob."
        "leave this file out of the patch"
        "lint --allow src" edit!("@@\n-one\n+1\n");
    ForbiddenText "forbidden_text" Error "An added line matches a forbidden pattern."
        "make the change without that text"
        "lint --forbid TODO" edit!("@@\n-one\n+TODO\n");
    FileChanged "file_changed" Error "Another program changed a file between planning and writing. Nothing was written; plan again. Exit 2."
        "read the file again, and send the patch again"
        "" "An editor saves f.txt after `plan` has read it and before `DiskTree::write` replaces it.\n";
    IoError "io_error" Error "A file could not be read or written. Whatever had been written was rolled back. Exit 2."
        "the patch is not at fault: remove the cause, and send it again"
        "" "The disk fills up while the new files are being staged.\n";
    HunkCountMismatch "hunk_count_mismatch" Warning "An `@@` line claims other counts than its body has. The body is believed."
        "correct the counts on the `@@` line"
        "lint" diff!("@@ -1,7 +1,7 @@\n-one\n+1\n same\n");
    MissingNewline "missing_newline" Error "A doubt: a diff ends in a changed line that has no newline and may be cut short, or a string replacement would join two lines."
        "end the last line with a newline"
        "lint" diff!("@@ @@\n-one\n+fir");
    IgnoredLine "ignored_line" Error "A doubt: a line outside every hunk may belong to one. A warning for a description above the first header, `Only in` and svn's properties."
        "move the line into a hunk, or remove it"
        "lint" diff!("@@ -1 +1 @@\n-one\n+1\n\nAlso:\n+more\n");
    AbsolutePath "absolute_path" Warning "A path is absolute, and without a root it cannot be checked."
        "give the path relative to the root of the project"
        "lint" v4a!("*** Add File: /srv/a.py\n+x\n");
    NoChange "no_change" Warning "A section leaves its file as it was."
        "leave this part out, or make its new text differ from the old"
        "lint" edit!("@@\n-one\n+one\n");
    LooseMatch "loose_match" Warning "The hunk matched only after ignoring white space or folding punctuation."
        "copy the lines exactly, white space included"
        "lint -C ." edit!("@@\n-one \n+1\n");
    OutOfOrder "out_of_order" Warning "The hunk was found only above the one before it."
        "put hunks in the order of the file"
        "lint -C ." edit!("@@\n-two\n+2\n@@\n-one\n+1\n");
    BeyondAnchor "beyond_anchor" Error "A doubt: an anchor or heading opens a block, and the hunk matches only outside it."
        "name the function or class that holds the change"
        "lint -C ." v4a!("*** Update File: a.py\n@@ def f():\n-    return 2\n");
    UnanchoredInsertion "unanchored_insertion" Error "A doubt: nothing but a line number, or nothing at all, places new lines. Ignoring it takes the stated line, or the end of the file for a section's only hunk."
        "add the unchanged lines above and below it"
        "lint -C ." edit!("@@\n+last\n");
    EstimatedLines "estimated_lines" Warning "The files were not read, so line numbers and placement are unchecked."
        "convert the patch with its files"
        "convert --to unified --no-files" edit!("@@\n-two\n+2\n");
    GuessedFix "guessed_fix" Warning "`--unsafe-fixes` made a repair that may not be what the author meant."
        "correct the line yourself"
        "lint --fix --unsafe-fixes" v4a!("*** Add File: new.txt\n+first\nsecond\n");
    DialectsDisagree "dialects_disagree" Warning "Codex or the Agents SDK would refuse this patch, or produce other files than hunkit does."
        "give each hunk three lines of context and at most one anchor"
        "lint -C ." edit!("@@ one\n+more\n");
    TrailingWhitespace "trailing_whitespace" Warning "An added line ends in white space."
        "remove the white space at the end of the line"
        "lint" edit!("@@\n-one\n+1 \n");
    SpaceBeforeTab "space_before_tab" Warning "An added line is indented with a space before a tab."
        "indent with tabs first, or with spaces alone"
        "lint" edit!("@@\n-one\n+ \t1\n");
    BlankLineAtEof "blank_line_at_eof" Warning "The patch adds blank lines at the end of a file."
        "remove the last, blank line"
        "lint" v4a!("*** Add File: new.txt\n+x\n+\n");
    ConflictMarker "conflict_marker" Warning "An added line opens or closes a merge conflict."
        "resolve the conflict, and remove its markers"
        "lint" edit!("@@\n one\n+<<<<<<< ours\n");
    ElidedCode "elided_code" Error "A doubt: lines of the file would be lost to a placeholder, such as a comment that stands for them, or a write loses a function that its file still calls."
        "write the code out in full"
        "lint" edit!("@@\n-one\n+# ... rest unchanged\n");
    InvisibleCharacter "invisible_character" Warning "An added line holds an invisible or bidirectional control character."
        "remove the character, or write it as an escape"
        "lint" edit!("@@\n-one\n+o\u{200B}ne\n");
    CredentialFile "credential_file" Warning "The patch writes a file that usually holds secrets, or adds a private key."
        "leave secrets out of the patch"
        "lint" v4a!("*** Add File: .env\n+TOKEN=1\n");
    WrapperRemoved "wrapper_removed" Note "Prose, a fence, a heredoc, JSON, colours or an encoding was removed from around the patch."
        "send the patch alone"
        "lint" concat!("Here it is:\n", edit!("@@\n-one\n+1\n"));
    HunkMoved "hunk_moved" Note "The hunk was found at another line than it states."
        "correct the line numbers"
        "lint -C ." diff!("@@ -9 +9 @@\n-one\n+1\n");
    IgnoredCall "ignored_call" Error "A doubt: a tool call or shell command may change files, but its edit could not be read."
        "send every edit as a call to an edit tool, with its text in the call"
        "lint" "{\"commands\": [\"git apply other.patch\", \"apply_patch <<EOF\\n*** Begin Patch\\n*** Delete File: f.txt\\n*** End Patch\\nEOF\"]}\n";
    UnsupportedScript "unsupported_script" Error "A shell or JavaScript call applies a patch, but only running it would tell which patch, or where."
        "send the patch as literal text, straight to `apply_patch`"
        "lint" concat!("cd \"$DIR\" && apply_patch <<'EOF'\n", edit!("@@\n-one\n+1\n"), "EOF\n");
    Repaired "repaired" Warning "`--repair` corrected a mistake. The field `repair` gives its kind, and what the patch and the file have."
        "copy the lines exactly as the file has them"
        "lint --repair -C ." edit!("@@\n one\n\n same\n-two\n+2\n");
    Locked "locked" Error "Another writer held the folder for longer than the wait allows. Nothing was written. Exit 2."
        "the patch is not at fault: send it again later"
        "" "Two agents apply patches to one folder, and the first is suspended in the middle of its write.\n";
    Recovered "recovered" Warning "An earlier write had been killed, and was undone or finished first."
        "check the files, and send the patch again"
        "" "`hunkit apply` is killed while it replaces 600 files. The next one first puts the old files back.\n";
    InvalidBlock "invalid_block" Error "A SEARCH/REPLACE block has no divider, more than one line that could be it, or a line number among its lines."
        "write `<<<<<<< SEARCH`, the old lines, `=======`, the new lines and `>>>>>>> REPLACE`"
        "lint" "f.txt\n<<<<<<< SEARCH\none\n=======\n1\n=======\nuno\n>>>>>>> REPLACE\n";
    StrayText "stray_text" Error "A doubt: the new text holds something left over from its way here, such as a viewer's line numbers or notice, escaped newlines or a call's closing tag."
        "send only the text that the file is to hold"
        "lint" v4a!("*** Add File: new.txt\n+text\n+</invoke>\n");
    InterruptedWrite "interrupted_write" Error "A killed write has left some files old and others new, or its journal is not known to belong to this tree. Exit 2."
        "run `hunkit recover`"
        "" "`hunkit apply` is killed while it replaces 600 files, and `hunkit lint -C .` is run next.\n";
    ChangedOutside "changed_outside" Warning "A log shows that a file changed in a way that its calls do not tell: by a formatter, a command such as `sed -i`, the user, or a rewind. It is a doubt for `apply`, and for `convert` too if the file's `evidence` is `incomplete`."
        "check the file; `--ignore changed_outside` goes on from what the log holds"
        "" "A formatter runs between two edits, so the second edit's copy of the file is not what the first left.\n";
    MergeConflict "merge_conflict" Error "With a base: the file has changed since the edit's author saw it, at the same lines as the edit. No conflict markers are ever written."
        "read the file again, and write the edit for what it holds now"
        "" "The edit turns `one` into `1`, and someone has since turned it into `uno`.\n";
    Merged "merged" Note "With a base: the file had changed elsewhere since the edit's author saw it. Both changes are in the result."
        "read the file again before you edit near the other change"
        "" "The edit changes line 40, and someone has since added an import.\n";
    BrokenSyntax "broken_syntax" Warning "A file parsed before the patch, or is new, and does not parse after it; or a `--check` command accepts only the old file. It is a doubt if JSON or TOML breaks, or a whole file looks cut off."
        "correct the edit so that the file parses"
        "lint -C ." v4a!("*** Add File: b.py\n+print(1\n");
    UnseenFile "unseen_file" Error "In a workspace: a call would overwrite a file that the model has not been shown."
        "view the whole file first, or change only a part of it"
        "" "The model writes `README.md`, which exists, without viewing it.\n";
    PartialWord "partial_word" Error "A doubt: a replacement's old text begins or ends inside a name or a number, and the edit changes that name or number."
        "give the whole name or number in both texts"
        "lint -C ." "{\"path\": \"f.txt\", \"old_str\": \"wo\", \"new_str\": \"en\"}\n";
    InvalidOption "invalid_option" Error "An option was given that the function cannot honour. Exit 2."
        "leave the option out of this call"
        "" "A patch is parsed with the default options, and planned with `reverse`.\n";
    UnfitForGit "unfit_for_git" Warning "The files were not read, and `git apply` may refuse or misplace this hunk."
        "convert the patch with its files"
        "convert --to unified --no-files" edit!("@@\n one\n-same\n+2\n");
}

const EXAMPLE_FILES: &str = "f.txt holds the lines one, same, two, same; latin.txt is Latin-1 and begins with the line a; in a.py, f returns 1 and g returns 2";

impl Code {
    /// The code with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }

    /// What the code means, with an example, as Markdown.
    pub fn explanation(self) -> String {
        let (meaning, command, input) = self.entry();
        let heading = format!("## {self}\n\nSeverity: {}. {meaning}\n\n", self.severity());
        if command.is_empty() {
            return format!("{heading}Example: {input}");
        }
        let files = if command.contains("-C") {
            format!(" ({EXAMPLE_FILES})")
        } else {
            String::new()
        };
        let input = input.replace('\u{200B}', "<U+200B>");
        format!(
            "{heading}Example, for `hunkit {command}`{files}:\n\n```text\n{}\n```\n",
            input.trim_end_matches('\n')
        )
    }

    /// Whether a problem with this code can be a doubt or a warning, and so be ignored.
    #[cfg(feature = "cli")]
    pub(crate) fn can_be_ignored(self) -> bool {
        use Code::*;
        let is_doubt = matches!(
            self,
            AmbiguousMatch
                | BeyondAnchor
                | UnanchoredInsertion
                | AlreadyApplied
                | Truncated
                | MissingNewline
                | IgnoredLine
                | ElidedCode
                | StrayText
                | IndentMismatch
                | IgnoredCall
                | PartialWord
        );
        is_doubt
            || matches!(self, Unrepresentable | InvalidHeader)
            || self.severity() != Severity::Error
    }

    pub(crate) fn example(self) -> (&'static str, &'static str) {
        (self.entry().1, self.entry().2)
    }

    pub(crate) fn is_from_policy(self) -> bool {
        (Code::MaxFilesChangedExceeded..=Code::ForbiddenText).contains(&self)
    }

    /// Whether the trouble lies outside the patch.
    pub(crate) fn is_environmental(self) -> bool {
        matches!(
            self,
            Code::IoError
                | Code::FileChanged
                | Code::Locked
                | Code::InterruptedWrite
                | Code::InvalidOption
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl serde::Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> serde::Deserialize<'de> for Code {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Code::from_name(&name)
            .ok_or_else(|| serde::de::Error::custom(format!("there is no code `{name}`")))
    }
}
