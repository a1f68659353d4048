//! The steps by which a scenario shrinks. The larger come first.

use super::scenario::{
    Fate, File, Kind, Locator, ODD_NAMES, PLAIN_LINES, Permission, Scenario, Tail,
};

fn set<T: PartialEq + Copy>(field: &mut T, plain: T) -> bool {
    std::mem::replace(field, plain) != plain
}

/// Tries each step on a copy of `file`. A step returns whether it changed anything.
fn of_file(file: &File) -> Vec<File> {
    let mut simpler = Vec::new();
    let mut step = |change: &dyn Fn(&mut File) -> bool| {
        let mut copy = file.clone();
        simpler.extend(change(&mut copy).then_some(copy));
    };
    (0..file.blocks.len()).for_each(|at| step(&|file| file.blocks.drain(at..=at).count() > 0));
    step(&|file| set(&mut file.fate, Fate::Update));
    step(&|file| set(&mut file.kind, Kind::Text));
    step(&|file| {
        !matches!(file.kind, Kind::Text | Kind::Rewritten) && set(&mut file.kind, Kind::OneLine)
    });
    step(&|file| file.kind == Kind::Empty && set(&mut file.kind, Kind::Unchanged));
    step(&|file| file.kind == Kind::BinaryDelta && set(&mut file.kind, Kind::BinaryLiteral));
    step(&|file| file.kind == Kind::BecomesLink && set(&mut file.kind, Kind::Link));
    step(&|file| set(&mut file.permission, Permission::Plain));
    step(&|file| set(&mut file.is_crlf, false));
    step(&|file| set(&mut file.has_final_newline, true));
    step(&|file| set(&mut file.flips_final_newline, false));
    step(&|file| set(&mut file.tail, Tail::Kept));
    let plainer = |name: Option<&'static str>| {
        name.into_iter().flat_map(|name| {
            [None].into_iter().chain(
                ODD_NAMES
                    .iter()
                    .take_while(move |other| **other != name)
                    .map(|other| Some(*other)),
            )
        })
    };
    plainer(file.odd_name).for_each(|name| step(&|file| set(&mut file.odd_name, name)));
    plainer(file.new_name).for_each(|name| step(&|file| set(&mut file.new_name, name)));
    // A file's only change may be an awkward one. A plain one can take its place.
    step(&|file| {
        let tail = set(&mut file.tail, Tail::Kept) | set(&mut file.flips_final_newline, false);
        file.blocks.last_mut().is_some_and(|block| {
            block.added.push(PLAIN_LINES[4]);
            tail
        })
    });
    for (at, block) in file.blocks.iter().enumerate() {
        step(&|file| set(&mut file.blocks[at].mistake, None));
        step(&|file| set(&mut file.blocks[at].locator, Locator::Context));
        step(&|file| set(&mut file.blocks[at].has_marks_in_heading, false));
        for (part, lines) in [&block.above, &block.removed, &block.added, &block.below]
            .into_iter()
            .enumerate()
        {
            fn lines_of(file: &mut File, at: usize, part: usize) -> &mut Vec<&'static str> {
                let block = &mut file.blocks[at];
                match part {
                    0 => &mut block.above,
                    1 => &mut block.removed,
                    2 => &mut block.added,
                    _ => &mut block.below,
                }
            }
            for line in 0..lines.len() {
                step(&|file| lines_of(file, at, part).drain(line..=line).count() > 0);
                step(&|file| {
                    set(
                        &mut lines_of(file, at, part)[line],
                        PLAIN_LINES[part.min(2)],
                    )
                });
            }
        }
    }
    simpler
}

impl Scenario {
    pub(super) fn simpler(&self) -> Vec<Self> {
        let mut simpler = Vec::new();
        let mut step = |change: &mut dyn FnMut(&mut Self)| {
            let mut copy = self.clone();
            change(&mut copy);
            let is_real = !copy.files.is_empty()
                && copy.style.is_real()
                && copy.files.iter().all(|file| file.is_real(&copy.style));
            simpler.extend(is_real.then_some(copy));
        };
        (0..self.files.len()).for_each(|at| step(&mut |copy| drop(copy.files.remove(at))));
        (0..self.style.0.len()).for_each(|at| step(&mut |copy| _ = copy.style.0.remove(at)));
        for (at, file) in self.files.iter().enumerate() {
            of_file(file)
                .into_iter()
                .for_each(|file| step(&mut |copy| copy.files[at] = file.clone()));
        }
        simpler
    }
}
