//! Forces for another code's atoms and neighbour lists.
