//! Where a value came from.

use super::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Left out, or null.
    Absent,
    Written,
    /// Chosen by a default, or worked out from other values.
    Derived,
    /// Already reported as unreadable. Rules pass over it, so that each cause is told once.
    Invalid,
    /// Not known yet, as a placeholder is. It is listed as unverified, and rules pass over it too.
    Unknown,
}

impl State {
    /// Such a value is neither present nor blank, so it takes no default and is never "required".
    pub fn is_unread(self) -> bool {
        matches!(self, Self::Invalid | Self::Unknown)
    }
}

/// A node of one of the documents that are checked together, or the place of a field that they lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The document's number in its group, or [`Self::NO_DOCUMENT`].
    pub document: u16,
    pub node: u32,
    pub state: State,
}

/// An origin without its state: the document's number, and the node's.
pub type NodeId = (u16, u32);

impl Origin {
    /// Fields that no document has are numbered by the report.
    pub const NO_DOCUMENT: u16 = u16::MAX;
    pub const NOWHERE: Self = Self::absent(u32::MAX);

    pub const fn absent(number: u32) -> Self {
        Self { document: Self::NO_DOCUMENT, node: number, state: State::Absent }
    }

    pub fn id(self) -> NodeId {
        (self.document, self.node)
    }

    pub fn with_state(self, state: State) -> Self {
        Self { state, ..self }
    }

    /// As one number, which is all that serde can carry beside a value.
    pub fn pack(self) -> u64 {
        (u64::from(self.document) << 40) | (u64::from(self.node) << 8) | self.state as u64
    }

    pub(super) fn unpack(packed: u64) -> Self {
        let states = [State::Absent, State::Written, State::Derived, State::Invalid, State::Unknown];
        let state = states.get(usize::from(packed as u8)).copied().unwrap_or(State::Invalid);
        Self { document: (packed >> 40) as u16, node: (packed >> 8) as u32, state }
    }
}

impl From<Node<'_>> for Origin {
    fn from(node: Node) -> Self {
        let state = if node.is_null() && !node.is_key() { State::Absent } else { State::Written };
        Self { document: node.document.number, node: node.id, state }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_state_and_the_largest_numbers_survive_packing() {
        for state in [State::Absent, State::Written, State::Derived, State::Invalid, State::Unknown] {
            for origin in [Origin::NOWHERE.with_state(state), Origin { document: 3, node: 70_000, state }] {
                assert_eq!(Origin::unpack(origin.pack()), origin);
            }
        }
    }
}
