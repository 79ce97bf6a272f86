//! The pictures on the page, and what is known of each. Their pixels stay in their files.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use web_sys::File;

use crate::protocol::{Arrival, Findings, Marking};

/// How many pictures the page holds.
pub(super) const MOST_PICTURES: usize = 10_000;

pub(super) struct Item {
    /// No other picture ever has it.
    pub id: u32,
    /// Its place among the pictures.
    pub index: usize,
    pub file: File,
    pub path: String,
    /// Its path in exports, which no other picture has.
    pub unique_path: String,
    /// Whose it is, if it is from the gallery.
    pub credit: Option<String>,
    pub labelled: Cell<bool>,
    /// Of its present findings.
    pub marking: RefCell<Option<Rc<Marking>>>,
    state: RefCell<Progress>,
}

#[derive(Clone)]
pub(super) enum Progress {
    Waiting,
    Cancelled,
    Failed(String),
    Done(Rc<Findings>),
}

impl Item {
    pub fn state(&self) -> Progress {
        self.state.borrow().clone()
    }

    pub fn findings(&self) -> Option<Rc<Findings>> {
        match self.state() {
            Progress::Done(findings) => Some(findings),
            _ => None,
        }
    }
}

/// How many pictures are in each state.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub waiting: usize,
    pub cancelled: usize,
    pub failed: usize,
    pub done: usize,
}

impl Counts {
    fn of(&mut self, state: &Progress) -> &mut usize {
        match state {
            Progress::Waiting => &mut self.waiting,
            Progress::Cancelled => &mut self.cancelled,
            Progress::Failed(_) => &mut self.failed,
            Progress::Done(_) => &mut self.done,
        }
    }
}

#[derive(Default)]
pub(super) struct Library {
    items: RefCell<Vec<Rc<Item>>>,
    /// The unique paths.
    paths: RefCell<HashSet<String>>,
    counts: RefCell<Counts>,
    next_id: Cell<u32>,
    round: Cell<u32>,
    /// How many times a picture has been finished since the page opened.
    pub finished: Cell<usize>,
}

impl Library {
    /// `Err` if they would be too many, and then none is added.
    pub fn add(&self, files: Vec<Arrival>, credit: Option<&str>) -> Result<Vec<Rc<Item>>, String> {
        let (mut items, mut paths) = (self.items.borrow_mut(), self.paths.borrow_mut());
        let first = items.len();
        if first + files.len() > MOST_PICTURES {
            return Err(format!(
                "The page holds at most {MOST_PICTURES} pictures, so none of these was added. \
                 `thermoscope detect` takes any number."
            ));
        }
        self.counts.borrow_mut().waiting += files.len();
        for (index, Arrival { file, path }) in (first..).zip(files) {
            // To Windows a backslash in an archive would name a folder.
            let mut unique_path = path.replace('\\', "_");
            while !paths.insert(unique_path.clone()) {
                unique_path = format!("picture-{}/{unique_path}", index + 1);
            }
            items.push(Rc::new(Item {
                id: self.next_id.replace(self.next_id.get() + 1),
                index,
                file,
                path,
                unique_path,
                credit: credit.map(String::from),
                labelled: Cell::default(),
                marking: RefCell::default(),
                state: Progress::Waiting.into(),
            }));
        }
        Ok(items[first..].to_vec())
    }

    pub fn set_state(&self, item: &Item, state: Progress) {
        let mut counts = self.counts.borrow_mut();
        *counts.of(&state) += 1;
        *counts.of(&item.state.replace(state)) -= 1;
        item.marking.take();
    }

    pub fn clear(&self) {
        self.items.take();
        self.paths.take();
        self.counts.take();
        self.next_round();
    }

    /// Work that was begun in an earlier round is out of date.
    pub fn round(&self) -> u32 {
        self.round.get()
    }

    pub fn next_round(&self) {
        self.round.update(|round| round + 1);
    }

    pub fn counts(&self) -> Counts {
        *self.counts.borrow()
    }

    pub fn all(&self) -> Vec<Rc<Item>> {
        self.items.borrow().clone()
    }

    pub fn get(&self, index: usize) -> Option<Rc<Item>> {
        self.items.borrow().get(index).cloned()
    }

    pub fn len(&self) -> usize {
        self.items.borrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
