//! Which input position each output position reads at each tap of a kernel, in the forms that the
//! products need.

use std::sync::OnceLock;

/// The number of output rows whose sums stay in registers.
pub const TILE_ROWS: usize = 6;
/// Up to this many positions, a tile takes one position of several examples, which all have the
/// same padding.
const FEW_POSITIONS: usize = 64;
/// The source that stands for padding. It is past the end of any input.
const NOWHERE: u32 = u32::MAX;

/// Output rows that are computed together. Rows are counted from the start of an example.
#[derive(Debug)]
pub struct Tile {
    pub rows: Vec<usize>,
    /// Each tap at which any row reads more than padding, and the input row that each reads there.
    pub reads: Vec<(usize, [u32; TILE_ROWS])>,
}

#[derive(Debug)]
pub struct Taps {
    pub sources: usize,
    pub targets: usize,
    /// The number of taps in the kernel.
    pub count: usize,
    /// The source that is read, by `[target][tap]`.
    table: Vec<Option<u32>>,
    links: Vec<Vec<(u32, u32)>>,
    /// The tiles of a group of 1 to [`TILE_ROWS`] examples.
    tilings: [OnceLock<Vec<Tile>>; TILE_ROWS],
}

impl Taps {
    /// `table` holds, for each target and then each of `count` taps, the source that is read, if
    /// any.
    pub fn new(sources: usize, count: usize, table: Vec<Option<u32>>) -> Self {
        let targets = table.len() / count;
        let links = (0..count)
            .map(|tap| {
                (0..targets)
                    .filter_map(|target| Some((table[target * count + tap]?, target as u32)))
                    .collect()
            })
            .collect();
        Self { sources, targets, count, table, links, tilings: Default::default() }
    }

    /// Gives these links, followed from source to target.
    pub fn reversed(&self) -> Self {
        let mut table = vec![None; self.sources * self.count];
        for (tap, links) in self.links.iter().enumerate() {
            links.iter().for_each(|&(source, target)| {
                table[source as usize * self.count + tap] = Some(target)
            });
        }
        Self::new(self.targets, self.count, table)
    }

    /// Gives the source that `target` reads at each tap.
    #[inline(always)]
    pub fn sources_of(&self, target: usize) -> &[Option<u32>] {
        &self.table[target * self.count..][..self.count]
    }

    #[inline(always)]
    pub fn source(&self, target: usize, tap: usize) -> Option<usize> {
        self.sources_of(target)[tap].map(|source| source as usize)
    }

    /// Gives each source and target that `tap` joins.
    pub fn links(&self, tap: usize) -> &[(u32, u32)] {
        &self.links[tap]
    }

    /// Gives tiles that cover a batch, each with the example from which its rows are counted.
    pub fn tiles(&self, examples: usize) -> Vec<(usize, &Tile)> {
        let group = if self.targets <= FEW_POSITIONS { TILE_ROWS } else { 1 };
        let tiles_from = |first: usize| {
            let size = group.min(examples - first);
            self.tilings[size - 1]
                .get_or_init(|| self.tiling(size))
                .iter()
                .map(move |tile| (first, tile))
        };
        (0..examples).step_by(group).flat_map(tiles_from).collect()
    }

    /// Puts rows that use the same taps together, so that few read padding.
    fn tiling(&self, examples: usize) -> Vec<Tile> {
        let mut targets: Vec<usize> = (0..self.targets).collect();
        targets.sort_by_cached_key(|&target| {
            self.sources_of(target).iter().map(Option::is_some).collect::<Vec<_>>()
        });
        let places: Vec<(usize, usize)> = targets
            .into_iter()
            .flat_map(|target| (0..examples).map(move |example| (example, target)))
            .collect();
        let tile = |places: &[(usize, usize)]| {
            let source = |&(example, target): &(usize, usize), tap| {
                Some((example * self.sources + self.source(target, tap)?) as u32)
            };
            let read = |tap| {
                (
                    tap,
                    std::array::from_fn(|row| {
                        places.get(row).and_then(|place| source(place, tap)).unwrap_or(NOWHERE)
                    }),
                )
            };
            let reads = (0..self.count)
                .map(read)
                .filter(|(_, rows)| *rows != [NOWHERE; TILE_ROWS])
                .collect();
            Tile {
                rows: places
                    .iter()
                    .map(|(example, target)| example * self.targets + target)
                    .collect(),
                reads,
            }
        };
        places.chunks(TILE_ROWS).map(tile).collect()
    }
}
