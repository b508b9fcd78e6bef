//! A spatial hash of boxes on the x-z plane, with a level of cells for each size of box.

use dee_model::space::Bounds;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Each level's cells are this many powers of two wider than the last's.
const LEVEL_SHIFT: u32 = 2;
const LEVELS: usize = 15;

type Level<K> = FxHashMap<(i32, i32), SmallVec<[Entry<K>; 2]>>;

/// Which keys' boxes may overlap a box. It keeps no boxes: the caller says where each was and is.
///
/// `CELL_M` is the side of the finest cells. A search is quickest when it covers only a few.
#[derive(Clone, Debug)]
pub struct Grid<K, const CELL_M: u32 = 4> {
    levels: [Level<K>; LEVELS],
    /// Bit n is set while level n holds anything.
    used: u32,
}

#[derive(Clone, Copy, Debug)]
struct Entry<K> {
    key: K,
    /// Whether this is the first column, and the first row, of the cells that hold the key.
    first: (bool, bool),
}

/// A rectangle of cells on one level.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    level: usize,
    min: (i32, i32),
    max: (i32, i32),
}

impl Span {
    #[inline]
    fn finest<const CELL_M: u32>(bounds: &Bounds) -> Self {
        // Not `floor`, which is a library call on the baseline x86-64.
        let cell = |metres: f64| {
            let cells = metres * (1.0 / f64::from(CELL_M));
            (cells as i32).saturating_sub(i32::from(cells < f64::from(cells as i32)))
        };
        Self {
            level: 0,
            min: (cell(bounds.min.x), cell(bounds.min.z)),
            max: (cell(bounds.max.x), cell(bounds.max.z)),
        }
    }

    #[inline]
    fn on_level(self, level: usize) -> Self {
        let shift = (level - self.level) as u32 * LEVEL_SHIFT;
        let coarser = |(x, z): (i32, i32)| (x >> shift, z >> shift);
        Self { level, min: coarser(self.min), max: coarser(self.max) }
    }

    /// The cells that hold a box: those on the finest level where it is at most three across.
    #[inline]
    fn holding<const CELL_M: u32>(bounds: &Bounds) -> Self {
        let mut span = Self::finest::<CELL_M>(bounds);
        while span.max.0.abs_diff(span.min.0).max(span.max.1.abs_diff(span.min.1)) > 2
            && span.level + 1 < LEVELS
        {
            span = span.on_level(span.level + 1);
        }
        span
    }

    fn cells(self) -> impl Iterator<Item = (i32, i32)> {
        (self.min.0..=self.max.0).flat_map(move |x| (self.min.1..=self.max.1).map(move |z| (x, z)))
    }

    fn count(self) -> u64 {
        let side = |min: i32, max: i32| u64::from(max.abs_diff(min)) + 1;
        side(self.min.0, self.max.0).saturating_mul(side(self.min.1, self.max.1))
    }

    fn contains(self, (x, z): (i32, i32)) -> bool {
        (self.min.0..=self.max.0).contains(&x) && (self.min.1..=self.max.1).contains(&z)
    }
}

impl<K, const CELL_M: u32> Default for Grid<K, CELL_M> {
    fn default() -> Self {
        Self { levels: Default::default(), used: 0 }
    }
}

impl<K: Copy + PartialEq, const CELL_M: u32> Grid<K, CELL_M> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.used == 0
    }

    pub fn insert(&mut self, key: K, bounds: &Bounds) {
        let span = Span::holding::<CELL_M>(bounds);
        self.used |= 1 << span.level;
        for cell in span.cells() {
            let first = (cell.0 == span.min.0, cell.1 == span.min.1);
            self.levels[span.level].entry(cell).or_default().push(Entry { key, first });
        }
    }

    /// Removes a key that was last given these bounds.
    pub fn remove(&mut self, key: K, bounds: &Bounds) {
        let span = Span::holding::<CELL_M>(bounds);
        let level = &mut self.levels[span.level];
        for cell in span.cells() {
            let entries = level.get_mut(&cell).expect("the key was inserted with these bounds");
            let place = entries.iter().position(|entry| entry.key == key);
            entries.swap_remove(place.expect("the key was inserted with these bounds"));
            if entries.is_empty() {
                level.remove(&cell);
            }
        }
        if level.is_empty() {
            self.used &= !(1 << span.level);
        }
    }

    /// Whether a key can go from one box to the other with no change to the grid.
    #[inline]
    pub fn same_cells(from: &Bounds, to: &Bounds) -> bool {
        Span::finest::<CELL_M>(from) == Span::finest::<CELL_M>(to)
    }

    #[inline]
    pub fn shift(&mut self, key: K, from: &Bounds, to: &Bounds) {
        if !Self::same_cells(from, to) {
            self.remove(key, from);
            self.insert(key, to);
        }
    }

    /// Visits, once each, every key whose box overlaps `bounds` and some whose boxes are only near.
    #[inline]
    pub fn visit(&self, bounds: &Bounds, mut visit: impl FnMut(K)) {
        let finest = Span::finest::<CELL_M>(bounds);
        let mut used = self.used;
        while used != 0 {
            let span = finest.on_level(used.trailing_zeros() as usize);
            used &= used - 1;
            let level = &self.levels[span.level];
            let mut visit_cell = |cell: (i32, i32), entries: &[Entry<K>]| {
                for Entry { key, first } in entries {
                    if (first.0 || cell.0 == span.min.0) && (first.1 || cell.1 == span.min.1) {
                        visit(*key);
                    }
                }
            };
            if span.count() > (level.len() as u64).max(4) {
                let inside = level.iter().filter(|(cell, _)| span.contains(**cell));
                inside.for_each(|(cell, entries)| visit_cell(*cell, entries));
                continue;
            }
            for x in span.min.0..=span.max.0 {
                for z in span.min.1..=span.max.1 {
                    if let Some(entries) = level.get(&(x, z)) {
                        visit_cell((x, z), entries);
                    }
                }
            }
        }
    }
}
