//! Where the host's time goes, by the line of the script that causes it. `--profile` prints this beside the kernels' times.
//!
//! Each moment counts for one account, the latest that is open. While a run writes a dump, that is the dump's line and not the
//! run's. Only the thread that has called [`start`] keeps accounts.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use web_time::Instant;

use crate::error::Place;

#[derive(Clone, Default)]
pub(crate) struct Account {
    /// The time that was neither spent compiling kernels nor waiting for the GPU.
    pub working: Duration,
    pub compiling: Duration,
    pub waiting: Duration,
    pub waits: u64,
    /// What those waits have brought from the GPU.
    pub bytes: u64,
}

#[derive(Clone, Copy)]
enum Activity {
    Working,
    Compiling,
    Waiting,
}

struct Books {
    accounts: HashMap<String, Account>,
    /// The labels of the open accounts, and what is being done for each. The first never closes.
    open: Vec<(String, Activity)>,
    since: Instant,
    /// The label of the line that has defined each fix and output, by its command and its id.
    definitions: HashMap<(String, String), String>,
}

thread_local! {
    static BOOKS: RefCell<Option<Books>> = const { RefCell::new(None) };
}

impl Books {
    /// The account that the time since the last call counts for.
    fn settle(&mut self) -> &mut Account {
        let spent = std::mem::replace(&mut self.since, Instant::now()).elapsed();
        let (label, activity) = &self.open[self.open.len() - 1];
        let account = self.accounts.entry(label.clone()).or_default();
        *match activity {
            Activity::Working => &mut account.working,
            Activity::Compiling => &mut account.compiling,
            Activity::Waiting => &mut account.waiting,
        } += spent;
        account
    }

    fn latest_label(&self) -> String {
        self.open[self.open.len() - 1].0.clone()
    }
}

/// Keeps an account open until it is dropped.
#[must_use]
pub(crate) struct Charge(bool);

impl Charge {
    pub const NONE: Self = Self(false);

    fn open(choose: impl FnOnce(&mut Books) -> (String, Activity)) -> Self {
        Self(BOOKS.with_borrow_mut(|books| {
            let Some(books) = books else { return false };
            books.settle();
            let opened = choose(books);
            books.open.push(opened);
            true
        }))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        BOOKS.with_borrow_mut(|books| {
            if let Some(books) = books.as_mut().filter(|_| self.0) {
                books.settle();
                books.open.pop();
            }
        });
    }
}

/// Starts the accounts, with one for whatever no other is open for.
#[cfg(feature = "cli")]
pub(crate) fn start(label: &str) {
    let open = vec![(label.to_owned(), Activity::Working)];
    BOOKS.set(Some(Books {
        accounts: HashMap::new(),
        open,
        since: Instant::now(),
        definitions: HashMap::new(),
    }));
}

/// Ends them, and returns them with their labels, the longest first.
#[cfg(feature = "cli")]
pub(crate) fn finish() -> Vec<(String, Account)> {
    let Some(mut books) = BOOKS.take() else { return Vec::new() };
    books.settle();
    let mut accounts: Vec<_> = books.accounts.into_iter().collect();
    accounts
        .sort_by_key(|(_, account)| std::cmp::Reverse(account.working + account.compiling + account.waiting));
    accounts
}

#[cfg(not(target_family = "wasm"))]
pub(crate) fn charge(label: &str) -> Charge {
    Charge::open(|_| (label.to_owned(), Activity::Working))
}

pub(crate) fn charge_line(Place { file, line, text }: &Place) -> Charge {
    let words = || text.split_whitespace().collect::<Vec<_>>().join(" ");
    Charge::open(|_| (format!("{file}:{line}: {}", words()), Activity::Working))
}

/// Notes that the line whose account is open is a command that defines something with an id, which may be empty.
pub(crate) fn define(command: &str, id: &str) {
    BOOKS.with_borrow_mut(|books| {
        if let Some(books) = books {
            books.definitions.insert((command.to_owned(), id.to_owned()), books.latest_label());
        }
    });
}

/// Opens the account of the line that has [`define`]d something, if any has.
pub(crate) fn charge_definition(command: &str, id: &str) -> Charge {
    Charge::open(|books| {
        let label = books.definitions.get(&(command.to_owned(), id.to_owned())).cloned();
        (label.unwrap_or_else(|| books.latest_label()), Activity::Working)
    })
}

pub(crate) fn compiling() -> Charge {
    Charge::open(|books| (books.latest_label(), Activity::Compiling))
}

/// For a wait that brings so many bytes from the GPU.
pub(crate) fn waiting(bytes: u64) -> Charge {
    Charge::open(|books| {
        let account = books.settle();
        (account.waits, account.bytes) = (account.waits + 1, account.bytes + bytes);
        (books.latest_label(), Activity::Waiting)
    })
}
