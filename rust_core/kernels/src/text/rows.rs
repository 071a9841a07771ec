//! Lines of delimited text as the cells in them that are not zero.

use std::ops::Range;

use super::plain::read_leading_number;
use super::{Kind, read_cell};
use crate::{Error, Result};

/// The lines that hold anything but delimiters, in compressed sparse row form.
#[derive(Debug, Default, PartialEq)]
pub struct SparseRows<'a> {
    /// How many lines were read, empty ones included.
    pub n_lines: usize,
    /// Per row, its line, counted from 0.
    pub lines: Vec<u32>,
    /// Per row, its number of cells.
    pub widths: Vec<u32>,
    /// Per row, its number of entries: the cells that are neither zero nor text.
    pub lengths: Vec<u32>,
    /// Per entry, its column.
    pub columns: Vec<u32>,
    /// Per entry, its value, or NaN if it is missing.
    pub values: Vec<f64>,
    /// Per entry, its [`Kind`].
    pub kinds: Vec<u8>,
    /// The cells that are text or lie in a verbatim column. A quote inside one is still doubled.
    pub texts: Vec<&'a str>,
    /// Per text, its row.
    pub text_rows: Vec<u32>,
    /// Per text, its column.
    pub text_columns: Vec<u32>,
    /// Per text, whether it is of [`Kind::Text`].
    pub are_words: Vec<bool>,
}

/// Read lines that end in `\n`, with cells that are trimmed and may be quoted within a line.
///
/// The spelling of cells in the `verbatim` columns is kept even where they look like numbers.
/// A space as the delimiter stands for any run of spaces.
pub fn read_rows<'a>(
    text: &'a str,
    delimiter: u8,
    verbatim: &[u32],
    missing: &[String],
) -> Result<SparseRows<'a>> {
    if !b"\t,;| ".contains(&delimiter) || u32::try_from(text.len() + 1).is_err() {
        let message = "need a tab, comma, semicolon, bar or space, and under 4 GB of text";
        return Err(Error::InvalidInput(message.into()));
    }
    let mut verbatim = verbatim.to_vec();
    verbatim.sort_unstable();
    verbatim.dedup();
    let mut rows = SparseRows::default();
    // Growing from nothing would copy a block's entries, and touch twice the memory.
    let room = (text.len() / 2).min(1 << 18);
    rows.columns.reserve(room);
    rows.values.reserve(room);
    rows.kinds.reserve(room);
    let mut start = 0;
    for line in text.split_terminator('\n') {
        if line.contains(|c: char| !(c.is_whitespace() || c == '"' || c == char::from(delimiter))) {
            rows.push_line(
                line,
                &text.as_bytes()[start..],
                delimiter,
                &verbatim,
                missing,
            );
        }
        rows.n_lines += 1;
        start += line.len() + 1;
    }
    Ok(rows)
}

impl<'a> SparseRows<'a> {
    /// `onward` is the text from the line's start, so that its last digits too are read as a word.
    fn push_line(
        &mut self,
        line: &'a str,
        onward: &[u8],
        delimiter: u8,
        verbatim: &[u32],
        missing: &[String],
    ) {
        let (row, first_entry) = (self.lines.len() as u32, self.columns.len());
        let mut verbatim = verbatim.iter().copied().peekable();
        let mut cells = Cells::new(line, delimiter);
        let mut column = 0;
        loop {
            let until = verbatim.peek().copied().unwrap_or(u32::MAX);
            if let Some(rest) = cells.rest {
                let onward = &onward[line.len() - rest.len()..];
                (column, cells.rest) = self.push_plain(rest, onward, delimiter, column..until);
            }
            let Some(cell) = cells.next() else { break };
            let (value, kind) = read_cell(cell, missing);
            if kind != Kind::Text {
                self.push_entry(column, value, kind);
            }
            if verbatim.next_if_eq(&column).is_some() || kind == Kind::Text {
                self.texts.push(cell);
                self.text_rows.push(row);
                self.text_columns.push(column);
                self.are_words.push(kind == Kind::Text);
            }
            column += 1;
        }
        self.lines.push(self.n_lines as u32);
        self.widths.push(column);
        self.lengths.push((self.columns.len() - first_entry) as u32);
    }

    /// Take the leading cells that are nothing but numbers in the commonest spellings, as far as
    /// `columns` go, and return the next column and what is left of the line.
    fn push_plain(
        &mut self,
        line: &'a str,
        onward: &[u8],
        delimiter: u8,
        columns: Range<u32>,
    ) -> (u32, Option<&'a str>) {
        let (mut rest, mut column) = (onward, columns.start);
        while column < columns.end {
            let Some((value, kind, length)) = read_leading_number(rest) else {
                break;
            };
            match &rest[length..] {
                [next, after @ ..] if *next == delimiter => rest = after,
                [] | [b'\n', ..] => {
                    self.push_entry(column, value, kind);
                    return (column + 1, None);
                }
                _ => break,
            }
            self.push_entry(column, value, kind);
            column += 1;
            if value == 0.0 {
                column += skip_zeros(&mut rest, delimiter, columns.end - column);
            }
        }
        (column, Some(&line[onward.len() - rest.len()..]))
    }

