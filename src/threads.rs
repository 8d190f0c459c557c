//! Work shared among threads that last for one call. A pool would not survive `fork`.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle, ThreadId};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

const POLL_EVERY: Duration = Duration::from_millis(50);
const WORTH_A_THREAD: usize = 30_000;

/// How many threads the process has started, by which a test can tell that it has used some.
pub static STARTED: AtomicU64 = AtomicU64::new(0);

/// `None` if the system refuses a thread.
fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Option<ScopedJoinHandle<'scope, T>> {
    STARTED.fetch_add(1, Relaxed);
    thread::Builder::new().spawn_scoped(scope, work).ok()
}

/// Told how much work is done, on the calling thread; returns whether to go on.
pub type Poll<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// The threads that one call may use, and its line back to the caller.
pub struct Workers<'a> {
    pub threads: usize,
    caller: Option<(ThreadId, Poll<'a>, Mutex<Instant>)>,
    done: AtomicU64,
    stopped: AtomicBool,
}

impl<'a> Workers<'a> {
    /// Workers that nobody watches or stops.
    pub fn unwatched(threads: usize) -> Self {
        Self { threads, caller: None, done: AtomicU64::new(0), stopped: AtomicBool::new(false) }
    }

    pub fn new(threads: usize, poll: Poll<'a>) -> Self {
        let caller = (thread::current().id(), poll, Mutex::new(Instant::now()));
        Self { caller: Some(caller), ..Self::unwatched(threads) }
    }

    /// Counts finished work. Call it every few milliseconds: it is where a stop takes effect.
    #[inline]
    pub fn progress(&self, work: usize) -> Result<()> {
        let Some((caller, _, polled)) = &self.caller else { return Ok(()) };
        self.done.fetch_add(work as u64, Relaxed);
        if *caller == thread::current().id() {
            let mut polled = polled.lock().unwrap_or_else(PoisonError::into_inner);
            if polled.elapsed() >= POLL_EVERY {
                self.poll()?;
                *polled = Instant::now();
            }
        }
        if self.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Asks the caller now. Only the calling thread may.
    #[inline]
    pub fn poll(&self) -> Result<()> {
        if let Some((_, poll, _)) = &self.caller
            && (self.stopped.load(Relaxed) || !poll(self.done.load(Relaxed)))
        {
            self.stopped.store(true, Relaxed);
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    /// Runs `here` on this thread, and `beside` on another if there is one.
    pub fn join(
        &self,
        here: impl FnOnce() -> Result<()>,
        mut beside: impl FnMut() -> Result<()> + Send,
    ) -> Result<()> {
        let (first, second) = thread::scope(|scope| {
            let other = if self.threads > 1 { spawn(scope, &mut beside) } else { None };
            (here(), other.map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic))))
        });
        first?;
        second.unwrap_or_else(beside)
    }

    /// Has `fill` write one buffer after another until it says that there is no more to write, and
    /// `drain` read each in turn. With a second thread, `fill` keeps ahead by the spare buffers.
    pub fn pipeline<T: Send>(
        &self,
        buffers: &mut [T],
        mut fill: impl FnMut(&mut T) -> Result<bool> + Send,
        mut drain: impl FnMut(&mut T) -> Result<()>,
    ) -> Result<()> {
        let piped = thread::scope(|scope| {
            let ((give_back, empty), (pass_on, full)) =
                (mpsc::channel::<&mut T>(), mpsc::channel());
            let fill = &mut fill;
            let filler = move || {
                for buffer in empty {
                    let more = fill(buffer);
                    let last = more != Ok(true);
                    if pass_on.send(more.map(|_| buffer)).is_err() || last {
                        break;
                    }
                }
            };
            (self.threads > 1).then(|| spawn(scope, filler))??;
            buffers.iter_mut().for_each(|buffer| drop(give_back.send(buffer)));
            Some(full.into_iter().try_for_each(|buffer: Result<&mut T>| {
                let buffer = buffer?;
                drain(buffer)?;
                // After the last buffer nobody is waiting for this one.
                drop(give_back.send(buffer));
                Ok(())
            }))
        });
        piped.unwrap_or_else(|| {
            loop {
                let more = fill(&mut buffers[0])?;
                drain(&mut buffers[0])?;
                if !more {
                    return Ok(());
                }
            }
        })
    }

    /// Runs `work` on every task, in any order. Returns the error of the earliest task that failed.
    /// `rows` is about how many rows the tasks go through between them.
    pub fn each<T: Send>(
        &self,
        rows: usize,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = self.threads.min(tasks.size_hint().1.unwrap_or(usize::MAX));
        if threads <= 1 || rows < WORTH_A_THREAD {
            return tasks.into_iter().try_for_each(work);
        }
        let queue = Mutex::new(tasks.enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = || {
            let mut tasks = std::iter::from_fn(next);
            tasks.find_map(|(index, task)| Some((index, work(task).err()?)))
        };
        let mut failures = Vec::new();
        thread::scope(|scope| {
            let (report, reports) = mpsc::channel();
            for _ in 1..threads {
                let report = report.clone();
                // Where the system refuses a thread, the others do its share.
                spawn(scope, move || report.send(drain()));
            }
            drop(report);
            failures.extend(drain());
            loop {
                match reports.recv_timeout(POLL_EVERY) {
                    Ok(failure) => failures.extend(failure),
                    Err(mpsc::RecvTimeoutError::Timeout) => drop(self.poll()),
                    Err(mpsc::RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        match failures.into_iter().min_by_key(|(index, _)| *index) {
            Some((_, error)) => Err(error),
            None => self.progress(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_failure_wins() {
        let fail_late =
            |task| if task < 40 { Ok(()) } else { Err(Error::input(format!("{task}"))) };
        assert_eq!(
            Workers::unwatched(4).each(usize::MAX, 0..100, fail_late),
            Err(Error::input("40"))
        );
    }

    #[test]
    fn a_refused_poll_stops_every_thread() {
        let workers = Workers::new(3, &|_| false);
        let endless = |_| loop {
            workers.progress(1)?;
        };
        assert_eq!(workers.each(usize::MAX, 0..3, endless), Err(Error::Interrupted));
    }
}
