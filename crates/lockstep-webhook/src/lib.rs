//! Serves field contracts as admission webhooks.
