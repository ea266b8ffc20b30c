//! Reads the files that users give: the one place that turns bytes into documents.
