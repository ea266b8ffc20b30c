//! Finds objects that admission rules have wedged, by server-side dry runs.
