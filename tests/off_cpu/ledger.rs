// Three workers queue on a mutex that one function holds across a sleep. It ends after a minute.
use std::sync::Mutex;
use std::thread::{sleep, spawn};
use std::time::Duration;

static LEDGER_LOCK: Mutex<u64> = Mutex::new(0);

#[inline(never)]
fn flush_ledger() {
    let mut entries = LEDGER_LOCK.lock().unwrap();
    sleep(Duration::from_millis(80));
    *entries = 0;
}

#[inline(never)]
fn post_entry() {
    *LEDGER_LOCK.lock().unwrap() += 1;
}

fn main() {
    let jobs: [fn(); 4] = [flush_ledger, post_entry, post_entry, post_entry];
    for work in jobs {
        spawn(move || loop {
            work();
            sleep(Duration::from_millis(2));
        });
    }
    eprintln!("ready");
    sleep(Duration::from_secs(60));
}