    #[inline(always)]
    fn push_entry(&mut self, column: u32, value: f64, kind: Kind) {
        if value != 0.0 {
            self.columns.push(column);
            self.values.push(value);
            self.kinds.push(kind as u8);
        }
    }
}

/// Pass over at most `most` cells spelt `0` or `0.0`, eight bytes at a time, and count them.
fn skip_zeros(rest: &mut &[u8], d: u8, most: u32) -> u32 {
    let spellings = [
        ([b'0', d, b'0', d, b'0', d, b'0', d], 1),
        ([b'0', b'.', b'0', d, b'0', b'.', b'0', d], 2),
    ];
    for (zeros, log_width) in spellings {
        let mut matched = 0;
        while let Some(word) = rest[matched..].first_chunk() {
            let difference = u64::from_le_bytes(*word) ^ u64::from_le_bytes(zeros);
            if difference != 0 {
                matched += difference.trailing_zeros() as usize / 8;
                break;
            }
            matched += 8;
        }
        let skipped = (matched >> log_width).min(most as usize);
        if skipped > 0 {
            *rest = &rest[skipped << log_width..];
            return skipped as u32;
        }
    }
    0
}

/// The cells of one line.
struct Cells<'a> {
    rest: Option<&'a str>,
    delimiter: u8,
    /// False once a search found no closing quote, so that no later cell searches again.
    quotes_close: bool,
}

impl<'a> Cells<'a> {
    fn new(line: &'a str, delimiter: u8) -> Self {
        Self {
            rest: Some(line),
            delimiter,
            quotes_close: true,
        }
    }

    /// Split after the quote that closes a cell: the first unpaired one before a delimiter.
    fn split_quoted(&self, inside: &'a str) -> Option<(&'a str, Option<&'a str>)> {
        let delimiter = char::from(self.delimiter);
        let mut quotes = inside.match_indices('"');
        while let Some((at, _)) = quotes.next() {
            let after = &inside[at + 1..];
            if after.starts_with('"') {
                quotes.next();
                continue;
            }
            let after = after.trim_start_matches(|c| c == ' ' && c != delimiter);
            if after.is_empty() || after.starts_with(delimiter) {
                return Some((&inside[..at], after.strip_prefix(delimiter)));
            }
        }
        None
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let rest = self.rest?.trim_start_matches(' ');
        if let Some(inside) = rest.strip_prefix('"').filter(|_| self.quotes_close) {
            if let Some((cell, after)) = self.split_quoted(inside) {
                self.rest = after;
                return Some(cell.trim());
            }
            self.quotes_close = false;
        }
        let end = rest.bytes().position(|byte| byte == self.delimiter);
        self.rest = end.map(|end| &rest[end + 1..]);
        Some(rest[..end.unwrap_or(rest.len())].trim())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_are_counted_but_not_kept() {
        let text = "001,0,0,0,0,0,0,0.5,0.0,0.0,0.0,07\n,,\n0,0,0,0,0,0,0,0,0,0,0,0";
        let rows = read_rows(text, b',', &[0, 2], &[]).unwrap();
        assert_eq!((rows.lines, rows.widths), (vec![0, 2], vec![12, 12]));
        assert_eq!(
            (rows.columns, rows.values),
            (vec![0, 7, 11], vec![1.0, 0.5, 7.0])
        );
        assert_eq!(rows.texts, ["001", "0", "0", "0"]);
        assert_eq!(rows.text_rows, [0, 0, 1, 1]);
        assert_eq!(rows.text_columns, [0, 2, 0, 2]);
    }

    #[test]
    fn a_line_ends_its_last_number_and_its_zeros() {
        let rows = read_rows("a,1,2\n3,0,0,\n0,0,0,0,4.5\n6", b',', &[], &[]).unwrap();
        assert_eq!(rows.widths, [3, 4, 5, 1]);
        assert_eq!(rows.columns, [1, 2, 0, 3, 4, 0]);
        assert_eq!(rows.values[..3], [1.0, 2.0, 3.0]);
        assert_eq!(rows.values[4..], [4.5, 6.0]);
    }

    #[test]
    fn quotes_protect_delimiters() {
        let cells: Vec<_> = Cells::new(r#" "a,b" ,"5"" pot","",x"y,"open,"#, b',').collect();
        assert_eq!(cells, ["a,b", r#"5"" pot"#, "", "x\"y", "\"open", ""]);
    }
}
