//! Large objects wait in a queue and take turns, which leaves a core and memory for the usual ones.

use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::cache::lock;

/// Judging a larger object may take long enough to hold up other requests.
pub const LIGHT_OBJECT_BYTES: usize = 16 << 10;
/// Their trees may take 80 times as much.
const MAX_QUEUED_BYTES: usize = 2 << 20;

pub struct HeavyQueue {
    /// A permit for each byte.
    room: Arc<Semaphore>,
    turn: Arc<Semaphore>,
}

pub struct Ticket {
    _room: OwnedSemaphorePermit,
    turn: Mutex<Option<OwnedSemaphorePermit>>,
}

impl HeavyQueue {
    pub fn new() -> Self {
        Self { room: Arc::new(Semaphore::new(MAX_QUEUED_BYTES)), turn: Arc::new(Semaphore::new(1)) }
    }

    /// `None` if there is no room, or if its turn does not come in time.
    pub async fn wait(&self, bytes: usize, deadline: Instant) -> Option<Ticket> {
        let room = self.room.clone().try_acquire_many_owned(bytes.try_into().ok()?).ok()?;
        let turn = timeout_at(deadline, self.turn.clone().acquire_owned()).await.ok()?.ok()?;
        Some(Ticket { _room: room, turn: Mutex::new(Some(turn)) })
    }
}

impl Ticket {
    /// The turn ends with the first run, since a slow cloud may come next.
    pub fn run<T>(&self, judge: impl FnOnce() -> T) -> T {
        let _turn = lock(&self.turn).take();
        tokio::task::block_in_place(judge)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn the_turn_ends_with_the_first_run_and_the_room_with_the_ticket() {
        let queue = HeavyQueue::new();
        let wait = |bytes| queue.wait(bytes, Instant::now() + Duration::from_millis(20));
        let first = wait(MAX_QUEUED_BYTES - 1).await.unwrap();
        assert!(wait(1).await.is_none());
        first.run(|| ());
        assert!(wait(1).await.is_some());
        assert!(wait(2).await.is_none());
        drop(first);
        assert!(wait(2).await.is_some());
    }
}
