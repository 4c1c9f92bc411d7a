//! A random sample of a table of any length, from which its columns' kinds can be learnt.

use sgd_core::Seed;

use crate::block::Block;
use crate::readers::Source;
use crate::{Error, Reader};

/// A cell costs its text, and about so many bytes more.
const CELL_BYTES: usize = 16;
const MOST_BYTES: usize = 24 << 20;

/// Each row has a rank, and is kept while that is at least `level`. Half as many reach each next rank.
struct Sample {
    block: Block,
    ranks: Vec<u32>,
    level: u32,
    seen: u64,
}

impl<'a> Reader<'a> {
    /// A reader of some of the rows of this table and of its `other` parts, and whether that is all of
    /// them. `observe` is told how many have been read.
    pub fn sampled(
        mut self,
        others: impl IntoIterator<Item = Result<Self, Error>>,
        mut observe: impl FnMut(u64),
    ) -> Result<(Self, bool), Error> {
        let mut sample =
            Sample { block: Block::new(self.names().len()), ranks: Vec::new(), level: 0, seen: 0 };
        sample.add(&mut self, &mut observe)?;
        for other in others {
            let mut other = other?;
            if other.names() != self.names() {
                return Err(other.error(format!(
                    "its columns are not those of {}; give every part the same",
                    self.file
                )));
            }
            sample.add(&mut other, &mut observe)?;
        }
        self.table.rows = self.table.rows.map(|_| sample.block.rows());
        self.table.source = Box::new(Some(sample.block));
        Ok((self, sample.level == 0))
    }
}

impl Source for Option<Block> {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        Ok(Vec::from_iter(self.take()))
    }
}

impl Sample {
    fn add(&mut self, reader: &mut Reader, observe: &mut impl FnMut(u64)) -> Result<(), Error> {
        loop {
            let blocks = reader.next_blocks()?;
            if blocks.is_empty() {
                return Ok(());
            }
            for block in &blocks {
                if let Some(ragged) = block.ragged.first() {
                    return Err(reader.error(&ragged.cause).on_line(ragged.line));
                }
                (0..block.rows()).for_each(|row| self.offer(block, row));
            }
            observe(self.seen);
        }
    }

    fn offer(&mut self, block: &Block, row: usize) {
        let rank = Seed::new(0).nth(self.seen).value().leading_zeros();
        self.seen += 1;
        if rank < self.level {
            return;
        }
        self.keep(block, row, rank);
        if self.block.text.len() + CELL_BYTES * self.block.spans.len() > MOST_BYTES {
            self.level += 1;
            let all = std::mem::replace(&mut self.block, Block::new(block.width));
            let level = self.level;
            let ranks = std::mem::take(&mut self.ranks).into_iter().enumerate();
            ranks
                .filter(|&(_, rank)| rank >= level)
                .for_each(|(row, rank)| self.keep(&all, row, rank));
        }
    }

    fn keep(&mut self, block: &Block, row: usize, rank: u32) {
        for cell in (0..block.width).map(|column| block.cell(row, column)) {
            let start = self.block.text.len() as u32;
            self.block.text += cell.text;
            self.block.spans.push([start, self.block.text.len() as u32]);
            self.block.numbers.push(cell.number);
        }
        self.block.lines.push(block.lines[row]);
        self.ranks.push(rank);
    }
}
