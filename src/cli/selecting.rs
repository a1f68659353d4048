//! `--include`, `--exclude` and `--only`. The order of globs matters, so they are read from the matches by hand.

use crate::{Options, Selection};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, Error};

pub(super) struct Selecting(Selection);

impl Selecting {
    pub fn options(&self, others: Options) -> Options {
        Options {
            selection: self.0.clone(),
            ..others
        }
    }
}

impl clap::Args for Selecting {
    fn augment_args(command: Command) -> Command {
        let flag = |name| {
            Arg::new(name)
                .long(name)
                .value_name("GLOB")
                .action(ArgAction::Append)
                .help_heading("Selecting")
        };
        command
            .arg(
                flag("include").help(
                    "Take only the files that match; as in git, the first glob to match decides",
                ),
            )
            .arg(flag("exclude").help("Leave out the files that match"))
            .arg(
                flag("only")
                    .action(ArgAction::Set)
                    .value_name("PART")
                    .value_parser(["tests", "source"])
                    .help("Take only the tests, or only the rest"),
            )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Selecting {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let mut globs = Vec::new();
        for flag in ["include", "exclude"] {
            let values = matches.get_many::<String>(flag).into_iter().flatten();
            globs.extend(
                matches
                    .indices_of(flag)
                    .into_iter()
                    .flatten()
                    .zip(values)
                    .map(|(index, glob)| (index, flag, glob)),
            );
        }
        globs.sort();
        let mut selection = Selection::default();
        for (_, flag, glob) in globs {
            let added = if flag == "include" {
                selection.include(glob)
            } else {
                selection.exclude(glob)
            };
            selection = added.map_err(|error| Error::raw(ErrorKind::InvalidValue, error))?;
        }
        let part = matches
            .get_one::<String>("only")
            .and_then(|part| part.parse().ok());
        Ok(Self(part.into_iter().fold(selection, Selection::only)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
