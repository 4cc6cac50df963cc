//! A [section](super::sections) too large to hold beside what it is made from: a value whose last field is a long list.

use std::io::{self, Read, Write};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The items that a thread encodes at a time.
const PIECE: usize = 1 << 13;

/// The bytes that are read at a time. No item may have as many, nor the rest of the value.
const WINDOW: u64 = 1 << 22;

/// `head` is the value without its list. The items are encoded on all cores.
pub(crate) fn write<T: Serialize + Sync>(
    out: &mut dyn Write,
    name: &str,
    head: &impl Serialize,
    items: &[T],
) -> io::Result<()> {
    // A list is its length, and then its items.
    let start = postcard::to_stdvec(&(head, items.len())).map_err(io::Error::other)?;
    let sizes = items.par_iter().with_min_len(PIECE).map(postcard::experimental::serialized_size);
    let length = start.len() + sizes.sum::<postcard::Result<usize>>().map_err(io::Error::other)?;
    out.write_all(&postcard::to_stdvec(&(name, (length as u64).to_le_bytes())).map_err(io::Error::other)?)?;
    out.write_all(&start)?;
    for items in items.chunks(64 * PIECE) {
        let encode =
            |piece: &[T]| piece.iter().try_fold(Vec::new(), |bytes, item| postcard::to_extend(item, bytes));
        let pieces: postcard::Result<Vec<_>> = items.par_chunks(PIECE).map(encode).collect();
        pieces.map_err(io::Error::other)?.iter().try_for_each(|piece| out.write_all(piece))?;
    }
    Ok(())
}

/// Reads a file's body up to the end of its first section. Returns the same body with that section's list empty, as far as it has read, and the items.
/// A body that does not start with such a section is returned as it is.
pub(crate) fn take_list<Head: DeserializeOwned, T: DeserializeOwned>(
    body: &mut dyn Read,
    name: &str,
) -> io::Result<(Vec<u8>, Vec<T>)> {
    let (mut bytes, mut items) = (Vec::new(), Vec::new());
    body.take(WINDOW).read_to_end(&mut bytes)?;
    let start = || {
        let ((found, length), contents): ((&str, [u8; 8]), _) = postcard::take_from_bytes(&bytes).ok()?;
        let (_, list) = postcard::take_from_bytes::<Head>(contents).ok().filter(|_| found == name)?;
        let (count, rest) = postcard::take_from_bytes::<usize>(list).ok()?;
        let head = &contents[..contents.len() - list.len()];
        let emptied = postcard::to_stdvec(&(name, (head.len() as u64 + 1).to_le_bytes())).ok()?;
        let left = u64::from_le_bytes(length).checked_sub((contents.len() - rest.len()) as u64)?;
        Some(([&emptied, head, &[0]].concat(), count, left, bytes.len() - rest.len()))
    };
    let Some((emptied, count, mut left, mut used)) = start() else { return Ok((bytes, items)) };
    while items.len() < count {
        let window = &bytes[used..][..left.min((bytes.len() - used) as u64) as usize];
        if let Ok((item, rest)) = postcard::take_from_bytes(window) {
            // The count cannot be trusted before the checksum is known.
            if items.len() == items.capacity() {
                items.try_reserve_exact((count - items.len()).min(items.len() + PIECE))?;
            }
            items.push(item);
            (used, left) = (used + window.len() - rest.len(), left - (window.len() - rest.len()) as u64);
            continue;
        }
        bytes.drain(..std::mem::take(&mut used));
        if bytes.len() as u64 >= WINDOW || body.take(WINDOW).read_to_end(&mut bytes)? == 0 {
            break;
        }
    }
    // Without the section, the body is refused as damaged.
    let is_whole = items.len() == count && left == 0;
    Ok(([if is_whole { &emptied[..] } else { &[] }, &bytes[used..]].concat(), items))
}

#[cfg(test)]
mod tests {
    use super::super::sections;
    use super::*;

    #[test]
    fn it_is_an_ordinary_section_and_comes_back_through_several_windows() {
        for count in [0, 1, 200, 700_000] {
            let items: Vec<(u32, f64)> = (0..count).map(|item| (item * 977, f64::from(item) / 3.0)).collect();
            let (mut streamed, mut whole, mut emptied) = (Vec::new(), Vec::new(), Vec::new());
            write(&mut streamed, "long", &"head", &items).unwrap();
            sections::write(&mut whole, "long", &("head", &items)).unwrap();
            assert!(streamed == whole);
            sections::write(&mut emptied, "long", &("head", &items[..0])).unwrap();
            [&mut whole, &mut emptied]
                .into_iter()
                .for_each(|body| sections::write(body, "next", &7).unwrap());
            let mut unread = &whole[..];
            let (start, back) = take_list::<String, (u32, f64)>(&mut unread, "long").unwrap();
            assert!(back == items && [&start, unread].concat() == emptied);
        }
    }
}
