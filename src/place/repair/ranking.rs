//! Finds the cheapest way to lay a hunk's cores in the file, and the ways that are nearly as cheap.

use super::evidence::{self, Evidence, LINE, Mistake, Side};
use super::layout::{Core, Entry, Layout};
use super::names::Anchors;
use super::rows::Rows;
use crate::place::choose::doubts::may_have_changed;
use crate::place::index::FileSearch;
use crate::place::task::Task;
use std::ops::Range;

/// The best place must cost this much less than any other.
const MARGIN: usize = 8;
/// A core that stands in more places than this says too little.
const MOST_PLACES: usize = 4000;

/// One way to lay a hunk in the file.
pub(super) struct Fit {
    /// The row at which each core begins.
    pub cores: Vec<usize>,
    /// Each entry that stands in the file word for word, with its row, in order. Never empty.
    pub pairs: Vec<(usize, usize)>,
    pub mistakes: Vec<Mistake>,
}

impl Fit {
    pub fn lines(&self, rows: &Rows<'_>) -> Range<usize> {
        rows.line(self.pairs[0].1)..rows.line(self.pairs[self.pairs.len() - 1].1) + 1
    }

    /// The entries that are not in the file word for word.
    pub fn failed(&self) -> impl Iterator<Item = usize> {
        self.mistakes.iter().filter_map(|mistake| match *mistake {
            Mistake::NearCopy { entry, .. } | Mistake::Absent { entry, .. } => Some(entry),
            Mistake::Skip { .. } => None,
        })
    }

    pub fn failures(&self) -> usize {
        self.failed().count()
    }

    /// One line is evidence enough if only its white space differs, and no other line of the file has its text.
    pub fn has_unique_change(&self, layout: &Layout<'_>, rows: &Rows<'_>) -> bool {
        let is_unique =
            |entry: &Entry<'_>| entry.has_substance() && rows.with_id(entry.id, 0).nth(1).is_none();
        self.mistakes.is_empty() && layout.entries.iter().any(is_unique)
    }

    /// Whether at most a quarter of the lines fail, and two lines of substance match. An anchor counts as one.
    pub fn is_convincing(&self, layout: &Layout<'_>, anchors: &Anchors<'_>) -> bool {
        let entries = &layout.entries;
        let substantial = self
            .pairs
            .iter()
            .filter(|(entry, _)| entries[*entry].has_substance())
            .count();
        self.failures() <= (entries.len() / 4).max(1)
            && !self.failed().any(|entry| entries[entry].lacks_prefix)
            && substantial + anchors.len() >= 2
    }
}

pub(super) struct Ranking {
    pub best: Fit,
    /// If some core could as well lie elsewhere: the rows at which it could, its best among them.
    pub rivals: Vec<usize>,
}

/// A place for one core.
struct Place {
    row: usize,
    /// Its own cost, with that of the outer context if it is the first or last core.
    cost: usize,
    /// The least cost of all the cores above it, and the place of the one before it that gives that cost.
    above: Option<(usize, usize)>,
    /// The least cost of all the cores below it.
    below: Option<usize>,
}

impl Place {
    fn total(&self) -> Option<usize> {
        Some(self.above?.0 + self.cost + self.below?)
    }
}

pub(super) struct Ranker<'r, 'f, 'p> {
    pub search: &'r mut FileSearch<'f>,
    pub task: Task<'r, 'p>,
    pub rows: &'r Rows<'f>,
    pub anchors: &'r Anchors<'p>,
    /// How many more comparisons may be made. Past it, hunks are left unrepaired, which keeps the time linear.
    pub budget: &'r mut usize,
}

