"""Getting data ready: `prepare`, `profile`, `embed` and `split`, and the outside programs that they run."""
