//! Finds an item in a list. A long list is indexed the first time, so that many searches cost little more than one.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::rc::Rc;

use serde_json::Value;

use super::compare::{equal, hash};
use super::val::{Index, List, Val};
use crate::expression::meter::{Fallible, Meter};

/// Up to this length, looking at each item is faster.
const SHORT: usize = 16;

/// The indexes of lists in JSON, by address.
#[derive(Default)]
pub(crate) struct Indexes<'a> {
    by_address: RefCell<BTreeMap<usize, Index>>,
    /// Makes the lists outlive this, so that no address is used twice.
    lists: PhantomData<Cell<&'a Value>>,
}

impl<'a> Indexes<'a> {
    /// Where the first item is that equals `wanted`.
    pub fn position(&self, list: &List<'a>, wanted: &Val<'_>, meter: &Meter) -> Fallible<Option<usize>> {
        if list.len() <= SHORT {
            return list.first_equal(0..list.len(), wanted, meter);
        }
        let (index, wanted_hash) = (self.index(list, meter)?, hash(wanted, meter)?);
        let from_there = &index[index.partition_point(|(hash, _)| *hash < wanted_hash)..];
        list.first_equal(from_there.iter().take_while(|(hash, _)| *hash == wanted_hash).map(|row| row.1), wanted, meter)
    }

    fn index(&self, list: &List<'a>, meter: &Meter) -> Fallible<Index> {
        let known = match list {
            List::Json(items) => self.by_address.borrow().get(&items.as_ptr().addr()).cloned(),
            List::Built(built) => built.1.get().cloned(),
        };
        if let Some(index) = known {
            return Ok(index);
        }
        let hashes = list.iter().zip(0..).map(|(item, position)| Ok((hash(&item, meter)?, position)));
        let mut rows = hashes.collect::<Fallible<Vec<_>>>()?;
        rows.sort_unstable();
        let index = Index::from(rows);
        Ok(Rc::clone(match list {
            List::Json(items) => {
                self.by_address.borrow_mut().insert(items.as_ptr().addr(), Rc::clone(&index));
                &index
            }
            List::Built(built) => built.1.get_or_init(|| index),
        }))
    }
}

impl List<'_> {
    /// The first of these positions whose item equals `wanted`.
    pub fn first_equal(
        &self,
        positions: impl Iterator<Item = usize>,
        wanted: &Val<'_>,
        meter: &Meter,
    ) -> Fallible<Option<usize>> {
        for position in positions {
            meter.read(1)?;
            if equal(&self.at(position), wanted, meter)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }
}