impl Ranker<'_, '_, '_> {
    fn spend(&mut self, work: usize) -> Option<()> {
        let left = self.budget.checked_sub(work);
        *self.budget = left.unwrap_or(0);
        left.map(|_| ())
    }

    /// `None` if some core is not in the file, or the budget ran out.
    pub fn rank(&mut self, layout: &Layout<'_>) -> Option<Ranking> {
        let mut places: Vec<_> = (0..layout.cores.len())
            .map(|core| self.places(layout, core))
            .collect::<Option<_>>()?;
        let last = places.len() - 1;
        places[0]
            .iter_mut()
            .for_each(|place| place.above = Some((0, 0)));
        places[last]
            .iter_mut()
            .for_each(|place| place.below = Some(0));

        let mut links = Vec::with_capacity(last);
        for core in 0..last {
            links.push(self.links(layout, core, &places[core], &places[core + 1])?);
            for &(upper, lower, cost) in &links[core] {
                let Some((above, _)) = places[core][upper].above else {
                    continue;
                };
                let through = (above + places[core][upper].cost + cost, upper);
                let best = &mut places[core + 1][lower].above;
                *best = Some(best.map_or(through, |best| best.min(through)));
            }
        }
        for core in (0..last).rev() {
            for &(upper, lower, cost) in &links[core] {
                let Some(below) = places[core + 1][lower].below else {
                    continue;
                };
                let through = cost + places[core + 1][lower].cost + below;
                let best = &mut places[core][upper].below;
                *best = Some(best.map_or(through, |best| best.min(through)));
            }
        }

        let totals = places[last]
            .iter()
            .enumerate()
            .filter_map(|(index, place)| Some((place.total()?, index)));
        let (least, mut index) = totals.min()?;
        let mut cores = vec![0; places.len()];
        for core in (0..=last).rev() {
            cores[core] = places[core][index].row;
            index = places[core][index].above?.1;
        }
        let close = |places: &Vec<Place>| -> Vec<usize> {
            let is_close =
                |place: &&Place| place.total().is_some_and(|total| total < least + MARGIN);
            places
                .iter()
                .filter(is_close)
                .map(|place| place.row)
                .collect()
        };
        let rivals = places
            .iter()
            .map(close)
            .find(|close| close.len() > 1)
            .unwrap_or_default();
        Some(Ranking {
            best: self.fit(layout, cores)?,
            rivals,
        })
    }

    /// The first line of another place that has all the hunk's lines with text in a row, but for one line of a core.
    /// The outer `None` means that the budget ran out.
    pub fn changed_duplicate(&mut self, layout: &Layout<'_>, fit: &Fit) -> Option<Option<usize>> {
        let (rows, entries) = (self.rows, &layout.entries);
        // With only one line wrong, one of the two rarest is right.
        let mut probes: Vec<_> = (0..entries.len()).collect();
        probes.sort_by_cached_key(|&entry| rows.count(entries[entry].id));
        for &probe in probes.iter().take(2) {
            for start in rows
                .with_id(entries[probe].id, probe)
                .map(|row| row - probe)
            {
                let mut cores = layout.cores.iter().zip(&fit.cores);
                let is_own_place = cores.all(|(core, &row)| start + core.entries.start == row);
                if is_own_place || start + entries.len() > rows.len() {
                    continue;
                }
                let mut differing =
                    (0..entries.len()).filter(|&entry| entries[entry].id != rows.id(start + entry));
                let (first, second) = (differing.next(), differing.next());
                self.spend(1 + second.unwrap_or(entries.len()) / 8)?;
                let (Some(entry), None) = (first, second) else {
                    continue;
                };
                let is_credible =
                    may_have_changed(entries[entry].text, rows.text(start + entry), entries.len());
                let (top, core) = (
                    rows.line(start),
                    rows.line(start + layout.cores[0].entries.start),
                );
                let is_in_core = layout
                    .cores
                    .iter()
                    .any(|core| core.entries.contains(&entry));
                if is_credible && is_in_core && self.anchors.admit(self.search, top, core) {
                    return Some(Some(top));
                }
            }
        }
        Some(None)
    }

    /// Every place where a core stands word for word, in the scope of the anchors.
    fn places(&mut self, layout: &Layout<'_>, number: usize) -> Option<Vec<Place>> {
        let (rows, core) = (self.rows, &layout.cores[number]);
        let ids: Vec<_> = layout.entries[core.entries.clone()]
            .iter()
            .map(|entry| entry.id)
            .collect();
        let (offset, &rarest) = ids
            .iter()
            .enumerate()
            .min_by_key(|(_, id)| rows.count(**id))?;
        let mut starts = Vec::new();
        for start in rows.with_id(rarest, offset).map(|row| row - offset) {
            let same = ids
                .iter()
                .zip(start..rows.len())
                .take_while(|&(&id, row)| id == rows.id(row))
                .count();
            self.spend(1 + same / 8)?;
            starts.extend((same == ids.len()).then_some(start));
            if starts.len() > MOST_PLACES {
                return None;
            }
        }

        let mut places = Vec::new();
        for row in starts {
            let evidence = self.own_evidence(layout, number, row);
            self.spend(evidence.work)?;
            let matched = || evidence.pairs.iter().map(|pair| pair.1);
            let bottom = matched().max()?;
            // Context that was reached by a skip may lie in another scope than the change does.
            let has_skip = evidence
                .mistakes
                .iter()
                .any(|mistake| matches!(mistake, Mistake::Skip { first } if *first < row));
            let top = rows.line(if has_skip { row } else { matched().min()? });
            let is_last = number + 1 == layout.cores.len();
            let misses_end = is_last && self.task.hunk.end_of_file && bottom + 1 < rows.len();
            let is_in_scope = number > 0 || self.anchors.admit(self.search, top, rows.line(row));
            if is_in_scope && !misses_end {
                let is_out_of_order = rows.line(row + ids.len() - 1) < self.task.earlier.cursor;
                let is_shifted = evidence.is_shifted(layout, rows);
                let is_off_stated_line = number == 0
                    && self.task.expected_line().is_some_and(|expected| {
                        expected.saturating_add(layout.old_lines_above_first_core) != rows.line(row)
                    });
                let cost = evidence.cost
                    + LINE * (usize::from(is_out_of_order) + usize::from(is_shifted))
                    + MARGIN * usize::from(is_off_stated_line);
                places.push(Place {
                    row,
                    cost,
                    above: None,
                    below: None,
                });
            }
        }
        Some(places)
    }

    /// A core at `row`, with the outer context on whichever side it has any.
    fn own_evidence(&self, layout: &Layout<'_>, number: usize, row: usize) -> Evidence {
        let entries = layout.cores[number].entries.clone();
        let last_row = row + entries.len() - 1;
        let mut evidence = Evidence {
            work: entries.len(),
            pairs: entries.zip(row..).collect(),
            ..Evidence::default()
        };
        if number == 0 {
            evidence.extend(evidence::outer(layout, self.rows, Side::Above, row));
        }
        if number + 1 == layout.cores.len() {
            evidence.extend(evidence::outer(layout, self.rows, Side::Below, last_row));
        }
        evidence
    }

    /// For a core and the next, each pair of places that the context between them allows, with its cost.
    fn links(
        &mut self,
        layout: &Layout<'_>,
        core: usize,
        uppers: &[Place],
        lowers: &[Place],
    ) -> Option<Vec<(usize, usize, usize)>> {
        let mut links = Vec::new();
        for (upper, above) in uppers.iter().enumerate() {
            let mut work = 1;
            for (lower, below) in lowers.iter().enumerate() {
                let between = self.between(layout, core, above.row, below.row, &mut work);
                links.extend(between.map(|evidence| (upper, lower, evidence.cost)));
            }
            self.spend(work)?;
        }
        Some(links)
    }

    fn between(
        &self,
        layout: &Layout<'_>,
        core: usize,
        upper: usize,
        lower: usize,
        work: &mut usize,
    ) -> Option<Evidence> {
        let [Core { entries: above, .. }, Core { entries: below, .. }] =
            &layout.cores[core..core + 2]
        else {
            return None;
        };
        *work += 1;
        let gap = upper + above.len()..lower;
        if gap.start > gap.end {
            return None;
        }
        evidence::inner(layout, self.rows, above.end..below.start, gap, work)
    }

    fn fit(&self, layout: &Layout<'_>, cores: Vec<usize>) -> Option<Fit> {
        let mut all = Evidence::default();
        for (number, &row) in cores.iter().enumerate() {
            all.extend(self.own_evidence(layout, number, row));
            if let Some(&next) = cores.get(number + 1) {
                all.extend(self.between(layout, number, row, next, &mut 0)?);
            }
        }
        all.pairs.sort_unstable();
        let is_true =
            |&(entry, row): &(usize, usize)| self.rows.has_text(row, layout.entries[entry].text);
        all.pairs.iter().all(is_true).then_some(Fit {
            cores,
            pairs: all.pairs,
            mistakes: all.mistakes,
        })
    }
}
